#include "triage/logs/ranks.h"

#include <numeric>

#include <re2/re2.h>

#include "base/lists.h"

namespace preflight::triage {
namespace {

/// rank3.log, or rank.3/stdout from mpirun.
int rank_in_name(const std::string& path) {
    static const RE2 name(R"((?i)(?:^|[^a-z_]|global_)rank[-_.]?(\d{1,6})(?:\D[^/]*|/std(?:out|err))?$)", RE2::Latin1);
    const std::string base = base_name(path);
    int rank = no_number;
    if (has_text(lower(base), "node-rank") || has_text(lower(base), "local")) return no_number;
    return RE2::PartialMatch(base.starts_with("std") ? path : base, name, &rank) ? plausible(rank) : no_number;
}

bool is_shared(const Stream& stream) {
    return stream.process.several || stream.rank.several || (stream.has_agent && stream.started_pid.several);
}

} // namespace

std::string_view short_host(std::string_view host) {
    const bool is_address = host.find_first_not_of("0123456789.") == nowhere;
    return is_address ? host : host.substr(0, host.find('.'));
}

Ranks::Ranks(const Record& record) : record_(record) {
    for (int rank = 0; const int log : record.tagged_in) {
        if (log != no_number) heard_.insert(heard_.end(), rank);
        ++rank;
    }
    for (const Worker& worker : record.workers)
        if (record.is_judged(worker.stream)) workers_[{worker.stream, worker.pid, worker.line}] = &worker;
    for (const Event& event : record.events)
        if (event.task != no_number && !event.host.empty() && record.is_judged(event.stream))
            task_hosts_.emplace(event.task, event.host);
    place_processes();
    place_by_siblings();
    place_streams();
    for (const auto& [key, worker] : workers_)
        if (worker->rank != no_number && !worker->host.empty()) hosts_.emplace(worker->rank, worker->host);
    place_nodes();
}

/// torchrun numbers a node's ranks in a row. It has those up to the last in its table, and as many as it names pids.
void Ranks::place_nodes() {
    constexpr int most_local_ranks = 64;
    std::map<int, std::set<int>> pids; // by the agent's stream
    std::map<int, std::set<std::string_view>> hosts;
    for (const auto& [key, worker] : workers_) {
        pids[worker->stream].insert(worker->pid);
        hosts[worker->stream].insert(worker->host);
    }
    for (const Event& event : record_.events)
        if (const Worker* row = worker_of(event.stream); row != nullptr && event.quote.line < row->line &&
                                                         event.signature->role == Role::teardown &&
                                                         event.pid != no_number)
            pids[event.stream].insert(event.pid);
    for (const auto& [key, worker] : workers_) {
        if (worker->host.empty() || worker->local_rank < 0 || worker->local_rank > worker->rank) continue;
        const int named = hosts[worker->stream].size() == 1 ? static_cast<int>(pids[worker->stream].size()) : 0;
        for (int local = 0; local < std::min(std::max(worker->local_rank, named), most_local_ranks); ++local)
            hosts_.emplace(worker->rank - worker->local_rank + local, worker->host);
    }
}

/// What the label or the file's name says of a stream that one process wrote.
int Ranks::labelled_rank(const Stream& stream) const {
    if (stream.rank.get() != no_number) return stream.rank.get();
    if (stream.task != no_number && !stream.has_agent && stream.outer == no_number) return stream.task;
    return rank_in_name(record_.logs[stream.log].name);
}

void Ranks::place_processes() {
    const auto is_judged = [&](const Process& process) { return record_.is_judged(process.stream); };
    for (const Process& process : record_.processes)
        if (is_judged(process)) size_ = std::max(size_, process.communicator_size);
    // The largest communicator counts the job's ranks only if no rank lies outside it, and it has no twin.
    bool spans_job = heard_.empty() || *heard_.rbegin() < size_;
    std::unordered_set<int> claims;
    bool has_twin = false;
    for (int index = -1; const Process& process : record_.processes) {
        ++index;
        if (!is_judged(process)) continue;
        if (process.communicator_size == size_ && !claims.insert(process.communicator_rank).second) has_twin = true;
        processes_by_name_[{short_host(process.host), process.pid}] = index;
        processes_by_pid_[process.pid].add(index);
    }
    process_ranks_ = mapped(record_.processes, &Process::rank);
    for (const auto& [key, worker] : workers_) {
        spans_job = spans_job && worker->rank < size_;
        const int* process = lookup(processes_by_name_, ProcessName(short_host(worker->host), worker->pid));
        if (process != nullptr && process_ranks_[*process] == no_number) process_ranks_[*process] = worker->rank;
    }
    for (std::size_t index = 0; const Process& process : record_.processes) {
        int& rank = process_ranks_[index++];
        const Stream& stream = record_.streams[process.stream];
        if (rank == no_number && has_twin && !is_shared(stream)) rank = labelled_rank(stream);
        if (rank == no_number && spans_job && process.communicator_size == size_) rank = process.communicator_rank;
        if (!is_judged(process)) rank = no_number;
        if (rank == no_number) continue;
        hosts_.emplace(rank, process.host);
        heard_.insert(rank);
    }
}

/// A process that failed before it named its rank, on a node whose other ranks follow the order of their GPUs.
void Ranks::place_by_siblings() {
    std::map<std::string_view, UniqueNumber> first_ranks;
    for (std::size_t index = 0; const Process& process : record_.processes)
        if (const int rank = process_ranks_[index++]; rank != no_number && process.device != no_number)
            first_ranks[short_host(process.host)].add(rank >= process.device ? rank - process.device
                                                                             : most_ranks + rank);
    std::set<std::string_view> listed_hosts;
    std::set<int> listed_ranks;
    for (const auto& [key, worker] : workers_) {
        if (worker->local_rank == no_number || worker->rank < worker->local_rank) continue;
        first_ranks[short_host(worker->host)].add(worker->rank - worker->local_rank);
        listed_hosts.insert(short_host(worker->host));
        listed_ranks.insert(worker->rank);
    }
    for (std::size_t index = 0; const Process& process : record_.processes) {
        int& rank = process_ranks_[index++];
        const UniqueNumber* first_rank = lookup(first_ranks, short_host(process.host));
        // Until it has chosen a GPU, every process says 0.
        if (rank != no_number || process.device <= 0 || first_rank == nullptr || first_rank->get() == no_number ||
            process.communicator_size > 0 || !record_.is_judged(process.stream))
            continue;
        const int place = first_rank->get() + process.device;
        const bool in_job = place < size_ || (place < most_ranks && listed_hosts.contains(short_host(process.host)));
        if (!in_job || listed_ranks.contains(place) || !hosts_.emplace(place, process.host).second) continue;
        rank = place;
        heard_.insert(rank);
    }
}

/// no_number unless there is just one. The host may be unknown.
int Ranks::process_with(std::string_view host, int pid) const {
    if (!host.empty()) {
        const int* process = lookup(processes_by_name_, ProcessName(short_host(host), pid));
        return process == nullptr ? no_number : *process;
    }
    const UniqueNumber* process = lookup(processes_by_pid_, pid);
    return process == nullptr ? no_number : process->get();
}

/// Any rank may use GPU 0 by mistake, so that one tells nothing.
int Ranks::rank_on_device(const Event& event) const {
    return event.device > 0 && event.device < record_.streams[event.stream].lone_node_ranks ? event.device : no_number;
}

/// What the stream's own lines say, without its task or its file's name.
int Ranks::own_rank(const Stream& stream) const {
    if (is_shared(stream)) return no_number;
    const int process = stream.process.get() != no_number ? stream.process.get() : process_with({}, stream.label_pid);
    const int by_process = process == no_number ? no_number : process_ranks_[process];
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
                rank = plausible(sibling->rank - sibling->local_rank + stream.local_rank);
            else if (stream.task != no_number)
                rank = tasks_are_ranks_ ? stream.task : no_number;
            else if (stream.outer == no_number)
                rank = rank_in_name(record_.logs[stream.log].name);
        }
        stream_ranks_.push_back(rank);
        if (rank == no_number || record_.logs[stream.log].set_aside) continue;
        heard_.insert(rank);
        if (const std::string_view host = stream_host(stream); !host.empty()) hosts_.emplace(rank, host);
    }
}

