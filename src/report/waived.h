#pragma once

#include "engine/finding.h"
#include "report/formats.h"

namespace preflight {

/// For the formats that give each finding one line.
inline std::string waived_line(const WaivedFinding& waived) {
    const Finding& finding = waived.finding;
    return sformat("WAIVED {}{} until {} ({}): {}", finding.id, on_nodes(finding), waived.until, waived.reason,
                   finding.message);
}

} // namespace preflight
