#include "launchers/front_ends.h"
#include "launchers/torchrun_grammar.h"

namespace preflight::launcher_torchtune {

/// Any option before the recipe sends it to torchrun.
void read(Launch& launch) {
    if (launch.take() != "run") return launch.weigh(Weight::tool);
    const Strings line = launch.take_rest();
    if (line.empty() || !line.front().starts_with('-')) return follow_module(launch, "torchtune", line);
    const LauncherOptions given = options_among(line, torchrun_grammar);
    launch.words = {"--module"};
    // Also with several nodes and a --master-addr.
    if (given.text("rdzv-endpoint", launch.text_of("PET_RDZV_ENDPOINT")).empty())
        launch.words.emplace_back("--standalone");
    append(launch.words, line);
    launch.next = 0;
    LauncherEntry::named("torchrun")->read(launch);
}

const LauncherEntry entry({.names = "tune", .read = read});

} // namespace preflight::launcher_torchtune
