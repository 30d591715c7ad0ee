// The user's files and terminal.
#pragma once

#include "report/formats.h"

namespace preflight {

/// `-` is stdin. Throws InputError, which names the file.
std::string read_input(const std::string& path, std::size_t limit);
/// Throws InputError if anyone but root or this user could change the file, or put another in its place.
void require_trusted(const std::string& path);

/// All or nothing, by rename; in place where the path is a device or a mount point. Throws InputError.
void write_output(const std::string& path, const std::string& text, unsigned mode = 0666);
/// A reader that has gone away is no error. Throws InputError for any other, such as a full disk.
void print(int descriptor, const std::string& text);
/// "ncclpreflight: ..." on stderr.
void complain(const std::string& message);

/// Replaces the previous such line, if stderr is a terminal. An empty text clears it.
void show_progress(const std::string& text);

Style style_for(int descriptor);

} // namespace preflight
