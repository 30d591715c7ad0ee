#include "triage/ras/judge.h"

#include "base/lists.h"

namespace preflight::triage {
namespace {

/// How one process stands against the others of its communicators.
struct Lag {
    std::set<std::string> behind_in;
    std::set<std::string> ahead_in;
    std::string account;
};

std::map<RasProcess, Lag> lags_in(const RasStatus& status) {
    std::map<RasProcess, Lag> lags;
    for (const RasCommunicator& communicator : status.communicators)
        for (const RasMember& member : communicator.members)
            for (const auto& [kind, count] : member.launches) {
                const std::uint64_t most = communicator.most.at(kind);
                if (most == communicator.least.at(kind)) continue;
                Lag& lag = lags[member.process];
                (count < most ? lag.behind_in : lag.ahead_in).insert(communicator.id);
                if (count < most && lag.account.empty())
                    lag.account = sformat("has launched {} {} operations in a communicator of {}, and others {}", count,
                                          kind, counted(communicator.size, "rank"), most);
            }
    return lags;
}

bool is_uneven(const RasCommunicator& communicator) { return communicator.most != communicator.least; }

std::set<RasProcess> silent_in(const RasStatus& status) {
    std::set<RasProcess> silent = status.unresponsive;
    silent.insert(status.dead.begin(), status.dead.end());
    return silent;
}

class Judge {
public:
    Judge(const RasStatus& before, const RasStatus& after, const LocalRanks& local, JobState& job)
        : before_(before), after_(after), local_(local), job_(job), watch_(*job.watch), lags_(lags_in(after)) {
        number_ranks(after);
        number_ranks(before);
    }

    void conclude() {
        job_.setup.releases = {after_.release};
        job_.setup.communicators = after_.alive;
        job_.has_ranks(after_.job_size);
        for (const auto& [process, rank] : ranks_) job_.note(rank, Standing::quiet, process.host, process.pid);
        note_slots();
        std::optional<Lead> lead = missing_lead();
        if (!lead) lead = error_lead();
        if (!lead) lead = departure_lead();
        if (!lead) lead = lag_lead();
        if (!lead) return note_motion();
        watch_.motion = Motion::stuck;
        // A collective cannot end without the culprit, so all others wait, or soon will.
        for (int rank = 0; rank < std::ssize(job_.ranks); ++rank) job_.note(rank, Standing::waiting);
        job_.leads.push_back(std::move(*lead));
    }

private:
    /// A rank is global if its communicator spans the job.
    void number_ranks(const RasStatus& status) {
        for (const RasCommunicator& communicator : status.communicators) {
            if (communicator.size != status.job_size) continue;
            for (const RasMember& member : communicator.members)
                if (member.rank != no_number && member.process.pid != no_number)
                    ranks_.emplace(member.process, member.rank);
            const auto nameless = filtered(communicator.members, [](const RasMember& member) {
                return member.missing && member.process.pid == no_number;
            });
            const std::set<RasProcess> gone = silent_in(status);
            if (nameless.size() == 1 && gone.size() == 1) ranks_.emplace(*gone.begin(), nameless.front().rank);
        }
    }

    int rank_of(const RasProcess& process) const {
        const int* rank = lookup(ranks_, process);
        return rank == nullptr ? no_number : *rank;
    }

    std::string name_of(const RasProcess& process) const {
        const std::string place = sformat("process {} on {}", process.pid, process.host);
        return rank_of(process) == no_number ? "The rank of " + place
                                             : sformat("Rank {} ({})", rank_of(process), place);
    }

    Lead lead_about(const char* id, const std::vector<RasProcess>& culprits, const std::string& what) const {
        const RasProcess& culprit = culprits.front();
        Lead lead{.signature = &signature_named(id),
                  .strength = Strength::culprit,
                  .detail = sformat("{} {}.", name_of(culprit), what),
                  .rank = rank_of(culprit),
                  .pid = culprit.pid,
                  .host = culprit.host,
                  .ranks = mapped(culprits, [&](const RasProcess& process) { return rank_of(process); }),
                  .standing = Standing::quiet};
        std::erase(lead.ranks, no_number);
        std::ranges::sort(lead.ranks);
        Strings places =
            mapped(culprits, [](const RasProcess& each) { return sformat("process {} on {}", each.pid, each.host); });
        lead.evidence = {
            {watch_.address, 0, sformat("in two answers {:.0f} s apart: {}", watch_.seconds, prose_list(places))}};
        return lead;
    }

