// NCCL's INFO lines: what it chose, and which process is which rank.
#pragma once

#include "nccl/log_lines.h"
#include "triage/input/lines.h"
#include "triage/logs/writers.h"

namespace preflight::triage {

using nccl_lines::info_mark;

/// Notes a release, an interface, a network, rails or channels. Says whether each process prints that as it starts.
bool note_choice(Record& record, const Piece& piece, std::string_view message);
/// `message` starts with "NET/IB : Using".
void note_rails(Record& record, const Process& process, std::string_view message);

/// Whether it may be a line of an error's trace, a retry, or another INFO line that a signature knows.
bool may_be_trouble(std::string_view message);
/// `message` follows "NCCL DIAG ".
void note_diagnostic(Record& record, const Piece& piece, std::string_view message);

/// Whether the message starts, describes or ends a communicator.
bool is_about_communicator(std::string_view message);
void note_communicator(Record& record, int process, std::uint64_t line, std::string_view message);

} // namespace preflight::triage
