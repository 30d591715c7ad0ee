#pragma once

#include "base/json.h"
#include "compare/counters.h"
#include "engine/finding.h"

namespace preflight {

/// Null for a place that is in no file.
Json location_json(const std::string& place);
/// A modelled figure in GB/s; null for 0.
Json speed_json(double busbw);
Json finding_json(const Finding& finding);
Json waived_json(const WaivedFinding& waived);
Json growth_json(const Growth& growth);

} // namespace preflight