    std::optional<Lead> missing_lead() const {
        std::vector<RasProcess> dead;
        std::vector<RasProcess> stopped;
        std::vector<RasProcess> unresponsive;
        for (const RasProcess& process : silent_in(after_)) {
            const bool visible = local_.addresses.contains(process.host) && !local_.stopped.empty();
            const bool* is_stopped = visible ? lookup(local_.stopped, process.pid) : nullptr;
            if (is_stopped != nullptr && *is_stopped) // after a minute, RAS calls such a process dead
                stopped.push_back(process);
            else if (after_.dead.contains(process) || (visible && is_stopped == nullptr))
                dead.push_back(process);
            else if (before_.unresponsive.contains(process))
                unresponsive.push_back(process);
        }
        if (!dead.empty()) return lead_about("rank-dead", dead, "is dead");
        if (!stopped.empty()) return lead_about("rank-stopped", stopped, "is stopped");
        if (!unresponsive.empty()) return lead_about("rank-unresponsive", unresponsive, "does not answer");
        return std::nullopt;
    }

    static std::set<RasProcess> failed_in(const RasStatus& status) {
        std::set<RasProcess> failed;
        for (const RasCommunicator& communicator : status.communicators)
            for (const RasMember& member : communicator.members)
                if (member.failed) failed.insert(member.process);
        return failed;
    }

    std::optional<Lead> error_lead() const {
        std::vector<RasProcess> failed;
        std::ranges::set_intersection(failed_in(before_), failed_in(after_), std::back_inserter(failed));
        if (failed.empty()) return std::nullopt;
        return lead_about("rank-in-error", failed, "holds an error of NCCL's");
    }

    /// Where most ranks have left, the job is ending and the rest are only late.
    std::set<std::pair<RasProcess, int>> departed_in(const RasStatus& status) const {
        std::set<std::pair<RasProcess, int>> departed;
        for (const RasCommunicator& communicator : status.communicators) {
            const std::vector<RasMember> gone = filtered(communicator.members, &RasMember::has_left);
            if (communicator.is_changing || 2 * std::ssize(gone) > communicator.size) continue;
            for (const RasMember& member : gone)
                if (member.process.pid != no_number || communicator.size == status.job_size)
                    departed.emplace(member.process,
                                     member.process.pid == no_number ? member.rank : rank_of(member.process));
        }
        return departed;
    }

    std::optional<Lead> departure_lead() const {
        const auto departed = departed_in(after_);
        if (departed.empty() || departed != departed_in(before_) || has_moved()) return std::nullopt;
        const std::string what = "has left a communicator that the other ranks still hold";
        const auto& [process, rank] = *departed.begin();
        if (process.pid != no_number)
            return lead_about("rank-left", mapped(departed, [](const auto& each) { return each.first; }), what);
        return Lead{.signature = &signature_named("rank-left"), // NCCL 2.24 gives only the rank
                    .detail = sformat("Rank {} {}.", rank, what),
                    .rank = rank,
                    .ranks = {rank},
                    .standing = Standing::quiet,
                    .evidence = {{watch_.address, 0, "both answers lack that rank, and every process answers"}}};
    }

    bool has_moved() const {
        std::set<std::tuple<std::string, Launches, Launches>> earlier;
        for (const RasCommunicator& communicator : before_.communicators)
            earlier.emplace(communicator.id, communicator.most, communicator.least);
        const auto is_new = [&](const RasCommunicator& communicator) {
            return !earlier.contains({communicator.id, communicator.most, communicator.least});
        };
        return before_.communicators.size() != after_.communicators.size() || any(after_.communicators, is_new);
    }

