#include "launchers/front_ends.h"
#include "launchers/installed.h"

namespace preflight::launcher_trl {

/// --accelerate_config names a file, or one of those in the package.
Strings config_options(const Launch& launch, const std::string& config) {
    if (config.empty()) return {};
    if (has_text(config, ".") || has_text(config, "/") || !is_known(config) || launch.has_file(config))
        return {"--config-file=" + config};
    if (const std::optional<Installed> trl = installed(launch, "trl"))
        return {sformat("--config-file={}/trl/accelerate_configs/{}.yaml", trl->folder, config)};
    return {"--num-machines=1", sformat("--num-processes={}", unknown_part)};
}

/// The launcher's options stand among the trainer's own.
void start_trainer(Launch& launch, const LauncherOptions& given, const std::string& module, const Strings& arguments) {
    Strings options = config_options(launch, given.text("accelerate-config"));
    append(options, options_named(launch, given, accelerate_shape_options));
    const Strings for_torchrun = options_named(launch, given, torchrun_grammar.kept);
    const auto is_common = [](const std::string& option) { return option.starts_with("--rdzv-backend"); };
    if (all(for_torchrun, is_common) || !all(options, is_common))
        return hand_over(launch, "accelerate-launch", options, module, arguments);
    if (is_at_least(launch, "trl", {1, 18}) == false)
        launch.object({.text = "This release of TRL starts accelerate, which will refuse torchrun's options.",
                       .fix = "give --num_processes and accelerate's other options, or use TRL 1.20 or later"});
    options = {"--nproc-per-node=gpu"};
    append(options, for_torchrun);
    hand_over(launch, "torchrun", options, module, arguments);
}

void read(Launch& launch) {
    const std::string verb = launch.take();
    const Strings arguments = launch.take_rest();
    if (verb == "vllm-serve") return follow_module(launch, "trl.scripts.vllm_serve", arguments);
    if (!is_one_of(verb, {"sft", "dpo", "grpo", "kto", "reward", "rloo", "distillation"}))
        return launch.weigh(Weight::tool);
    PackageConfig config;
    if (const LauncherOptions typed = options_among(arguments); typed.has("config"))
        config = read_package_config(launch, typed.text("config"), "env");
    for (const auto& [name, value] : config.variables) launch.set(name, value.text, value.place);
    append(config.options, arguments);
    start_trainer(launch, options_among(config.options), "trl.scripts." + verb, arguments);
}

const LauncherEntry entry({.names = "trl", .read = read});

} // namespace preflight::launcher_trl
