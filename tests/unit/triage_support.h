// Composed lines, and a diagnosis in a few words.
#pragma once

#include "triage/triage.h"

namespace preflight::triage::test {

inline const std::string watchdog =
    "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8)";
inline const std::string opening = "Traceback (most recent call last):\n  File \"a.py\", line 3, in main\n";
inline const std::string time_limit = "*** JOB 7 ON node0 CANCELLED AT 2026-02-09T14:05:31 DUE TO TIME LIMIT ***";

/// Four ranks a node.
inline std::string from_nccl(int rank) { return sformat("node{0}:10{1}:20{1} [{2}] ", rank / 4, rank, rank % 4); }

inline Diagnosis of_lines(const Strings& lines) { return triage_buffer(join(lines, "\n")); }

/// "signature rank host", with ? for what is unknown.
inline std::string verdict(const Diagnosis& diagnosis) {
    if (!diagnosis.cause) return "clean";
    const Lead& place = *diagnosis.cause;
    return sformat("{} {} {}", diagnosis.cause->signature->id,
                   place.rank == no_number ? "?" : std::to_string(place.rank), place.host.empty() ? "?" : place.host);
}

} // namespace preflight::triage::test