    /// Those that are behind, and ahead nowhere: the rest are behind because they wait for these.
    std::vector<RasProcess> laggards() const {
        std::size_t most = 1;
        std::vector<RasProcess> found;
        for (const auto& [process, lag] : lags_) {
            // The text does not say who is ahead. There, the culprit is behind in the most communicators.
            const std::size_t weight = after_.lists_everything ? 1 : lag.behind_in.size();
            if (lag.behind_in.empty() || !lag.ahead_in.empty() || weight < most) continue;
            if (weight > most) found.clear();
            most = weight;
            found.push_back(process);
        }
        return found;
    }

    std::optional<Lead> lag_lead() const {
        if (has_moved() || !any(after_.communicators, is_uneven)) return std::nullopt;
        if (const std::vector<RasProcess> culprits = laggards(); !culprits.empty()) {
            Lead lead = lead_about("rank-lagging", culprits, lags_.at(culprits.front()).account);
            watch_.lagging = lead.ranks;
            return lead;
        }
        // Everyone who is behind is also ahead, so the ranks called different things. The smallest camp is named.
        std::map<std::string, std::vector<RasProcess>> camps;
        for (const auto& [process, lag] : lags_)
            if (!lag.behind_in.empty()) camps[lag.account].push_back(process);
        if (camps.empty())
            return Lead{
                .signature = &signature_named("rank-lagging"),
                .detail = "Half or more of a communicator's ranks are behind, and this release does not name so many.",
                .evidence = {{watch_.address, 0, "the counts of operations differ, and did not change"}}};
        const auto& smallest =
            *std::ranges::min_element(camps, {}, [](const auto& camp) { return camp.second.size(); });
        const Lag& lag = lags_.at(smallest.second.front());
        Lead lead = lead_about(lag.ahead_in == lag.behind_in ? "collective-mismatch" : "other-process-group",
                               smallest.second, lag.account + ", and is ahead in another count");
        lead.standing = Standing::failed;
        return lead;
    }

    void note_motion() {
        const std::map<RasProcess, Lag> earlier = lags_in(before_);
        const std::vector<RasProcess> slow = filtered(laggards(), [&](const RasProcess& process) {
            return earlier.contains(process) && !earlier.at(process).behind_in.empty();
        });
        if (!has_moved()) {
            watch_.motion = Motion::in_step;
            job_.notes.push_back(
                after_.lists_everything
                    ? sformat("Every rank answers and has launched the same collectives, and none launched another in "
                              "{:.0f} s. The job is between collectives, or all ranks are held in the same one, which "
                              "RAS cannot see. Watch for longer with --timeout.",
                              watch_.seconds)
                    : "Every rank answers and has launched the same collectives. This release gives no counts while "
                      "they agree, so it does not show whether the job moves.");
        } else if (slow.empty()) {
            watch_.motion = Motion::moving;
        } else {
            watch_.motion = Motion::slow;
            watch_.lagging = lead_about("rank-lagging", slow, "").ranks;
            job_.notes.push_back(sformat("The job moves. {} was behind in both answers, so the others wait for it.",
                                         name_of(slow.front())));
        }
        for (const RasProcess& process : after_.unresponsive)
            job_.notes.push_back(name_of(process) + " missed the second question only. Ask again.");
    }

    void note_slots() {
        constexpr std::size_t hopper_slots = 128;
        std::size_t most = 0;
        for (const auto& [node, count] : after_.alive) most = std::max(most, count);
        if (most == 0) return;
        std::string verdict = "they fit";
        if (2 * most > hopper_slots) verdict = "they may run out";
        if (most > hopper_slots) verdict = "they cannot all have one";
        job_.notes.push_back(
            sformat("With NVLS, the {} of a node take up to {} of an H100 or H200 board's {} multicast "
                    "slots: {}. `ncclpreflight --communicators {}` judges it for this node.",
                    counted(most, "communicator"), 2 * most, hopper_slots, verdict, most));
    }

    const RasStatus& before_;
    const RasStatus& after_;
    const LocalRanks& local_;
    JobState& job_;
    Watch& watch_;
    std::map<RasProcess, Lag> lags_;
    std::map<RasProcess, int> ranks_;
};

} // namespace

void add_ras(const RasStatus& before, const RasStatus& after, const LocalRanks& local, JobState& job) {
    Judge(before, after, local, job).conclude();
}

} // namespace preflight::triage
