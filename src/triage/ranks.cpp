#include "triage/ranks.h"

#include <re2/re2.h>

#include "base/lists.h"
#include "triage/recorder.h"

namespace preflight::triage {
namespace {

/// rank3.log, or rank.3/stdout from mpirun.
int rank_in_name(const std::string& path) {
    static const RE2 name(R"((?i)(?:^|[^a-z_]|global_)rank[-_.]?(\d{1,5})(?:\D[^/]*|/std(?:out|err))?$)", RE2::Latin1);
    int rank = no_number;
    const bool of_node = has_text(lower(base_name(path)), "node-rank") || has_text(lower(base_name(path)), "local");
    return !of_node && RE2::PartialMatch(base_name(path).starts_with("std") ? path : base_name(path), name, &rank)
               ? rank
               : no_number;
}

bool is_shared(const Stream& stream) { return stream.process.several || stream.rank.several; }

} // namespace

bool same_host(std::string_view a, std::string_view b) { return a.substr(0, a.find('.')) == b.substr(0, b.find('.')); }

Ranks::Ranks(const Record& record) : record_(record), heard_(record.tagged_ranks) {
    for (const Worker& worker : record.workers) workers_by_stream_.emplace(worker.stream, &worker);
    for (const Event& event : record.events)
        if (event.task != no_number && !event.host.empty()) task_hosts_.emplace(event.task, event.host);
    place_processes();
    place_streams();
    for (const Worker& worker : record.workers)
        if (worker.rank != no_number && !worker.host.empty()) hosts_.emplace(worker.rank, worker.host);
}

void Ranks::place_processes() {
    std::map<int, Sole> claims;
    for (const Process& process : record_.processes) size_ = std::max(size_, process.communicator_size);
    // The largest communicator counts the job's ranks only if no rank lies outside it, and it has no twin.
    bool spans_job = record_.tagged_ranks.empty() || *record_.tagged_ranks.rbegin() < size_;
    for (int index = 0; const Process& process : record_.processes) {
        if (process.communicator_size == size_) claims[process.communicator_rank].add(index);
        processes_by_pid_.emplace(process.pid, index++);
    }
    const bool has_twin = any(claims, [](const auto& claim) { return claim.second.several; });
    std::multimap<int, const Worker*> workers_by_pid;
    for (const Worker& worker : record_.workers) {
        spans_job = spans_job && worker.rank < size_;
        workers_by_pid.emplace(worker.pid, &worker);
    }
    for (const Process& process : record_.processes) {
        int rank = process.rank;
        for (auto [entry, end] = workers_by_pid.equal_range(process.pid); rank == no_number && entry != end; ++entry)
            if (same_host(entry->second->host, process.host)) rank = entry->second->rank;
        const Stream& stream = record_.streams[process.stream];
        if (rank == no_number && has_twin && !is_shared(stream))
            rank =
                std::max(stream.rank.get(), stream.task != no_number && !stream.has_agent && stream.outer == no_number
                                                ? stream.task
                                                : rank_in_name(record_.files[stream.file]));
        if (rank == no_number && spans_job && process.communicator_size == size_) rank = process.communicator_rank;
        process_ranks_.push_back(rank);
        if (rank == no_number) continue;
        hosts_.emplace(rank, process.host);
        heard_.insert(rank);
    }
}

/// What the stream's own lines say, without its label or its file's name.
int Ranks::own_rank(const Stream& stream) const {
    if (is_shared(stream)) return no_number;
    const int by_process = stream.process.get() == no_number ? no_number : process_ranks_[stream.process.get()];
    if (by_process == no_number) return stream.has_agent ? no_number : stream.rank.get();
    return stream.rank.get() == no_number || stream.rank.get() == by_process ? by_process : no_number;
}

void Ranks::place_streams() {
    for (const Stream& stream : record_.streams) {
        const int rank = own_rank(stream);
        const bool runs_workers = is_shared(stream) || stream.outer != no_number;
        if (stream.has_agent ||
            (stream.task != no_number && (runs_workers || (rank != no_number && rank != stream.task))))
            tasks_are_ranks_ = false;
    }
    for (const Stream& stream : record_.streams) {
        int rank = own_rank(stream);
        if (rank == no_number && !is_shared(stream) && !stream.has_agent) {
            const Worker* sibling = worker_of(stream.outer);
            if (sibling != nullptr && sibling->local_rank != no_number && sibling->rank >= sibling->local_rank)
                rank = sibling->rank - sibling->local_rank + stream.local_rank;
            else if (stream.task != no_number)
                rank = tasks_are_ranks_ ? stream.task : no_number;
            else if (stream.outer == no_number)
                rank = rank_in_name(record_.files[stream.file]);
        }
        stream_ranks_.push_back(rank);
        if (rank == no_number) continue;
        heard_.insert(rank);
        if (const std::string host = stream_host(stream); !host.empty()) hosts_.emplace(rank, host);
    }
}

const Worker* Ranks::worker_of(int stream) const {
    const Worker* const* worker = lookup(workers_by_stream_, stream);
    return worker == nullptr ? nullptr : *worker;
}

std::string Ranks::stream_host(const Stream& stream) const {
    if (!stream.host.empty()) return stream.several_hosts ? "" : stream.host;
    if (const Worker* sibling = worker_of(stream.outer)) return sibling->host;
    const std::string* host = lookup(task_hosts_, stream.task);
    return host != nullptr ? *host : stream.label_host;
}

Place Ranks::reported_place(const Event& event) const {
    Place place{event.rank, event.host};
    for (auto [entry, end] = workers_by_stream_.equal_range(event.stream); entry != end; ++entry)
        if (event.pid != no_number && entry->second->pid == event.pid)
            return {entry->second->rank, entry->second->host};
    const Stream& stream = record_.streams[event.stream];
    const std::string host = event.host.empty() ? stream_host(stream) : event.host;
    Sole owner;
    for (auto [entry, end] = processes_by_pid_.equal_range(event.pid); entry != end; ++entry)
        if (host.empty() || same_host(host, record_.processes[entry->second].host)) owner.add(entry->second);
    if (owner.get() != no_number && place.rank == no_number)
        return {process_ranks_[owner.get()], record_.processes[owner.get()].host};
    if (event.task != no_number && event.task < most_ranks && tasks_are_ranks_) {
        const std::string known = host_of(event.task);
        if (known.empty() || event.host.empty() || same_host(known, event.host)) place.rank = event.task;
    }
    if (place.host.empty() && place.rank == no_number) place.host = host;
    return place;
}

Place Ranks::place_of(const Event& event) const {
    const Stream& stream = record_.streams[event.stream];
    Place place{event.rank, event.host};
    if (event.signature->reported) {
        place = reported_place(event);
    } else if (event.process != no_number) {
        if (place.rank == no_number) place.rank = process_ranks_[event.process];
        if (place.rank == no_number) place.rank = stream_ranks_[event.stream];
        return {place.rank, record_.processes[event.process].host};
    } else {
        if (place.rank == no_number && !stream.group_rank.several) place.rank = stream_ranks_[event.stream];
        if (place.rank == no_number) place.rank = event.group_rank;
        if (place.rank == no_number) place.rank = stream_ranks_[event.stream];
        // Without a label, a file that names one host may still hold the lines of others.
        const bool one_node = stream.task != no_number || stream.has_agent || !stream.label_host.empty();
        if (place.host.empty() && (one_node || place.rank == no_number || stream.outer != no_number))
            place.host = stream_host(stream);
    }
    if (const std::string host = host_of(place.rank); !host.empty()) place.host = host;
    return place;
}

Place Ranks::first_failure_near(const Event& event) const {
    for (auto [entry, end] = workers_by_stream_.equal_range(event.stream); entry != end; ++entry)
        if (entry->second->failed_first) return {entry->second->rank, entry->second->host};
    const Event* exit = first(record_.events, [&](const Event& other) {
        return other.signature->role == Role::exit && other.stream == event.stream;
    });
    return exit == nullptr ? Place() : place_of(*exit);
}

std::string Ranks::host_of(int rank) const {
    const std::string* host = lookup(hosts_, rank);
    return host == nullptr ? "" : *host;
}

bool Ranks::has_one_writer(int stream) const { return stream_ranks_[stream] != no_number; }

std::vector<int> Ranks::writers_of(int stream) const {
    std::vector<int> ranks;
    for (std::size_t index = 0; index < process_ranks_.size(); ++index)
        if (record_.processes[index].stream == stream) ranks.push_back(process_ranks_[index]);
    return ranks;
}

int Ranks::count() const {
    int least = std::max(size_, heard_.empty() ? 0 : *heard_.rbegin() + 1);
    for (const Worker& worker : record_.workers) least = std::max(least, worker.rank + 1);
    for (const Event& event : record_.events) least = std::max(least, event.group_rank + 1);
    return std::min(least, most_ranks);
}

} // namespace preflight::triage
