// For the checks of what COMMAND says.
#pragma once

#include "engine/blind_spots.h"
#include "job/launcher_traits.h"
#include "preconditions.h"

namespace preflight {

inline Precondition has_command() {
    return unless([](const Input& in) { return !in.facts.job.reading->has_command; }, "there is no COMMAND");
}

/// The innermost launcher, if it is one that each node runs once to start its own ranks.
inline const LaunchStage* node_launcher(const Input& in) {
    const Job& job = in.facts.job;
    if (job.launch.empty() || job.reading->may_start_other_nodes) return nullptr;
    const LaunchStage& stage = job.launch.back();
    return traits_of(stage).starts_tasks ? nullptr : &stage;
}

/// The srun or mpirun in COMMAND.
inline const LaunchStage* task_launcher(const Input& in) {
    return stage_that(in.facts.job, &LauncherTraits::starts_tasks);
}

inline std::vector<Finding> objections_of_kind(const Input& in, Objection::Kind kind) {
    const std::map<Objection::Harm, Severity> severities = {{Objection::Harm::none, Severity::info},
                                                            {Objection::Harm::possible, Severity::warn},
                                                            {Objection::Harm::fatal, Severity::fail}};
    const Reading& reading = reading_of(in.facts.job);
    std::vector<Finding> findings;
    for (const Objection& objection : reading.objections) {
        if (objection.kind != kind) continue;
        Finding finding{.severity = severities.at(objection.harm),
                        .owner = Owner::job,
                        .subjects = {{Subject::Kind::input, objection.place}},
                        .message = objection.text,
                        .fix = objection.fix};
        if (!has_text(objection.text, objection.place) && has_text(objection.place, ":"))
            finding.evidence = {"at " + objection.place};
        const bool ended_reading =
            reading.lost && kind == Objection::Kind::file && objection.ends_reading.value_or(true);
        if (objection.harm == Objection::Harm::fatal || ended_reading)
            finding.affects = {Subject::of(Aspect::job_shape), Subject::of(Aspect::rendezvous)};
        // A file that is missing is mended where it is named.
        if (ended_reading && has_text(objection.fix, reading.lost->place)) finding.place = reading.lost->place;
        findings.push_back(finding);
    }
    return findings;
}

} // namespace preflight
