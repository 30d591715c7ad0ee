#include "triage/logs/effects.h"

#include <array>

#include "base/lists.h"

namespace preflight::triage {
namespace {

bool came_first(const Event* other, const Event& event) { return other != nullptr && precedes(*other, event); }
/// Also true if the logs cannot tell.
bool may_be_first(const Event* other, const Event& event) { return other != nullptr && !precedes(event, *other); }

/// Finds the first line of one kind that a rank, a process or a stream wrote.
class FirstLines {
public:
    void add(const Suspect& suspect) {
        if (suspect.place.rank != no_number) by_rank_.emplace(suspect.place.rank, suspect.event);
        if (suspect.event->process != no_number) by_process_.emplace(suspect.event->process, suspect.event);
        by_stream_.emplace(suspect.event->stream, suspect.event);
        if (earliest_ == nullptr || precedes(*suspect.event, *earliest_)) earliest_ = suspect.event;
    }
    /// By the suspect's rank, or by its process if the rank is not known.
    const Event* of_writer(const Suspect& suspect) const {
        return suspect.place.rank != no_number ? find(by_rank_, suspect.place.rank) : of_process(suspect);
    }
    const Event* of_process(const Suspect& suspect) const { return find(by_process_, suspect.event->process); }
    const Event* of_stream(const Suspect& suspect) const { return find(by_stream_, suspect.event->stream); }
    const Event* earliest() const { return earliest_; }

private:
    using Index = std::unordered_map<int, const Event*>;

    static const Event* find(const Index& index, int key) { return index.contains(key) ? index.at(key) : nullptr; }

    Index by_rank_;
    Index by_process_;
    Index by_stream_;
    const Event* earliest_ = nullptr;
};

/// What happened to each writer, as far as it can explain that writer's later lines.
class History {
public:
    explicit History(const std::vector<Suspect>& suspects) {
        for (const Suspect& suspect : suspects) {
            const Event& event = *suspect.event;
            if (suspect.waits()) waits_.add(suspect);
            if (suspect.role == Role::timeout) timeouts_.add(suspect);
            if (suspect.role == Role::summary) summaries_.add(suspect);
            const bool is_cuda_error = suspect.role == Role::summary && event.signature->family == "gpu";
            const bool may_be_anyones = suspect.place.rank == no_number && suspect.role == Role::link;
            if (is_cuda_error || may_be_anyones || (event.signature->is_vague && suspect.role <= Role::complaint))
                alarms_.add(suspect);
            if (suspect.waits() || (suspect.role <= Role::hint && suspect.role != Role::warning)) known_.add(suspect);
            if (suspect.role != Role::teardown && suspect.role != Role::order) continue;
            if (event.pid == no_number)
                job_stops_.emplace(event.quote.log, &event);
            else
                process_stops_.emplace(std::pair(event.stream, event.pid), &event);
        }
    }

    Role role_of(const Suspect& suspect) const {
        // Of one process's WARNs, the one that triage knows says the most.
        if (suspect.role == Role::warning && known_.of_process(suspect) != nullptr) return Role::context;
        return is_explained(suspect) ? Role::ending : suspect.role;
    }

private:
    bool is_explained(const Suspect& suspect) const {
        const Event& event = *suspect.event;
        const Event* own_wait = waits_.of_writer(suspect);
        const bool nameless = suspect.place.rank == no_number;
        const bool may_have_waited = nameless && waits_.earliest() != nullptr;
        const bool was_ended = was_told_to_stop(event) || may_be_first(own_wait, event);
        switch (suspect.role) {
        case Role::exception:
        case Role::warning: return came_first(own_wait, event);
        case Role::crash: return was_ended;
        case Role::abort: // a process aborts after a timeout, and after an error that it has printed
            return was_ended || may_have_waited || came_first(timeouts_.earliest(), event) ||
                   came_first(alarms_.earliest(), event) || came_first(summaries_.of_writer(suspect), event);
        case Role::exit: return was_ended || may_have_waited || may_be_first(timeouts_.earliest(), event);
        case Role::summary: // aborting a communicator after a timeout leaves traces in NCCL's own log
            return own_wait != nullptr || (nameless && waits_.of_stream(suspect) != nullptr) ||
                   (event.process != no_number && may_be_first(timeouts_.earliest(), event));
        default: return false;
        }
    }

    bool was_told_to_stop(const Event& event) const {
        const Event* const* own = lookup(process_stops_, std::pair(event.stream, event.pid));
        const Event* const* whole = lookup(job_stops_, event.quote.log);
        return (own != nullptr && (*own)->quote.line < event.quote.line) ||
               (whole != nullptr && precedes(**whole, event));
    }

