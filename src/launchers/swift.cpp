#include "launchers/front_ends.h"

namespace preflight::launcher_swift {

/// A file may stand first, in the place of its options. Its variables lose to the environment.
Strings arguments_of(Launch& launch) {
    if (!is_one_of(split(launch.peek(), ".").back(), {"yaml", "yml", "json"})) return launch.take_rest();
    PackageConfig config = read_package_config(launch, launch.take(), "ENV");
    for (const auto& [name, value] : config.variables)
        if (launch.variable(name) == nullptr) launch.set(name, value.text, value.place);
    append(config.options, launch.take_rest());
    return config.options;
}

void read(Launch& launch) {
    const std::string verb = launch.take();
    const bool trains = is_one_of(verb, {"pt", "sft", "rlhf"});
    if (!trains && !is_one_of(verb, {"infer", "export", "deploy", "rollout", "sample", "eval", "app"}))
        return launch.weigh(Weight::tool);
    const std::string module = "swift.cli." + verb;
    const Strings arguments = arguments_of(launch);
    const bool has_counts = launch.variable("NPROC_PER_NODE") != nullptr || launch.variable("NNODES") != nullptr;
    if (has_counts && (trains || verb == "infer" || base_name(launch.program) == "megatron"))
        return hand_over(launch, "torchrun", torchrun_options_from_variables(launch), module, arguments);
    const bool may_have_other_ranks = !launch.stages.empty() || launch.variable("WORLD_SIZE") != nullptr ||
                                      launch.doubts.limits || options_among(arguments).has("use-ray");
    if (trains && !may_have_other_ranks)
        launch.add_stage(
            {.launcher = Launcher::framework,
             .placement = Placement{.nodes = 1, .local_ranks = 1, .source = "ms-swift without NPROC_PER_NODE"}});
    if (trains) launch.weigh(Weight::ranks);
    follow_module(launch, module, arguments);
}

const LauncherEntry entry({.names = "swift megatron swift.cli.main", .read = read});

} // namespace preflight::launcher_swift