const Worker* Ranks::worker_of(int stream) const {
    const auto entry = workers_.lower_bound({stream, no_number, 0});
    return entry != workers_.end() && entry->second->stream == stream ? entry->second : nullptr;
}

std::string_view Ranks::stream_host(const Stream& stream) const {
    if (!stream.host.empty()) return stream.several_hosts ? "" : stream.host;
    if (const Worker* sibling = worker_of(stream.outer)) return sibling->host;
    const std::string_view* host = lookup(task_hosts_, stream.task);
    return host != nullptr ? *host : stream.label_host;
}

Place Ranks::reported_place(const Event& event) const {
    // Nodes that share a log can have the same pids, and an agent prints its table just after its other words.
    const auto row = workers_.lower_bound({event.stream, event.pid, event.quote.line});
    if (event.pid != no_number && row != workers_.end() && row->second->stream == event.stream &&
        row->second->pid == event.pid)
        return {row->second->rank, row->second->host};
    Place place{event.rank, event.host};
    const Stream& stream = record_.streams[event.stream];
    const std::string_view host = event.host.empty() ? stream_host(stream) : event.host;
    if (const int owner = process_with(host, event.pid); owner != no_number && place.rank == no_number)
        return {process_ranks_[owner], record_.processes[owner].host};
    if (event.task != no_number && tasks_are_ranks_) {
        const std::string_view known = host_of(event.task);
        if (known.empty() || event.host.empty() || same_host(known, event.host)) place.rank = event.task;
    }
    // A launcher's own lines bear no label, so a death under one was reported from within that task.
    const bool is_death = event.signature->role == Role::crash || event.signature->role == Role::abort;
    if (is_death && place.rank == no_number && event.task == no_number && stream.task != no_number)
        place.rank = stream_ranks_[event.stream];
    if (place.host.empty() && place.rank == no_number) place.host = host;
    if (place.host.empty() && event.task != no_number) place.host = stream.label_host; // PALS starts with the host
    return place;
}

