// What is put into the job's process beside NCCL and its network plugin, and the files that it reads.
#pragma once

#include <map>

#include "base/text.h"

namespace preflight {

/// From LD_PRELOAD or /etc/ld.so.preload.
struct Preload {
    std::string path;
    Strings driver_calls; ///< the CUDA calls of NCCL that this library intercepts
    std::string load_error;
};

/// A library that NCCL may take a tuner or a profiler from.
struct Extension {
    std::string path;
    std::vector<int> tuner_apis;
    std::vector<int> profiler_apis;
    Strings variables;
    std::string load_error;
};

struct Injected {
    std::vector<Preload> preloads;
    std::map<std::string, Extension> extensions; ///< by the name that NCCL would give to dlopen
};

/// One entry of Google Cloud's policy for NCCL's variables.
struct PolicyDemand {
    std::string name;
    std::string value;
    bool enforced = false; ///< otherwise it is only recommended
};

/// A tuner's configuration, or a policy.
struct PluginFile {
    std::string open_error;
    std::vector<PolicyDemand> demands;
};

inline constexpr const char* policy_variable = "NCCL_SHIMNET_GUEST_CONFIG_CHECKER_CONFIG_FILE";

} // namespace preflight
