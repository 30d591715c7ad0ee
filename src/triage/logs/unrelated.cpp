#include "triage/logs/unrelated.h"

#include <cmath>

#include "base/lists.h"

namespace preflight::triage {
namespace {

bool is_from_system(const Suspect& suspect) { return suspect.event->signature->author == Author::system; }

/// The earliest first line of the job's own logs.
std::optional<Moment> start_of_job(const Record& record) {
    std::optional<Moment> earliest;
    for (const Log& log : record.logs)
        if (log.start && !log.from_system && !log.set_aside &&
            (!earliest || seconds_between(*log.start, *earliest) > 0))
            earliest = log.start;
    return earliest;
}

/// Inside a container, the job cannot know the name that the kernel's log has.
bool is_container_id(std::string_view host) {
    return host.size() == 12 && host.find_first_not_of("0123456789abcdef") == nowhere;
}

struct JobHosts {
    std::set<std::string_view> names;
    bool complete = true;

    JobHosts(const std::vector<Suspect>& suspects, const Record& record, const Ranks& ranks) {
        for (const Process& process : record.processes) names.insert(short_host(process.host));
        for (const Suspect& suspect : suspects)
            if (!is_from_system(suspect)) names.insert(short_host(suspect.place.host));
        for (int rank = 0, count = ranks.count(); rank < count; ++rank) {
            names.insert(short_host(ranks.host_of(rank)));
            complete = complete && !ranks.host_of(rank).empty();
        }
        names.erase("");
        if (any(names, is_container_id) || any(names, [](std::string_view name) { return has_text(name, "."); }))
            names.clear();
    }

    bool lack(std::string_view host) const {
        return !names.empty() && !host.empty() && !names.contains(short_host(host));
    }
};

bool is_tentative(const Suspect& suspect) {
    return suspect.role == Role::warning || suspect.role == Role::complaint || suspect.event->signature->is_vague;
}

/// Programs try a connection again, and say now and then that they still wait for a peer.
bool is_retry(const Event& event) {
    return event.signature->family == "socket" || event.signature->author == Author::peer;
}

/// Whether the job went on after an error. No program says so; it shows in what is printed next.
class Survival {
public:
    Survival(const std::vector<Suspect>& suspects, const Record& record, const Ranks& ranks)
        : record_(record), ranks_(ranks) {
        for (const Log& log : record.logs) job_worked_ = job_worked_ || (!log.set_aside && shows_work(log));
        for (const Suspect& suspect : suspects) {
            const Event& event = *suspect.event;
            if (event.handling.logged) first_logged_.emplace(event.stream, event.quote.line);
            if (!suspect.proves_failure()) continue;
            failures_[event.quote.log].emplace(event.quote.line, event.plain_lines);
            ranks_ran_ = ranks_ran_ || !event.signature->is_reported();
        }
    }

    /// NCCL takes no further step of its start after an error that it returns.
    bool surely_went_on(const Event& event) const { return record_.last_step_for(event) > event.quote.line; }

    bool went_on(const Suspect& suspect) const {
        const Event& event = *suspect.event;
        const bool progressed = record_.last_progress_for(event) > event.quote.line;
        if (is_tentative(suspect)) return progressed || is_left_behind(suspect);
        if (event.signature->author == Author::peer) return progressed;
        if (event.process != no_number) {
            const bool is_retried = suspect.role == Role::link && is_retry(event);
            return progressed && (suspect.role == Role::summary || (is_retried && ranks_.has_one_writer(event.stream)));
        }
        if (suspect.role == Role::lost) return progressed && event.handling.minor;
        const bool catchable =
            suspect.role == Role::cause || suspect.role == Role::exception || suspect.role == Role::link;
        if (!catchable || event.handling.uncaught || event.signature->is_reported()) return false;
        return progressed || (suspect.role == Role::exception && is_routine(event));
    }

    /// Other ranks print a little after one has warned. Sound jobs complain too, so more is asked of a complaint.
    bool is_last_word(const Suspect& suspect) const {
        constexpr std::uint64_t few_lines = 10;
        constexpr int least_retries = 3;
        const Event& event = *suspect.event;
        if (suspect.role == Role::warning) return plain_lines_after(event) < few_lines;
        if (suspect.role == Role::hint) { // of NCCL's, with which a job's work stopped
            const std::uint64_t progress = record_.logs[event.quote.log].last_progress;
            return event.process != no_number && progress > 0 && progress < event.quote.line &&
                   plain_lines_after(event) == 0;
        }
        const bool is_retry_loop = event.repeats >= least_retries && is_retry(event);
        const bool ends_log = plain_lines_after(event) <= (event.signature->is_vague ? lines_after_vague_error : 0);
        return ends_log && (is_retry_loop || (!job_worked_ && record_.logs.size() == 1));
    }

private:
    static constexpr std::uint64_t pages = 200; ///< lines

    static bool shows_work(const Log& log) { return log.last_progress > 0 || log.plain_lines > pages; }

    /// Up to the next failure in its log, or to the end.
    std::uint64_t plain_lines_after(const Event& event) const {
        std::uint64_t until = record_.logs[event.quote.log].plain_lines;
        if (const auto* failures = lookup(failures_, event.quote.log))
            if (const auto next = failures->upper_bound(event.quote.line); next != failures->end())
                until = next->second;
        return until - std::min(until, event.plain_lines);
    }