    FirstLines waits_;
    FirstLines timeouts_;
    FirstLines summaries_;
    FirstLines alarms_; ///< CUDA's errors, those in unknown words, and an unnamed rank's broken links
    FirstLines known_;
    std::map<int, const Event*> job_stops_;                     ///< by log
    std::map<std::pair<int, int>, const Event*> process_stops_; ///< by stream and pid
};

/// A server that was asked to stop complains that its engine has gone.
void forgive_shutdown(std::vector<Suspect>& suspects) {
    std::set<int> stopping_logs;
    for (Suspect& suspect : suspects) {
        const Event& event = *suspect.event;
        if (suspect.role == Role::shutdown) stopping_logs.insert(event.quote.log);
        const bool says_little = suspect.role == Role::ending || suspect.role == Role::complaint;
        if (says_little && !event.signature->is_reported() && stopping_logs.contains(event.quote.log))
            suspect.role = Role::harmless;
    }
}

/// The first line that stops the whole job from outside. srun also cancels a step because one of its tasks died, and
/// that task's last words may arrive later still, so such a cancellation does not count.
const Event* first_stop_from_outside(const std::vector<Suspect>& suspects) {
    std::set<int> logs_with_deaths;
    const Event* stop = nullptr;
    for (const Suspect& suspect : suspects) {
        const Event& event = *suspect.event;
        if (event.signature->is_reported() && suspect.role <= Role::exit && suspect.proves_failure())
            logs_with_deaths.insert(event.quote.log);
        const bool is_cancellation =
            suspect.role == Role::teardown && event.pid == no_number && !logs_with_deaths.contains(event.quote.log);
        if ((suspect.role == Role::order || is_cancellation) && (stop == nullptr || precedes(event, *stop)))
            stop = &event;
    }
    return stop;
}

/// The errors that ranks print while the job is being stopped are part of its end.
void demote_what_follows(const Event& stop, std::vector<Suspect>& suspects) {
    for (Suspect& suspect : suspects) {
        // Clocks may be of different zones, so within one log the order of the lines decides.
        const Quote& quote = suspect.event->quote;
        const bool later = quote.log == stop.quote.log
                               ? quote.line > stop.quote.line
                               : stop.signature->role == Role::order && precedes(stop, *suspect.event);
        if (later &&
            contains(std::array{Role::exception, Role::warning, Role::link, Role::complaint, Role::summary, Role::lost},
                     suspect.role))
            suspect.role = Role::ending;
    }
}

/// An error in unknown words counts only if it came before the job's end, and nothing known says what went wrong.
/// The faintest words only explain an exit code or an abort that nothing else does.
void demote_vague_errors(std::vector<Suspect>& suspects) {
    FirstLines ends;
    bool is_known = false;
    bool has_bare_end = false;
    bool has_other_lead = false;
    for (const Suspect& suspect : suspects) {
        if (suspect.event->signature->is_vague) {
            has_other_lead = has_other_lead || (suspect.role <= Role::complaint && suspect.role != Role::hint);
            continue;
        }
        is_known = is_known || (suspect.role <= Role::summary && suspect.role != Role::abort);
        has_bare_end = has_bare_end || suspect.role == Role::abort || suspect.role == Role::exit;
        has_other_lead = has_other_lead || suspect.waits() || suspect.role == Role::order;
        if (suspect.proves_failure()) ends.add(suspect);
    }
    const bool ends_on_vague_error = any(suspects, [](const Suspect& suspect) {
        return suspect.event->signature->is_vague && suspect.role == Role::complaint && suspect.is_last_word;
    });
    for (Suspect& suspect : suspects) {
        const Event& event = *suspect.event;
        // A known complaint takes that error's place, and so proves as much.
        if (ends_on_vague_error && suspect.role == Role::complaint && !event.signature->is_vague)
            suspect.is_last_word = true;
        const bool is_too_faint = suspect.role == Role::hint && (has_other_lead || !has_bare_end);
        if (event.signature->is_vague && (is_known || is_too_faint || may_be_first(ends.earliest(), event)))
            suspect.role = Role::harmless;
    }
}

/// A job that is stopped after a rank has timed out or lost a peer had failed already.
void demote_late_orders(std::vector<Suspect>& suspects) {
    std::map<int, const Event*> first_waits; // by log
    for (const Suspect& suspect : suspects)
        if (suspect.waits()) first_waits.emplace(suspect.event->quote.log, suspect.event);
    const bool late = any(suspects, [&](const Suspect& order) {
        return order.role == Role::order &&
               any(first_waits, [&](const auto& wait) { return precedes(*wait.second, *order.event); });
    });
    for (Suspect& suspect : suspects)
        if (late && suspect.role == Role::order) suspect.role = Role::teardown;
}

} // namespace

void demote_effects(std::vector<Suspect>& suspects) {
    demote_vague_errors(suspects);
    forgive_shutdown(suspects);
    if (const Event* stop = first_stop_from_outside(suspects)) demote_what_follows(*stop, suspects);
    demote_late_orders(suspects);
    const History history(suspects);
    for (Suspect& suspect : suspects) suspect.role = history.role_of(suspect);
}

} // namespace preflight::triage
