// A value whose letters only running the job would give, but which is one word, and the same wherever it is copied to.
// It counts as unknown text, so every edit of it is unknown too.
#pragma once

#include "shell/unknown.h"

namespace preflight {

enum class StandIn : char {
    value = 'v',     ///< such as the job's id
    host = 'h',      ///< by its place in the job's list of nodes
    address = 'a',   ///< an address or the full name of a host, by a hash of its name
    host_list = 'l', ///< of several nodes, in Slurm's short form, by their count
    line = 'i',      ///< of a listing, which alone may have several words
    drawn = 'd',     ///< a random number, by the task that drew it
};

/// Stands on each side of the kind and the number, inside two unknown parts.
inline constexpr char stand_in_mark = '\x1e';

inline std::string stand_in(StandIn kind, std::size_t number) {
    return sformat("{0}{1}{2}{3}{1}{0}", unknown_part, stand_in_mark, static_cast<char>(kind), number);
}

inline bool has_stand_in(std::string_view text, StandIn kind) {
    return has_text(text, sformat("{}{}", stand_in_mark, static_cast<char>(kind)));
}

/// Whether the unknown part at this position is the edge of one.
inline bool borders_stand_in(std::string_view text, std::size_t at) {
    return (at > 0 && text[at - 1] == stand_in_mark) || (at + 1 < text.size() && text[at + 1] == stand_in_mark);
}

/// Whether all is known but its stand-ins, so that its lines and words can be counted.
inline bool is_laid_out(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at)
        if (text[at] == *unknown_part && !borders_stand_in(text, at)) return false;
    return true;
}

/// Each becomes one unknown part.
inline std::string without_stand_ins(std::string text) {
    for (std::size_t at = 0; (at = text.find(stand_in_mark, at)) != std::string::npos;)
        text.erase(at, std::min(text.find(stand_in_mark, at + 1), text.size()) + 2 - at);
    return text;
}

} // namespace preflight
