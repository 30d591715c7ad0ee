// The source around a finding's place, as a compiler shows it.
#pragma once

#include "report/formats.h"

namespace preflight {

/// The lines of the command or the YAML value that starts on this line of the text.
Strings passage_at(const std::string& text, int line);

/// The finding's file and line, and its passage if the report has that: as it is written, but without secrets.
std::string excerpt_text(const Finding& finding, const Report& report, const Style& style);

} // namespace preflight
