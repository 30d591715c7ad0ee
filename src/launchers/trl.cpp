#include "launchers/front_ends.h"

namespace preflight::launcher_trl {

/// accelerate's options stand among the trainer's own.
Strings accelerate_options(Launch& launch, const LauncherOptions& given) {
    Strings options;
    const std::string config = given.text("accelerate-config");
    if (has_text(config, ".") || has_text(config, "/") || !is_known(config)) {
        options.push_back("--config-file=" + config);
    } else if (!config.empty()) { // one of the files in the package
        options = {"--num-machines=1", sformat("--num-processes={}", unknown_part)};
    }
    for (const std::string& name : words("config-file num-processes num-machines machine-rank main-process-ip "
                                         "main-process-port rdzv-backend gpu-ids multi-gpu use-fsdp use-deepspeed")) {
        if (!given.has(name)) continue;
        options.push_back(sformat("--{}={}", name, given.text(name)));
        if (contains(launch.guessed_words, given.text(name))) launch.doubts.shape = true;
    }
    return options;
}

void read(Launch& launch) {
    const std::string verb = launch.take();
    const Strings arguments = launch.take_rest();
    if (verb == "vllm-serve") return follow_module(launch, "trl.scripts.vllm_serve", arguments);
    if (!is_one_of(verb, {"sft", "dpo", "grpo", "kto", "reward", "rloo"})) return launch.weigh(Weight::tool);
    PackageConfig config;
    if (const LauncherOptions typed = options_among(arguments); typed.has("config"))
        config = read_package_config(launch, typed.text("config"), "env");
    for (const auto& [name, value] : config.variables) launch.set(name, value.text, value.place);
    append(config.options, arguments);
    const Strings options = accelerate_options(launch, options_among(config.options));
    hand_over(launch, "accelerate-launch", options, "trl.scripts." + verb, arguments);
}

const LauncherEntry entry({.names = "trl", .read = read});

} // namespace preflight::launcher_trl
