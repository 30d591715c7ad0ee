#include "triage/ras/status.h"

#include <climits>
#include <utility>

#include <re2/re2.h>

#include "base/error.h"
#include "base/json_index.h"
#include "base/lists.h"

namespace preflight::triage {
namespace {

/// No job launches this many. RAS gives such numbers for some ranks, from memory that it did not fill.
constexpr std::int64_t most_launches = std::int64_t{1} << 36;

void note_launches(RasCommunicator& communicator, const std::string& kind, std::uint64_t count) {
    std::uint64_t& most = communicator.most[kind];
    std::uint64_t& least = communicator.least.emplace(kind, count).first->second;
    most = std::max(most, count);
    least = std::min(least, count);
}

bool is_count_below(const JsonValue& value, std::int64_t limit) {
    return value.kind == JsonValue::Kind::integer && value.integer >= 0 && value.integer < limit;
}

int small_number(const JsonValue& object, const char* key) {
    const JsonValue& value = object.at(key);
    return is_count_below(value, INT_MAX) ? static_cast<int>(value.integer) : no_number;
}

RasMember member_of(const JsonValue& rank, int size) {
    const int place = small_number(rank, "rank");
    return {.rank = place < size ? place : no_number,
            .process = {rank.at("host").as_text(), small_number(rank, "pid")}};
}

RasCommunicator communicator_of(const JsonValue& object, RasStatus& status) {
    constexpr int last_error = 6; // the next result is ncclInProgress
    RasCommunicator communicator{.id = object.at("hash").as_text() + object.text_or("secondary_hash"),
                                 .size = plausible(small_number(object, "size"))};
    for (const JsonValue* listed : object.at("ranks").items()) {
        const JsonValue& rank = *listed;
        RasMember& member = communicator.members.emplace_back(member_of(rank, communicator.size));
        for (const char* key : {"init_state", "async_error"}) {
            const int result = small_number(rank.at("status"), key);
            member.failed = member.failed || (result > 0 && result <= last_error);
        }
        const JsonValue& state = rank.at("status");
        member.has_left = state.is_true("abort_flag");
        const bool closes = state.is_true("finalize_called") || state.is_true("destroy_flag");
        const bool starts = small_number(state, "init_state") == last_error + 1;
        if (!member.has_left && (closes || starts)) communicator.is_changing = true;
        const std::vector<const JsonValue*> counts = rank.at("collective_counts").items();
        if (!all(counts, [](const JsonValue* count) { return is_count_below(*count, most_launches); })) continue;
        for (const JsonValue* count : counts)
            member.launches[std::string(count->key)] = static_cast<std::uint64_t>(count->integer);
        for (const auto& [kind, count] : member.launches) note_launches(communicator, kind, count);
    }
    for (const JsonValue* listed : object.at("missing_ranks").items()) {
        const JsonValue& rank = *listed;
        RasMember& member = communicator.members.emplace_back(member_of(rank, communicator.size));
        member.missing = true;
        if (rank.at("status").is_true("considered_dead"))
            status.dead.insert(member.process);
        else if (rank.at("status").is_true("unresponsive"))
            status.unresponsive.insert(member.process);
        else
            member.has_left = true;
    }
    return communicator;
}

RasStatus status_from_json(std::string answer) {
    static const RE2 lost_comma(R"((\d)(\s*"status"))", RE2::Latin1); // in missing_ranks, in NCCL 2.28
    RE2::GlobalReplace(&answer, lost_comma, R"(\1,\2)");
    const JsonIndex index(answer, "RAS's answer");
    RasStatus status{.lists_everything = true};
    try {
        status.release = index.root().at("nccl_version").as_text();
        for (const JsonValue* object : index.root().at("communicators").of_kind(JsonValue::Kind::list).items())
            status.communicators.push_back(communicator_of(*object, status));
    } catch (const InputError& error) {
        throw InputError(sformat("RAS's answer is not as expected: {}", error.what()));
    }
    std::set<RasProcess> processes;
    for (const RasCommunicator& communicator : status.communicators) {
        status.job_size = std::max(status.job_size, communicator.size);
        std::map<std::string, int> local_ranks;
        for (const RasMember& member : communicator.members) {
            if (member.process.pid == no_number) continue;
            processes.insert(member.process);
            ++local_ranks[member.process.host];
        }
        for (const auto& [host, count] : local_ranks) status.alive[host] += count > 1 ? 1 : 0;
    }
    status.job_size = std::max(status.job_size, plausible(static_cast<int>(processes.size())));
    return status;
}

class TextReader {
public:
    RasStatus read(const std::string& answer) {
        for (const std::string& line : split(answer, "\n"))
            if (!read_summary(line) && !read_heading(line)) read_detail(line);
        if (status_.release.empty() || !has_text(answer, "Communicators..."))
            throw InputError("RAS's answer is cut short, or is not its report");
        if (nodes_ > 0) status_.alive["each node"] = (shared_places_ + nodes_ - 1) / nodes_;
        return status_;
    }

private:
    bool read_summary(const std::string& line) {
        static const RE2 release(R"(NCCL version (\S+) .*)", RE2::Latin1);
        static const RE2 totals(R"( *(\d{1,6})(?: +\d+)+ +(\d{1,6}))", RE2::Latin1);
        static const RE2 group(R"( *(\d+) +(\d{1,6}) +(\d{1,6}) +(?:\d+-)?(\d+) +(\d{1,6}) +\d+ +[A-Z]+ +[A-Z,]+)",
                               RE2::Latin1);
        const bool after_totals_heading = std::exchange(after_total_, line.starts_with("(total)"));
        if (after_totals_heading && RE2::FullMatch(line, totals, &nodes_, &status_.job_size)) return true;
        int number = 0;
        std::size_t count = 0;
        std::size_t nodes = 0;
        int local_ranks = 0;
        int size = 0;
        if (!RE2::FullMatch(line, group, &number, &count, &nodes, &local_ranks, &size))
            return RE2::FullMatch(line, release, &status_.release);
        group_sizes_[number] = size;
        status_.job_size = std::max(status_.job_size, size);
        if (local_ranks > 1) shared_places_ += count * nodes;
        return true;
    }

