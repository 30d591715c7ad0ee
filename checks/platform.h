// A fix is worded for the place where the job runs.
#pragma once

#include "engine/check.h"
#include "preconditions.h"

namespace preflight {

struct Wordings {
    std::string kubernetes;
    std::string docker;
    std::string slurm;
    std::string elsewhere;
    std::string compose; ///< if it is empty, as for docker
};

inline bool in_container(const Input& in) {
    return in.facts.system.known() && in.facts.system->platform.container != Container::none;
}

inline Precondition starts_container() {
    const auto has_none = [](const Input& in) {
        const Reading& reading = *in.facts.job.reading;
        return !reading.has_command || !*reading.container;
    };
    return unless(has_none, "the job starts no container");
}

/// That of the job's file, or else the one in which the facts were taken.
inline std::optional<Runtime> runtime_of(const Input& in) {
    if (const ContainerSpec* spec = container_of(in.facts.job)) return spec->runtime;
    if (!in_container(in)) return std::nullopt;
    return in.facts.system->platform.container == Container::kubernetes ? Runtime::kubernetes : Runtime::docker;
}

inline std::string worded_for_platform(const Input& in, const Wordings& wordings) {
    const std::optional<Runtime> runtime = runtime_of(in);
    if (runtime == Runtime::kubernetes) return wordings.kubernetes;
    if (runtime == Runtime::compose) return wordings.compose.empty() ? wordings.docker : wordings.compose;
    if (in.setting("SLURM_JOB_ID") != nullptr && !wordings.slurm.empty()) return wordings.slurm;
    return runtime == Runtime::docker || runtime == Runtime::podman ? wordings.docker : wordings.elsewhere;
}

} // namespace preflight
