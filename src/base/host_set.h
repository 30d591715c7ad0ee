#pragma once

#include "base/text.h"

namespace preflight {

/// Hosts as an administrator writes them: "login1, gpu-*, rack[1-2]n[01-16,20]". Matching expands no range.
class HostSet {
public:
    /// Throws InputError.
    void add(std::string_view list);
    /// In any case, by the whole name or by its part before the first dot.
    bool has(const std::string& host) const;
    /// Each of them, as it was written. Throws InputError if there is a glob, or there are too many.
    Strings names() const;
    bool empty() const { return patterns_.empty(); }

    struct Range {
        std::int64_t first = 0;
        std::int64_t last = 0;
        std::size_t width = 0; ///< a shorter number is padded with zeros
    };
    /// A number in one of the ranges if it has any, and else one character, which may be * or ?.
    struct Piece {
        char character = 0;
        std::vector<Range> ranges;
    };

private:
    std::vector<std::vector<Piece>> patterns_;
};

} // namespace preflight
