#include "launchers/front_ends.h"

namespace preflight::launcher_axolotl {

/// Every option that it does not know goes to the launcher, and so does all that follows two dashes.
void read(Launch& launch) {
    const std::string verb = launch.take();
    if (verb == "vllm-serve") return follow_module(launch, "axolotl.cli.vllm_serve", launch.take_rest());
    if (!is_one_of(verb, {"train", "evaluate"})) return launch.weigh(Weight::tool);
    const std::string module = "axolotl.cli." + verb;
    Strings arguments;
    while (!launch.done() && launch.peek() != "--") arguments.push_back(launch.take());
    launch.take();
    const Strings passed_on = launch.take_rest();
    const LauncherOptions own = options_among(arguments);
    const std::string launcher = own.has("no-accelerate") ? "python" : own.text("launcher", "accelerate");
    if (own.has("cloud") || !is_known(launcher)) {
        launch.weigh(Weight::hidden);
        return launch.lose(own.has("cloud") ? "axolotl sends the job to another service"
                                            : "axolotl's launcher is computed");
    }
    if (own.has("use-ray") || !is_one_of(launcher, {"accelerate", "torchrun"}))
        return follow_module(launch, module, arguments);
    const bool is_torchrun = launcher == "torchrun";
    Strings options = options_named(launch, own, is_torchrun ? torchrun_grammar.kept : accelerate_shape_options);
    append(options, passed_on);
    const auto spells = [&](const char* option) {
        return any(launch.words, [&](const std::string& word) { return has_text(word, option); });
    };
    if (is_torchrun && verb == "train" && spells("--rdzv_endpoint") && !spells("--rdzv_backend"))
        options.emplace_back("--rdzv-backend=c10d");
    hand_over(launch, is_torchrun ? "torchrun" : "accelerate-launch", options, module, arguments);
}

const LauncherEntry entry({.names = "axolotl axolotl.cli.main", .read = read});

} // namespace preflight::launcher_axolotl
