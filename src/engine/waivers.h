#pragma once

#include "engine/finding.h"

namespace preflight {

/// What the engine asks of a site's waivers.
class Waivers {
public:
    virtual ~Waivers() = default;

    /// The ids for which one is in force on the host.
    virtual Strings ids_on(const std::string& host) const = 0;
    /// If those in force cover each of its subjects on each of the hosts.
    virtual std::optional<WaivedFinding> waive(const Finding& finding, const Strings& hosts) const = 0;
    /// Adds to a finding that stands why its waivers, if it has any, do not hold.
    virtual void explain_standing(Finding& finding, const Strings& hosts) const = 0;
};

} // namespace preflight
