#include "triage/logs/runs.h"

namespace preflight::triage {

void Runs::start_file(const std::string& name) {
    first_log_ = record_.logs.size();
    record_.logs.push_back({.name = name});
    ended_ = requeued_ = false;
    end_.reset();
    places_ = {};
}

void Runs::start_run(std::uint64_t line) {
    const std::size_t first_log = first_log_;
    start_file(std::string(record_.logs.back().name));
    first_log_ = first_log;
    record_.logs.back().first_line = line;
}

void Runs::finish_file() {
    std::vector<std::size_t> runs; // of each part of the file, by the part that it starts with
    std::optional<std::size_t> failed;
    for (std::size_t index = first_log_; index < record_.logs.size(); ++index) {
        const Log& log = record_.logs[index];
        runs.push_back(log.may_be_same_run && !log.shows_own_trouble ? runs.back() : index);
        if (log.shows_failure) failed = runs.back();
    }
    for (std::size_t part = 0; part < runs.size(); ++part)
        record_.logs[first_log_ + part].set_aside = runs[part] != failed.value_or(runs.back());
}

void Runs::note_event(const Event& event) {
    const Signature& signature = *event.signature;
    Log& log = record_.logs.back();
    if (signature.author == Author::system) log.from_system = true;
    if (signature.role > Role::ending || is_hint(signature.role)) return;
    // What the job may have survived does not make its run the one that failed.
    if (signature.role == Role::warning || (signature.role == Role::exception && !event.handling.uncaught)) return;
    log.shows_failure = true;
    if (signature.role <= Role::crash || signature.role == Role::order) log.shows_own_trouble = true;
    if (signature.author != Author::launcher) return;
    static const Signature& requeue = signature_named("requeued");
    if (!ended_) processes_at_end_ = record_.processes.size();
    ended_ = true;
    requeued_ = requeued_ || &signature == &requeue;
    if (event.moment && !event.may_be_later) end_ = event.moment;
}

bool Runs::progress_starts_run(std::string_view line) const {
    constexpr double shortest_pause = 300;
    if (!ended_) return false;
    const std::optional<Moment> moment = moment_of(line);
    if (!moment || !end_) return requeued_;
    return seconds_between(*end_, *moment) > (requeued_ ? 0 : shortest_pause);
}

bool Runs::follows_table(int stream) const {
    return !record_.workers.empty() && record_.workers.back().stream == stream && record_.workers.back().failed_first;
}

bool Runs::process_starts_run(int process) {
    const Process& its = record_.processes[process];
    const bool vacant = places_.insert(std::int64_t{its.communicator_size} * most_ranks + its.communicator_rank).second;
    return !vacant && ended_ && static_cast<std::size_t>(process) >= processes_at_end_;
}

} // namespace preflight::triage