    bool read_heading(const std::string& line) {
        static const RE2 heading(R"(#(\d+)-(\d+) \((\w+)\) (\w+))", RE2::Latin1);
        if (line.empty() || line[0] == ' ') return false;
        int group = 0;
        std::string place;
        std::string hash;
        communicator_ = no_number;
        section_ = line;
        if (!RE2::FullMatch(line, heading, &group, &place, &hash, &section_)) return true;
        // Communicators of one split can share a hash.
        const auto [entry, is_new] = known_.emplace(sformat("{}-{}", group, place), status_.communicators.size());
        if (is_new) status_.communicators.push_back({.id = hash, .size = group_sizes_[group]});
        communicator_ = static_cast<int>(entry->second);
        count_.reset();
        left_ = false;
        return true;
    }

    void read_detail(const std::string& line) {
        static const RE2 process(R"(  Process (\d+) on node (\S+) managing .*)", RE2::Latin1);
        static const RE2 kind(R"(  Communicator ranks have different (\w+) operation counts)", RE2::Latin1);
        static const RE2 launched(R"( launched (?:up to operation (\d+)|any operations))", RE2::Latin1);
        static const RE2 member(R"(  Rank (\d+) .*-- GPU .* managed by process (\d+) on node (\S+))", RE2::Latin1);
        static const RE2 missing(R"(  The missing ranks?: (.*))", RE2::Latin1);
        static const RE2 unknown(R"(  (?:The unknown ranks:|Rank) ([\d, ]*\d)(?: has status UNKNOWN)?)", RE2::Latin1);
        if (RasProcess named; RE2::FullMatch(line, process, &named.pid, &named.host)) {
            if (section_ == "DEAD") status_.dead.insert(named);
            if (section_ == "INCOMPLETE") status_.unresponsive.insert(named);
        }
        if (communicator_ == no_number) return;
        RasCommunicator& communicator = status_.communicators[communicator_];
        if (RE2::FullMatch(line, kind, &kind_) || has_text(line, " status")) count_.reset();
        if (std::string digits; RE2::PartialMatch(line, launched, &digits)) {
            count_ = digits.empty() ? 0 : parse_integer(digits).value_or(most_launches);
            if (*count_ < most_launches)
                note_launches(communicator, kind_, *count_);
            else
                count_.reset();
        }
        if (has_text(line, " status")) left_ = has_text(line, "status NOCOMM") || has_text(line, "status ABORT");
        if (has_text(line, "status INIT") || has_text(line, "status FINALIZE")) communicator.is_changing = true;
        RasMember listed{
            .missing = section_ == "INCOMPLETE", .failed = section_ == "ERROR", .has_left = left_ && !count_};
        std::string ranks;
        if (RE2::FullMatch(line, missing, &ranks)) { // before NCCL 2.26, without their processes
            add_ranks(communicator, listed, ranks);
        } else if (RE2::FullMatch(line, unknown, &ranks)) { // their word for NOCOMM, and for a rank that is silent
            if (status_.unresponsive.empty() && status_.dead.empty())
                add_ranks(communicator, {.has_left = true}, ranks);
        } else if (RE2::FullMatch(line, member, &listed.rank, &listed.process.pid, &listed.process.host)) {
            if (listed.rank >= communicator.size) listed.rank = no_number;
            if (count_) listed.launches[kind_] = *count_;
            communicator.members.push_back(listed);
        }
    }

    static void add_ranks(RasCommunicator& communicator, RasMember member, const std::string& ranks) {
        for (const std::string& rank : words(ranks, ", ")) {
            member.rank = leading_number(rank);
            communicator.members.push_back(member);
        }
    }

    RasStatus status_;
    std::map<int, int> group_sizes_;
    std::map<std::string, std::size_t> known_;
    std::size_t nodes_ = 0;
    std::size_t shared_places_ = 0; ///< one for each node of each communicator that has several ranks on a node
    bool after_total_ = false;
    bool left_ = false;
    std::string section_;
    int communicator_ = no_number;
    std::string kind_;
    std::optional<std::uint64_t> count_;
};

/// A rank cannot run this far ahead, since its GPU's queue would be full. So one of the counts is garbage.
void drop_impossible_leads(RasCommunicator& communicator) {
    constexpr std::uint64_t longest_lead = 10'000;
    for (const auto& [kind, most] : Launches(communicator.most)) {
        if (most - communicator.least.at(kind) <= longest_lead) continue;
        communicator.most.erase(kind);
        communicator.least.erase(kind);
        for (RasMember& member : communicator.members) member.launches.erase(kind);
    }
}

} // namespace

RasStatus read_ras_status(const std::string& answer) {
    RasStatus status = answer.starts_with('{') ? status_from_json(answer) : TextReader().read(answer);
    for (RasCommunicator& communicator : status.communicators) drop_impossible_leads(communicator);
    return status;
}

} // namespace preflight::triage
