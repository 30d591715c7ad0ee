// The tables that torchrun, DeepSpeed and nccl-tests print.
#pragma once

#include <set>

#include "triage/logs/writers.h"

namespace preflight::triage {

class Tables {
public:
    Tables(Record& record, Writers& writers) : record_(record), writers_(writers) {}

    /// Says whether that is all there is to the line.
    bool take(int stream, std::uint64_t line, std::string_view body);
    /// Whether the lines that come now may be rows of results.
    bool expects_results() const { return in_results_; }
    /// nccl-tests prints a row in parts, so a line of NCCL's can split it. This keeps what came before that line.
    void hold_row(std::string_view start);
    void clear();

private:
    bool take_failure(int stream, std::uint64_t line, std::string_view body);
    bool take_device(int stream, std::string_view body);
    bool take_world(int stream, std::string_view body);
    bool take_result(std::string_view body);
    void note_device(int rank, const std::string& host, std::string_view body);
    void note_all_reduce(std::uint64_t bytes, double algbw, double busbw);

    Record& record_;
    Writers& writers_;
    std::map<int, Worker> unfinished_workers_;
    TestedAllReduce listed_; ///< the GPUs of the latest table
    std::set<std::string> listed_hosts_;
    std::string held_row_;
    bool in_results_ = false;
};

} // namespace preflight::triage
