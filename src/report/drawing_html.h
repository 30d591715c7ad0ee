#pragma once

#include "report/node_drawing.h"

namespace preflight {

/// The node's devices, its NVLinks and NCCL's paths, marked with the report's findings.
std::string drawing_html(const NodeDrawing& drawing, const std::string& heading, const Report& report);

/// The number of a finding, which leads to it.
std::string badge_html(std::size_t index, const Report& report);

} // namespace preflight
