#pragma once

#include "compare/cluster_facts.h"
#include "engine/finding.h"

namespace preflight {

/// For the formats that give each finding one line.
inline std::string waived_line(const WaivedFinding& waived) {
    const Finding& finding = waived.finding;
    return sformat("WAIVED {}{} until {} ({}): {}", finding.id,
                   finding.nodes.empty() ? "" : " on " + host_list(finding.nodes), waived.until, waived.reason,
                   finding.message);
}

} // namespace preflight
