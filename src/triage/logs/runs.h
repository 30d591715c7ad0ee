// A requeued or restarted job appends to its log. This finds where each run begins, and picks the one to judge.
#pragma once

#include "triage/logs/record.h"

namespace preflight::triage {

class Runs {
public:
    explicit Runs(Record& record) : record_(record) {}

    void start_file(const std::string& name);
    void start_run(std::uint64_t line);
    /// Sets aside all runs of the file but the last that failed.
    void finish_file();

    void note_event(const Event& event);
    /// Whether a launcher has said that a process of this run is gone.
    bool has_ended() const { return ended_; }
    /// Output that was buffered also comes after the end, so progress alone is no proof.
    bool progress_starts_run(std::string_view line) const;
    /// Whether torchrun has printed its last table there. Progress after that is a new run's, or another node's.
    bool follows_table(int stream) const;
    /// For a process that has just named its first communicator: whether it takes the place of one that ended.
    bool process_starts_run(int process);

private:
    Record& record_;
    std::size_t first_log_ = 0;
    bool ended_ = false;
    bool requeued_ = false;
    std::optional<Moment> end_;
    std::size_t processes_at_end_ = 0;
    std::unordered_set<std::int64_t> places_; ///< the size and rank of each process's first communicator
};

} // namespace preflight::triage
