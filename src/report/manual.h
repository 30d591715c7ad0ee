// What the tool says about its own checks. The manual's page of checks is made from the same text.
#pragma once

#include "site/rulebook.h"

namespace preflight {

std::string list_checks(const Rulebook& catalogue, std::size_t width);
/// A check, a known issue or a whole family. Throws InputError for any other name.
std::string explain(const Rulebook& catalogue, const std::string& name, std::size_t width);
std::string checks_page(const Rulebook& catalogue);

} // namespace preflight
