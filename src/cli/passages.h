#pragma once

#include "os/deadline.h"
#include "report/report.h"

namespace preflight {

/// The texts of files, by their paths.
using FileTexts = std::map<std::string, std::string>;

/// Empty unless it is a regular file that can be read in time.
std::string text_if_readable(const std::string& path, TimeBudget& budget);

/// Gives the report the source at its alarms' places. A file that is not among `known` is read, if it can be.
void add_passages(Report& report, const FileTexts& known, TimeBudget& budget);

} // namespace preflight
