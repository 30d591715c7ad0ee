#pragma once

#include "facts/drivers.h"
#include "facts/job.h"
#include "facts/node.h"
#include "facts/probe_set.h"
#include "facts/software.h"
#include "facts/trials.h"

namespace preflight {

/// A probe that never delivered.
struct ProbeFailure {
    Probe probe = Probe::system;
    std::string step;       ///< the call or file that it was at
    bool in_driver = false; ///< the step was in a vendor's library, not in our own code
    bool hung = false;      ///< otherwise it crashed
    std::string detail;     ///< the deadline, or the signal
};

/// A file that the user gave, or a part of one, which was passed over.
struct UnreadInput {
    std::string path;
    std::string reason;
};

/// The profile that was asked for when a snapshot was taken.
struct RecordedProfile {
    std::string name;
    std::string text; ///< of a user's file, which the machine that reads the snapshot will not have
};

/// A job that is judged from its files, before it is queued.
struct Foresight {
    enum class Node { none, profile, snapshot };

    Node node = Node::none; ///< where the node's facts came from
    std::string name;       ///< of the job, for people
    std::string place;      ///< where it starts in its file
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
    Fact<Strings> daemons;        ///< NVIDIA's that this process can see; listed only where one matters
    std::optional<Trials> trials; ///< with --live
    std::vector<ProbeFailure> probe_failures;
    Fact<std::uint64_t> taken_at; ///< seconds since 1970; only `snapshot` reads the clock, and no check reads this
    std::vector<UnreadInput> unread_inputs; ///< of this run; never stored
    std::optional<Foresight> foresight;     ///< under `lint`; never stored
    bool advised = false;   ///< these are not the facts as found, but as advice would make them; never stored
    bool in_prolog = false; ///< they are judged for the node, with no job; never stored
};

/// Calls `visit` with each probe and the member of Facts that it fills.
template <class Visit>
void each_probed_part(Visit visit) {
    visit(Probe::nvml, &Facts::nvml);
    visit(Probe::cuda, &Facts::cuda);
    visit(Probe::verbs, &Facts::verbs);
    visit(Probe::devices, &Facts::devices);
    visit(Probe::logs, &Facts::logs);
    visit(Probe::software, &Facts::software);
    visit(Probe::system, &Facts::system);
    visit(Probe::config_files, &Facts::config_files);
    visit(Probe::lookups, &Facts::lookups);
    visit(Probe::daemons, &Facts::daemons);
}

/// Makes the parts that these probes fill unknown.
inline void forget(Facts& facts, ProbeSet probes, const std::string& reason) {
    each_probed_part([&](Probe probe, auto part) {
        if (probes.has(probe)) facts.*part = Unknown{reason};
    });
}

} // namespace preflight
