#pragma once

#include "engine/check.h"

namespace preflight {

inline std::vector<ProbeFailure> driver_failures(const Facts& facts, bool hung) {
    return filtered(facts.probe_failures, [&](const ProbeFailure& f) { return f.in_driver && f.hung == hung; });
}

inline std::string describe_failure(const ProbeFailure& failure) {
    return sformat("{} probe, in {}: {}", failure.probe, failure.step, failure.detail);
}

} // namespace preflight
