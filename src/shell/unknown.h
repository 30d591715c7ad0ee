// How text shows what only running something would give. The known rest survives joining and splitting.
#pragma once

#include <algorithm>

#include "base/text.h"

namespace preflight {

/// Stands for any text within one word or value.
inline constexpr const char* unknown_part = "\x1f";
/// The same where the shell would go on to split the text, so that the word may become several, or none.
inline constexpr const char* unknown_words = "\x1f\x1f";

inline bool is_known(std::string_view text) { return !has_text(text, unknown_part); }
inline bool is_one_word(std::string_view text) { return !has_text(text, unknown_words); }
inline bool is_wholly_unknown(std::string_view text) {
    return !text.empty() && text.find_first_not_of(unknown_part) == std::string_view::npos;
}

/// For a value that will not be split.
inline std::string as_one_word(std::string text) {
    const auto both_unknown = [](char a, char b) { return a == *unknown_part && a == b; };
    text.erase(std::unique(text.begin(), text.end(), both_unknown), text.end());
    return text;
}

/// Nothing if only running the script would tell.
using Truth = std::optional<bool>;

inline Truth negated(Truth truth) { return truth ? Truth(!*truth) : truth; }

} // namespace preflight