    /// For output in which no progress is recognised, or that went to another file.
    bool is_left_behind(const Suspect& suspect) const {
        constexpr std::uint64_t many_lines = 40;
        const Event& event = *suspect.event;
        if (plain_lines_after(event) > (event.signature->is_vague ? lines_after_vague_error : many_lines)) return true;
        // A logger may pass all of a program's output on as errors.
        if (event.signature->is_vague && event.handling.logged && record_.logs[event.quote.log].vague_lines > pages)
            return true;
        if (event.signature->is_vague && event.handling.minor && !is_retry(event)) return true; // its writer says so
        if (suspect.role == Role::warning) return false;
        if (event.signature->is_reported() && ranks_ran_) return true; // the script got as far as its program
        return job_worked_ && !shows_work(record_.logs[event.quote.log]);
    }

    /// A handler logged it, and its writer printed more: much more, or as after an earlier one that the job outlived.
    bool is_routine(const Event& event) const {
        constexpr std::uint64_t many_lines = 10;
        const Stream& stream = record_.streams[event.stream];
        const std::uint64_t later_lines = stream.lines - event.stream_lines;
        const std::uint64_t job_progress = record_.logs[stream.log].last_progress;
        if (later_lines == 0) return false;
        if (stream.label_pid != no_number && job_progress > event.quote.line) return true;
        if (!event.handling.logged) return false;
        return later_lines >= many_lines || job_progress > first_logged_.at(event.stream);
    }

    const Record& record_;
    const Ranks& ranks_;
    bool job_worked_ = false;
    bool ranks_ran_ = false;
    std::map<int, std::uint64_t> first_logged_;                      ///< its line, by stream
    std::map<int, std::map<std::uint64_t, std::uint64_t>> failures_; ///< the plain lines so far, by log and line
};

void rule_out(Suspect& suspect, Unrelated reason) {
    // Nobody would take a mere warning for the cause, so it needs no note.
    const bool is_mere_warning = suspect.role == Role::warning || suspect.role > Role::link;
    if (reason != Unrelated::survived || !is_mere_warning) suspect.unrelated = reason;
    suspect.role = Role::harmless;
}

} // namespace

void rule_out_strangers(std::vector<Suspect>& suspects, const Record& record, const Ranks& ranks) {
    constexpr double widest_zones = 14 * 3600; // PyTorch's clock states no zone, and none is further from UTC
    constexpr double start_up = 60;            // a job prints its first line within this
    if (!any(suspects, is_from_system)) return;
    const Suspect* failure = first(suspects, [](const Suspect& suspect) {
        return suspect.proves_failure() && !is_from_system(suspect) && suspect.event->moment &&
               !suspect.event->may_be_later;
    });
    const std::optional<Moment> start = start_of_job(record);
    const JobHosts hosts(suspects, record, ranks);
    for (Suspect& suspect : suspects) {
        if (!is_from_system(suspect)) continue;
        const Event& event = *suspect.event;
        const bool early =
            start && event.moment && !event.may_be_later && seconds_between(*event.moment, *start) > start_up;
        const bool distant =
            failure != nullptr && std::abs(clock_gap(event, *failure->event).value_or(0)) > widest_zones;
        if (early || distant)
            rule_out(suspect, Unrelated::other_time);
        else if (hosts.lack(suspect.place.host) && hosts.complete)
            rule_out(suspect, Unrelated::other_host);
        else if (hosts.lack(suspect.place.host)) // it may be the node of a rank whose log is missing
            suspect.role = std::max(suspect.role, Role::hint);
    }
}

void rule_out_survived(std::vector<Suspect>& suspects, const Record& record, const Ranks& ranks) {
    const Survival survival(suspects, record, ranks);
    for (Suspect& suspect : suspects) {
        const bool tentative = is_tentative(suspect);
        if (survival.surely_went_on(*suspect.event) || (tentative && survival.went_on(suspect)))
            rule_out(suspect, Unrelated::survived);
        else if (tentative || suspect.role == Role::hint)
            suspect.is_last_word = survival.is_last_word(suspect);
    }
    // Where ranks share a stream, the progress may be another rank's. The error then stays if the job failed and
    // nothing else says why. A time limit or a cancellation says why; a bare exit code or a timeout does not.
    const auto stands = [&](const Suspect& other) { return other.proves_failure() && !survival.went_on(other); };
    const Suspect* end = first(suspects, stands);
    const bool needs_cause =
        end != nullptr && end->role != Role::order && (end->role != Role::teardown || end->event->pid != no_number) &&
        !any(suspects, [&](const Suspect& other) { return other.role <= Role::crash && stands(other); });
    for (Suspect& suspect : suspects) {
        const Stream& stream = record.streams[suspect.event->stream];
        const bool alone = ranks.has_one_writer(suspect.event->stream) && !stream.group_rank.several &&
                           (stream.rank.get() == no_number || stream.process.get() != no_number);
        if (suspect.role != Role::harmless && survival.went_on(suspect) && (alone || !needs_cause))
            rule_out(suspect, Unrelated::survived);
    }
}

} // namespace preflight::triage
