// Whose line is it? Joins what NCCL, PyTorch, the launcher and the file names each say of ranks and hosts.
#pragma once

#include <set>

#include "triage/logs/record.h"

namespace preflight::triage {

/// The host points into the Record.
struct Place {
    int rank = no_number;
    std::string_view host;
};

class Ranks {
public:
    explicit Ranks(const Record& record);

    Place place_of(const Event& event) const;
    /// The process that the event's launcher saw fail first, if it names one.
    Place first_failure_near(const Event& event) const;
    int rank_of_process(int process) const { return process_ranks_[process]; }
    int rank_of_stream(int stream) const { return stream_ranks_[stream]; }
    /// Empty if the logs do not say.
    std::string_view host_of(int rank) const;
    /// Whether the logs show that a single rank wrote the stream.
    bool has_one_writer(int stream) const;
    /// The ranks whose NCCL wrote to the stream, or that its launcher started.
    std::vector<int> writers_of(int stream) const;
    /// How many ranks the job is known to have.
    int count() const;
    /// Whether any line can be traced to the rank.
    bool has_lines(int rank) const { return heard_.contains(rank); }

private:
    /// A host's short name and a pid.
    using ProcessName = std::pair<std::string_view, int>;

    void place_processes();
    void place_by_siblings();
    void place_streams();
    void place_nodes();
    int labelled_rank(const Stream& stream) const;
    int own_rank(const Stream& stream) const;
    int rank_on_device(const Event& event) const;
    int process_with(std::string_view host, int pid) const;
    Place reported_place(const Event& event) const;
    std::string_view stream_host(const Stream& stream) const;
    const Worker* worker_of(int stream) const;

    const Record& record_;
    int size_ = 0;
    bool tasks_are_ranks_ = true;
    std::vector<int> process_ranks_;
    std::vector<int> stream_ranks_;
    std::unordered_map<int, std::string_view> hosts_;
    std::map<int, std::string_view> task_hosts_;
    std::map<ProcessName, int> processes_by_name_;
    std::unordered_map<int, UniqueNumber> processes_by_pid_;
    std::map<std::tuple<int, int, std::uint64_t>, const Worker*> workers_; ///< by stream, pid and line
    std::set<int> heard_;
};

/// NCCL cuts a name at its first dot, and launchers do not.
std::string_view short_host(std::string_view host);
inline bool same_host(std::string_view a, std::string_view b) { return short_host(a) == short_host(b); }

} // namespace preflight::triage
