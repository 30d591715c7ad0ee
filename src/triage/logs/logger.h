// What a logging library wraps round a message.
#pragma once

#include <optional>

#include "base/text.h"
#include "triage/scan.h"

namespace preflight::triage {

/// A debugging aid counts as a warning: its writer goes on after both.
enum class Level { none, info, warning, error, fatal };

/// It points into the line.
struct Logged {
    std::string_view header;
    std::string_view message; ///< the whole text if there is no header

    bool has_header() const { return !header.empty(); }
    Level level() const;
};

/// Takes off times, levels, bracketed fields and the logger's name.
Logged strip_logger(std::string_view text);
/// Whether it starts as glog's errors do, "E0519 " or "[F ", which have no word to be sieved by.
inline bool may_be_glog_error(std::string_view text) {
    if (text.starts_with('[')) text.remove_prefix(1);
    return text.size() > 1 && (text[0] == 'E' || text[0] == 'F') && (text[1] == ' ' || is_digit(text[1]));
}
/// The rank that a logger's header names, as SGLang's "TP3]" or "[rank: 3]"; else no_number.
int rank_in_header(std::string_view header);

/// One line of Docker's json-file driver, of `journalctl -o json`, or of a logger that writes JSON.
struct JsonLine {
    std::string text; ///< it may hold several lines
    std::string time;
    std::string host;
};
bool is_docker_line(std::string_view line);
/// Nothing if the line is not such a record.
std::optional<JsonLine> unwrap_json(std::string_view line);

} // namespace preflight::triage
