#include "cluster/team_roster.h"

#include <numeric>
#include <set>

#include "plan/speed_model.h"

namespace preflight {

void Roster::add(int rank, const std::string& host, const Fact<TeamOffer>& offer) {
    if (!offer.known()) return absent_.add(host, offer.reason());
    if (offer->busy_gpus > 0) absent_.add(host, "a GPU is busy");
    Node& node = nodes_[host];
    // NCCL refuses two ranks on one GPU, and which of its GPUs a task will take is only our guess.
    if (any(offer->gpus, [&](const std::string& gpu) { return contains(node.gpus, gpu); }))
        return absent_.add(host, "two tasks would take the same GPU");
    if (node.processes.empty()) hosts_.push_back(host);
    node.processes.push_back({.rank = rank, .offer = *offer});
    append(node.gpus, offer->gpus);
    bytes_ = std::min(bytes_, offer->bytes);
    start_seconds_ = std::max(start_seconds_, offer->start_seconds);
}

std::string Roster::left_out() const { return absent_.empty() ? "" : absent_.as_unknown().reason; }

double Roster::line_rate() const {
    constexpr double bits_in_byte = 8;
    std::optional<double> least;
    for (const auto& [host, node] : nodes_) {
        std::set<std::string> rails;
        int rate = INT32_MAX;
        for (const Process& process : node.processes) {
            rails.insert(process.offer.rails.begin(), process.offer.rails.end());
            rate = std::min(rate, process.offer.rail_rate);
        }
        const double own = static_cast<double>(std::min(rails.size(), node.gpus.size())) * (rate / bits_in_byte);
        least = std::min(least.value_or(own), own);
    }
    return least.value_or(0);
}

double Roster::expected() const {
    if (!absent_.empty()) return 0;
    std::optional<int> least;
    for (const auto& [host, node] : nodes_)
        for (const Process& process : node.processes) {
            if (process.offer.local_ranks != std::ssize(node.gpus)) return 0;
            least = std::min(least.value_or(INT32_MAX), process.offer.busbw);
        }
    return least.value_or(0) / 1000.0;
}

double Roster::floor() const {
    if (hosts_.size() < 2) return 0;
    std::optional<int> of_profile;
    for (const auto& [host, node] : nodes_)
        for (const Process& process : node.processes)
            if (process.offer.floor) of_profile = std::min(of_profile.value_or(INT32_MAX), *process.offer.floor);
    const double of_model = least_sound_share(static_cast<int>(hosts_.size()), bytes_) * expected();
    if (!of_profile) return of_model;
    // A profile's floor is for one node, so it holds between nodes only as far as the rails can reach it.
    constexpr double share_of_line_rate = 0.25;
    return std::min<double>(*of_profile, of_model > 0 ? of_model : share_of_line_rate * line_rate());
}

Team Roster::team_of(const Strings& hosts) const {
    std::map<int, int> gpus_by_rank;
    for (const std::string& host : hosts)
        for (const Process& process : nodes_.at(host).processes) gpus_by_rank[process.rank] = process.gpus();
    Team team;
    std::vector<int> alike;
    for (auto entry = gpus_by_rank.begin(); entry != gpus_by_rank.end();) {
        const auto [rank, gpus] = *entry++;
        alike.push_back(rank);
        if (entry == gpus_by_rank.end() || entry->second != gpus)
            team.push_back({.gpus = gpus, .ranks = as_runs(std::exchange(alike, {}))});
    }
    return team;
}

TeamTrial Roster::outcome(const Strings& hosts, const std::map<int, SeatAnswer>& answers) const {
    TeamTrial trial{.hosts = hosts, .bytes = bytes_};
    std::string declined;
    std::vector<std::uint64_t> times;
    for (const std::string& host : hosts)
        for (const Process& process : nodes_.at(host).processes) {
            const SeatAnswer* given = lookup(answers, process.rank);
            const SeatAnswer answer =
                given != nullptr ? *given : SeatAnswer{.declined = true, .trouble = "it was not heard from"};
            const char* colon = answer.result == TeamResult::untried ? ":" : "";
            const std::string words = sformat("rank {} on {}{} {}", process.rank, host, colon, answer.trouble);
            trial.gpus += process.gpus();
            times.push_back(answer.nanoseconds);
            trial.nccl_estimate = std::max(trial.nccl_estimate, answer.nccl_estimate);
            if (answer.declined && declined.empty()) declined = words;
            if (answer.result >= TeamResult::failed) add_once(trial.troubled_hosts, host);
            if (answer.result <= trial.result) continue;
            trial.result = answer.result;
            trial.trouble = words;
        }
    if (!declined.empty() && trial.result != TeamResult::wrong_values) {
        trial.result = TeamResult::untried;
        trial.trouble = declined;
    }
    if (trial.result == TeamResult::works)
        trial.nanoseconds = std::accumulate(times.begin(), times.end(), std::uint64_t{0}) / times.size();
    return trial;
}

/// NCCL turns NVLS on for all ranks or none, and each rank's plan is for a node with all of its ranks.
bool Roster::is_as_planned() const {
    std::set<std::optional<bool>> expected;
    for (const auto& [host, node] : nodes_)
        for (const Process& process : node.processes) {
            if (process.offer.local_ranks != std::ssize(node.gpus)) return false;
            expected.insert(process.offer.nvls);
        }
    return absent_.empty() && expected.size() == 1;
}

std::map<std::string, Fact<ChoiceDifferences>> Roster::differences(const std::map<int, SeatAnswer>& answers) const {
    const bool knows_nvls = is_as_planned();
    const auto of_node = [&](const Node& node) {
        std::vector<SeatAnswer> own;
        for (const Process& process : node.processes) {
            if (!answers.contains(process.rank)) throw Unknown{"a rank was not heard from"};
            const SeatAnswer& answer = own.emplace_back(answers.at(process.rank));
            if (!answer.chosen.known() && answer.result != TeamResult::works) throw Unknown{answer.trouble};
        }
        // A ring may lead one rank through a far adapter, so GPUDirect is off only if it is for all of the node's.
        const bool has_gpudirect =
            any(own, [](const SeatAnswer& answer) { return answer.chosen->gpudirect.value_or(false); });
        ChoiceDifferences found;
        for (SeatAnswer& answer : own) {
            if (has_gpudirect && answer.chosen->gpudirect == false) answer.chosen->gpudirect.reset();
            if (!knows_nvls) answer.planned.nvls.reset();
            for (const ChoiceDifference& difference : differences_between(answer.planned, *answer.chosen))
                if (!contains(mapped(found, &ChoiceDifference::aspect), difference.aspect)) found.push_back(difference);
        }
        return found;
    };
    std::map<std::string, Fact<ChoiceDifferences>> by_host;
    for (const std::string& host : hosts_) by_host[host] = attempt([&] { return of_node(nodes_.at(host)); });
    return by_host;
}

} // namespace preflight
