// Rules out, at a glance, a line that none of many patterns can fit.
#pragma once

#include <array>

#include "base/text.h"

namespace preflight::triage {

/// Each RE2 pattern must need some literal text of `shortest` bytes, at least 4. The longer, the quicker.
template <std::size_t shortest>
class Sieve {
public:
    /// Throws std::logic_error for a pattern that does not.
    explicit Sieve(const Strings& patterns);

    /// False only if no pattern fits.
    bool may_match(std::string_view text) const;

private:
    struct Cue {
        std::uint32_t gram = 0; ///< the four bytes that lead here
        std::size_t offset = 0; ///< of those
        std::string text;       ///< in lower case
    };

    void add(const std::string& cue);
    [[gnu::noinline]] bool has_cue_at(std::string_view text, std::size_t at) const;

    std::vector<std::uint8_t> marks_;
    std::array<std::vector<Cue>, 1024> cues_; ///< by their mark
};

} // namespace preflight::triage
