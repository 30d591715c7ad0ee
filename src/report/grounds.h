// What a verdict rests on: the launch as it was read, and what was left untried.
#pragma once

#include "report/report.h"

namespace preflight {

struct Untried {
    std::string what;
    std::string how; ///< the option, or the step, that would try it
};

std::vector<Untried> untried_parts(const Report& report);
/// The plan between the launch and what is untried, as a heading and a line each.
std::vector<std::pair<std::string, std::string>> first_screen(const Report& report);
/// The launch and what is untried, in one line.
std::string grounds_line(const Report& report);

} // namespace preflight
