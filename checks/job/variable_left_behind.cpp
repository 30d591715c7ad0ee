#include "engine/check.h"
#include "job/reading.h"

namespace preflight::job_variable_left_behind {

bool finds_library(const Input& in, const std::string& name) {
    const NcclLibrary* nccl = in.plan.nccl();
    if (nccl != nullptr && nccl->route == (name == "LD_PRELOAD" ? Route::preload : Route::library_path)) return true;
    return name == "LD_LIBRARY_PATH" && any((*in.plan.libraries)->plugins, [&](const auto& plugin) {
               return contains(words(in.plan.settings.text(name), ":"), parent_path(plugin.second.path));
           });
}

bool matters(const Input& in, const Setting& setting) {
    const Variable variable = variable_named(setting.name);
    if (setting.is_in_file() || setting.value.empty() || contains(in.facts.job.reading->set_by_framework, setting.name))
        return false;
    if (any(in.plan.settings.overruled, [&](const Setting& line) { return line.text() == setting.text(); }))
        return false;
    if (setting.name.starts_with("LD_")) return finds_library(in, setting.name);
    if (variable.usual && setting.number == *variable.usual) return false;
    // A launcher's pod runs no rank, so what is set there can only be meant for the others.
    const bool is_launchers_pod = container_of(in.facts.job) != nullptr && in.facts.job.reading->submits;
    if (is_launchers_pod && variable.reader == Reader::nccl && !setting.name.starts_with("NCCL_DEBUG")) return true;
    return variable.is_job_wide() || variable.meets_hardware ||
           starts_with_any(setting.name, {"GLOO_SOCKET_IFNAME", "FI_PROVIDER", "TORCH_NCCL_"});
}

Outcome run(const Input& in) {
    const LaunchStage* stage =
        first(in.facts.job.launch, [](const LaunchStage& each) { return traits_of(each).how_to_forward != nullptr; });
    const bool is_over_ssh = stage != nullptr && stage_that(in.facts.job, &LauncherTraits::is_scheduler) == nullptr &&
                             !in.facts.job.reading->passes_all_variables;
    if (!is_over_ssh || !in.plan.shape.spans_nodes() || !starts_remote_ranks(in.facts.job, in.plan.shape))
        return not_applicable("COMMAND starts no other node over ssh");
    Strings names;
    for (const auto& [name, setting] : in.plan.settings.in_force)
        if (!reaches_remote_ranks(in.facts, name) && matters(in, setting)) names.push_back(name);
    if (names.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .subjects = mapped(names, Subject::variable),
                   .message = sformat("{} will not pass {} on to the other nodes.{}", traits_of(*stage).name,
                                      prose_list(names),
                                      any(names, is_job_wide) ? " Ranks that differ on such a setting can hang." : ""),
                   .evidence = mapped(names, [&](const std::string& name) { return in.setting(name)->describe(); }),
                   .fix = traits_of(*stage).how_to_forward(names)};
}

const Registration registration({
    .id = "job.variable-left-behind",
    .summary = "A variable that is set here will not reach the job's other nodes",
    .explanation =
        "Over ssh, Open MPI gives the other nodes only what -x names, while the ranks of its own node inherit "
        "everything. DeepSpeed passes on the names that start with NCCL, and what .deepspeed_env holds.",
    .needs = need::variables,
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_variable_left_behind
