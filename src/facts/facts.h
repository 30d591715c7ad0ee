#pragma once

#include "facts/drivers.h"
#include "facts/job.h"
#include "facts/node.h"
#include "facts/software.h"
#include "facts/trials.h"

namespace preflight {

/// A probe that never delivered.
struct ProbeFailure {
    std::string probe;
    std::string step;       ///< the call or file that it was at
    bool in_driver = false; ///< the step was in a vendor's library, not in our own code
    bool hung = false;      ///< otherwise it crashed
    std::string detail;     ///< the deadline, or the signal
};

/// The profile that was asked for when a snapshot was taken.
struct RecordedProfile {
    std::string name;
    std::string text; ///< of a user's file, which the machine that reads the snapshot will not have
};

/// One node, its environment and the job's shape. This is all that a check may know, and all that a snapshot holds.
struct Facts {
    std::string host;
    std::string label; ///< shown in every report, as for the simulated samples
    std::optional<RecordedProfile> profile;
    Job job;
    Environment environment;
    Fact<System> system;
    Fact<Devices> devices;
    Fact<Nvml> nvml;
    Fact<Cuda> cuda;
    Fact<Verbs> verbs;
    Fact<Software> software;
    Fact<ConfigFiles> config_files;
    Fact<Lookups> lookups;
    Fact<Logs> logs;
    Fact<Strings> daemons;        ///< of NVIDIA's, those that this process can see; looked for only where one matters
    std::optional<Trials> trials; ///< with --live
    std::vector<ProbeFailure> probe_failures;
    bool advised = false; ///< these are not the facts as found, but as advice would make them; never stored
};

} // namespace preflight
