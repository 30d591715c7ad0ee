// Whose line is it? Joins what NCCL, PyTorch, the launcher and the file names each say of ranks and hosts.
#pragma once

#include "triage/record.h"

namespace preflight::triage {

struct Place {
    int rank = no_number;
    std::string host;
};

class Ranks {
public:
    explicit Ranks(const Record& record);

    Place place_of(const Event& event) const;
    /// The process that the event's launcher saw fail first, if it names one.
    Place first_failure_near(const Event& event) const;
    /// Empty if the logs do not say.
    std::string host_of(int rank) const;
    /// Whether the logs show that a single rank wrote the stream.
    bool has_one_writer(int stream) const;
    /// The ranks whose NCCL wrote to the stream.
    std::vector<int> writers_of(int stream) const;
    /// How many ranks the job is known to have.
    int count() const;
    /// Whether any line can be traced to the rank.
    bool has_lines(int rank) const { return heard_.contains(rank); }

private:
    void place_processes();
    void place_streams();
    int own_rank(const Stream& stream) const;
    Place reported_place(const Event& event) const;
    std::string stream_host(const Stream& stream) const;
    const Worker* worker_of(int stream) const;

    const Record& record_;
    int size_ = 0;
    bool tasks_are_ranks_ = true;
    std::vector<int> process_ranks_;
    std::vector<int> stream_ranks_;
    std::map<int, std::string> hosts_;
    std::map<int, std::string> task_hosts_;
    std::multimap<int, int> processes_by_pid_;
    std::multimap<int, const Worker*> workers_by_stream_;
    std::set<int> heard_;
};

/// NCCL cuts a name at its first dot, and launchers do not.
bool same_host(std::string_view a, std::string_view b);

} // namespace preflight::triage
