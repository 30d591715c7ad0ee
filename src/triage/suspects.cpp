#include "triage/suspects.h"

#include <cmath>

#include "base/lists.h"

namespace preflight::triage {
namespace {

std::optional<double> clock_gap(const Event& from, const Event& to) {
    if (!from.moment || !to.moment) return std::nullopt;
    return seconds_between(*from.moment, *to.moment);
}

/// False also if the logs cannot tell.
bool precedes(const Event& a, const Event& b) {
    if (const double gap = clock_gap(a, b).value_or(0); gap != 0) return gap > 0;
    return a.quote.file == b.quote.file && a.quote.line < b.quote.line;
}

bool is_direct(Role role) { return role >= Role::cause && role <= Role::abort; }

bool outranks(const Suspect& a, const Suspect& b) {
    // A peer's death breaks a link. But an exception that came after the link broke is not why it broke.
    const auto broke_before = [](const Suspect& link, const Suspect& other) {
        return link.role == Role::link && is_direct(other.role) && other.role != Role::cause &&
               !other.event->signature->reported && clock_gap(*link.event, *other.event).value_or(0) > 1;
    };
    if (broke_before(a, b) || broke_before(b, a)) return a.role == Role::link;
    if (a.role != b.role && !(is_direct(a.role) && is_direct(b.role))) return a.role < b.role;
    if (precedes(*a.event, *b.event) || precedes(*b.event, *a.event)) return precedes(*a.event, *b.event);
    if (a.role != b.role) return a.role < b.role;
    if (a.event->signature != b.event->signature) return a.event->signature < b.event->signature;
    return a.event->process != no_number && b.event->process == no_number;
}

/// With NCCL_DEBUG=WARN, NCCL's line has the host, and PyTorch's repeat of it under "Last error" has the rank.
void join_repeats(std::vector<Suspect>& suspects) {
    constexpr std::size_t most_compared = 64;
    std::map<std::pair<const Signature*, int>, std::vector<Suspect*>> repeats;
    for (Suspect& suspect : suspects)
        if (suspect.event->process == no_number && suspect.event->rank != no_number)
            repeats[{suspect.event->signature, suspect.event->stream}].push_back(&suspect);
    for (Suspect& suspect : suspects) {
        const std::string& text = suspect.event->quote.text;
        const auto* candidates = lookup(repeats, std::pair(suspect.event->signature, suspect.event->stream));
        const std::size_t at = text.find("NCCL WARN ");
        if (suspect.place.rank != no_number || candidates == nullptr || at == std::string::npos ||
            candidates->size() > most_compared)
            continue;
        auto same = filtered(*candidates, [&](const Suspect* repeat) {
            return has_text(repeat->event->quote.text, std::string_view(text).substr(at + 10));
        });
        if (same.empty()) same = *candidates;
        if (same.size() != 1 || !(same[0]->place.host.empty() || same_host(same[0]->place.host, suspect.place.host)))
            continue;
        suspect.place.rank = same[0]->place.rank;
    }
}

/// A program may print an exception that it has caught, or connect at a second try. PyTorch tags only uncaught ones
/// with the rank.
void excuse_survivors(std::vector<Suspect>& suspects, const Record& record, const Ranks& ranks) {
    const auto went_on = [&](const Suspect& suspect) {
        const Event& event = *suspect.event;
        const bool catchable =
            event.process == no_number && event.rank == no_number &&
            (suspect.role == Role::cause || suspect.role == Role::exception || suspect.role == Role::link);
        const bool retriable = suspect.role == Role::link && event.signature->family == "socket" &&
                               event.process != no_number && ranks.has_one_writer(event.stream);
        return (catchable || retriable) && record.streams[event.stream].last_progress > event.quote.line;
    };
    const bool failed = any(suspects, [&](const Suspect& other) { return other.proves_failure() && !went_on(other); });
    const bool better_lead =
        any(suspects, [&](const Suspect& other) { return other.role <= Role::crash && !went_on(other); });
    for (Suspect& suspect : suspects) {
        const Stream& stream = record.streams[suspect.event->stream];
        const bool alone = ranks.has_one_writer(suspect.event->stream) && !stream.group_rank.several &&
                           (stream.rank.get() == no_number || stream.process.get() != no_number);
        suspect.survived = went_on(suspect) && (alone || better_lead || !failed);
    }
    for (Suspect& suspect : suspects)
        if (suspect.survived) suspect.role = Role::harmless;
}

/// What follows a rank's own wait, or the launcher's order to stop, is the job's end and not its cause.
void discount_aftermath(std::vector<Suspect>& suspects) {
    using Earliest = std::map<int, const Event*>;
    Earliest wait_of_rank;
    Earliest wait_of_process;
    Earliest wait_of_stream;
    Earliest cancel_of_file;
    const Event* timeout = nullptr;
    std::set<std::pair<int, int>> stopped_pids;
    for (const Suspect& suspect : suspects) {
        const Event& event = *suspect.event;
        if (suspect.waits()) {
            wait_of_rank.emplace(suspect.place.rank, &event);
            wait_of_process.emplace(event.process, &event);
            wait_of_stream.emplace(event.stream, &event);
        }
        if (suspect.role == Role::timeout && (timeout == nullptr || precedes(event, *timeout))) timeout = &event;
        if (suspect.role == Role::teardown && event.pid != no_number) stopped_pids.emplace(event.stream, event.pid);
        if (suspect.role == Role::teardown && event.pid == no_number) cancel_of_file.emplace(event.quote.file, &event);
    }
    for (Suspect& suspect : suspects) {
        const Event& event = *suspect.event;
        const auto find = [](const Earliest& events, int key) {
            const Event* const* found = key == no_number ? nullptr : lookup(events, key);
            return found == nullptr ? nullptr : *found;
        };
        const auto came_before = [&](const Event* other) { return other != nullptr && precedes(*other, event); };
        const auto not_later = [&](const Event* other) { return other != nullptr && !precedes(event, *other); };
        const bool nameless = suspect.place.rank == no_number;
        const Event* own_wait =
            nameless ? find(wait_of_process, event.process) : find(wait_of_rank, suspect.place.rank);
        const bool stopped =
            stopped_pids.contains({event.stream, event.pid}) || came_before(find(cancel_of_file, event.quote.file));
        const bool died_of_it = stopped || not_later(own_wait);
        bool explained = false;
        if (suspect.role == Role::exception) explained = came_before(own_wait);
        if (suspect.role == Role::crash) explained = died_of_it;
        if (suspect.role == Role::abort)
            explained = died_of_it || came_before(timeout) || (nameless && !wait_of_rank.empty());
        if (suspect.role == Role::exit)
            explained = died_of_it || not_later(timeout) || (nameless && !wait_of_rank.empty());
        if (suspect.role == Role::summary)
            explained = own_wait != nullptr || (nameless && wait_of_stream.contains(event.stream));
        if (explained) suspect.role = Role::ending;
    }
}

/// A kernel log reaches back further than the job.
void discount_stale(std::vector<Suspect>& suspects) {
    constexpr double day = 86400; // wider than any difference of time zones
    const Suspect* dated = first(suspects, [](const Suspect& suspect) {
        return suspect.proves_failure() && suspect.role != Role::machine && suspect.event->moment;
    });
    if (dated == nullptr) return;
    for (Suspect& suspect : suspects)
        if (suspect.role == Role::machine && std::abs(clock_gap(*suspect.event, *dated->event).value_or(0)) > day)
            suspect.role = Role::harmless;
}

} // namespace

std::vector<Suspect> weigh_events(const Record& record, const Ranks& ranks) {
    std::vector<Suspect> suspects = mapped(record.events, [&](const Event& event) {
        return Suspect{&event, ranks.place_of(event), event.signature->role};
    });
    join_repeats(suspects);
    excuse_survivors(suspects, record, ranks);
    discount_aftermath(suspects);
    discount_stale(suspects);
    return suspects;
}

// Lines of one file can always be ordered, and lines of two only by their clocks. So each file first picks its own.
const Suspect* prime_suspect(const std::vector<const Suspect*>& suspects) {
    std::map<int, const Suspect*> of_file;
    for (const Suspect* suspect : suspects) {
        const Suspect*& best = of_file[suspect->event->quote.file];
        if (best == nullptr || outranks(*suspect, *best)) best = suspect;
    }
    const Suspect* prime = nullptr;
    for (const auto& [file, suspect] : of_file)
        if (prime == nullptr || outranks(*suspect, *prime)) prime = suspect;
    return prime;
}

} // namespace preflight::triage
