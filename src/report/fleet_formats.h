#pragma once

#include "compare/fleet.h"
#include "report/formats.h"

namespace preflight {

std::string render_fleet_text(const Fleet& fleet, const Style& style);
std::string render_fleet_json(const Fleet& fleet);
std::string render_fleet_prometheus(const Fleet& fleet);
std::string render_fleet_html(const Fleet& fleet, const Style& style);

} // namespace preflight
