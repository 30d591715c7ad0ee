// Bytes to lines, in bounded memory.
#pragma once

#include <functional>

#include "base/text.h"

namespace preflight::triage {

/// Fills up to `size` bytes and says how many; 0 at the end.
using Source = std::function<std::size_t(char* into, std::size_t size)>;

/// A line, or a part of one: what a carriage return ends, or a slice of a very long line.
struct Piece {
    std::string_view text;
    std::uint64_t line = 0;
    bool starts_line = true;
};

/// Whether a file that starts so is text, UTF-16 or gzip, and not a checkpoint or a core dump.
bool looks_like_log(std::string_view start);

/// Undoes gzip and UTF-16 and drops colour codes. Throws InputError, which does not name the file.
void read_lines(const Source& source, const std::function<void(const Piece&)>& take);

} // namespace preflight::triage