Place Ranks::place_of(const Event& event) const {
    const Stream& stream = record_.streams[event.stream];
    Place place{event.rank, event.host};
    if (event.signature->is_reported()) {
        place = reported_place(event);
    } else if (event.process != no_number) {
        if (place.rank == no_number) place.rank = process_ranks_[event.process];
        if (place.rank == no_number) place.rank = stream_ranks_[event.stream];
        return {place.rank, record_.processes[event.process].host};
    } else {
        if (place.rank == no_number && !stream.group_rank.several) place.rank = stream_ranks_[event.stream];
        if (place.rank == no_number) place.rank = event.group_rank;
        if (place.rank == no_number) place.rank = stream_ranks_[event.stream];
        if (place.rank == no_number) place.rank = rank_on_device(event);
        // Without a label, a file that names one host may still hold the lines of others.
        const bool one_node = stream.task != no_number || stream.has_agent || !stream.label_host.empty();
        if (place.host.empty() && (one_node || place.rank == no_number || stream.outer != no_number))
            place.host = stream_host(stream);
    }
    if (const std::string_view host = host_of(place.rank); !host.empty()) place.host = host;
    return place;
}

Place Ranks::first_failure_near(const Event& event) const {
    const int agent = record_.streams[event.stream].outer == no_number ? event.stream : no_number;
    for (const Worker& worker : record_.workers) {
        if (worker.stream != agent || !worker.failed_first) continue;
        const bool on_other_gpu = event.device > 0 && event.device != worker.local_rank;
        return on_other_gpu ? Place() : Place{worker.rank, worker.host};
    }
    const Stream& own = record_.streams[event.stream];
    const bool unlabelled = own.label_pid == no_number && own.task == no_number && own.label_host.empty();
    const Event* exit = first(record_.events, [&](const Event& other) {
        const Stream& its = record_.streams[other.stream];
        // vLLM tags what Python prints, and not what a worker's native code does.
        const bool from_supervisor = unlabelled && its.log == own.log && its.label_pid != no_number;
        const bool is_end =
            other.signature->role == Role::exit || (other.signature->role == Role::abort && event.signature->is_vague);
        return is_end && (other.stream == event.stream || from_supervisor);
    });
    return exit == nullptr ? Place() : place_of(*exit);
}

std::string_view Ranks::host_of(int rank) const {
    const std::string_view* host = lookup(hosts_, rank);
    return host == nullptr ? "" : *host;
}

bool Ranks::has_one_writer(int stream) const { return stream_ranks_[stream] != no_number; }

std::vector<int> Ranks::writers_of(int stream) const {
    std::vector<int> ranks(record_.streams[stream].lone_node_ranks);
    std::iota(ranks.begin(), ranks.end(), 0);
    for (std::size_t index = 0; index < process_ranks_.size(); ++index)
        if (record_.processes[index].stream == stream) ranks.push_back(process_ranks_[index]);
    return ranks;
}

int Ranks::count() const {
    int least = std::max(size_, heard_.empty() ? 0 : *heard_.rbegin() + 1);
    for (const auto& [key, worker] : workers_) least = std::max(least, worker->rank + 1);
    for (const Event& event : record_.events)
        if (record_.is_judged(event.stream)) least = std::max(least, event.group_rank + 1);
    return std::min(least, most_ranks);
}

} // namespace preflight::triage
