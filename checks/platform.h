// A fix is worded for the place where the job runs.
#pragma once

#include "engine/check.h"

namespace preflight {

struct Wordings {
    std::string kubernetes;
    std::string docker;
    std::string slurm;
    std::string elsewhere;
};

inline bool in_container(const Input& in) {
    return in.facts.system.known() && in.facts.system->platform.container != Container::none;
}

inline std::string worded_for_platform(const Input& in, const Wordings& wordings) {
    if (in_container(in) && in.facts.system->platform.container == Container::kubernetes) return wordings.kubernetes;
    if (in.setting("SLURM_JOB_ID") != nullptr && !wordings.slurm.empty()) return wordings.slurm;
    return in_container(in) ? wordings.docker : wordings.elsewhere;
}

} // namespace preflight
