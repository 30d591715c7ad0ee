#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

namespace preflight {

using Strings = std::vector<std::string>;

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// fmt's formatter is compiled once, behind this function, which keeps every other file quick to build.
std::string vsformat(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string sformat(fmt::format_string<Arguments...> pattern, const Arguments&... arguments) {
    return vsformat(pattern, fmt::make_format_args(arguments...));
}

/// Keeps empty pieces: "a,,b" has three.
Strings split(std::string_view text, std::string_view separators);
/// Drops empty pieces, as strtok does.
Strings words(std::string_view text, std::string_view separators = " \t\r\n");
std::string join(const Strings& pieces, std::string_view separator = ", ");
/// "a, b and c", with a long list cut to "a, b and 9 more".
std::string prose_list(const Strings& pieces);
std::string trim(std::string_view text);
/// Its words on one line, with one space between them.
std::string single_spaced(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool has_text(std::string_view text, std::string_view part);
std::string base_name(std::string_view path);
std::string parent_path(std::string_view path);

/// The whole text as a number; nothing if anything is left over.
std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);
/// "1 GPU", "8 GPUs".
std::string counted(std::uint64_t count, std::string_view noun);
/// "64 KiB", "261 MiB", "1.5 GiB".
std::string size_text(std::uint64_t bytes);

/// One line that is safe on a terminal: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);
/// One word for a POSIX shell.
std::string shell_quoted(std::string_view text);

/// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b);
/// The closest candidate, or "" if there is none.
std::string nearest(std::string_view name, const Strings& candidates);
/// "unknown profile 'h20'; did you mean 'h200'?"
std::string unknown_name(std::string_view kind, std::string_view name, const Strings& candidates);

} // namespace preflight
