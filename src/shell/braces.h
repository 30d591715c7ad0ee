#pragma once

#include <list>

#include "shell/syntax.h"

namespace preflight {

/// The words that {a,b} and {1..8} make of one. The texts of their new parts live in `texts`.
struct BraceExpansion {
    std::vector<Syntax> words;
    std::list<std::string> texts;
};

/// Nothing if there would be too many, or if a brace would lengthen a variable's name.
std::optional<BraceExpansion> expand_braces(const Syntax& word);

} // namespace preflight
