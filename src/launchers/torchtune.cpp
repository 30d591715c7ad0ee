#include "launchers/front_ends.h"
#include "launchers/installed.h"

namespace preflight::launcher_torchtune {

/// Any option before the recipe sends it to torchrun.
void read(Launch& launch) {
    if (launch.take() != "run") return launch.weigh(Weight::tool);
    const Strings line = launch.take_rest();
    if (line.empty() || !line.front().starts_with('-')) return follow_module(launch, "torchtune", line);
    const LauncherOptions given = options_among(line, torchrun_grammar);
    launch.words = {"--module"};
    // From 0.5, and also with several nodes and a --master-addr.
    if (given.text("rdzv-endpoint", launch.text_of("PET_RDZV_ENDPOINT")).empty()) {
        const Truth stands_alone = is_at_least(launch, "torchtune", {0, 5});
        if (stands_alone != false) launch.words.emplace_back("--standalone");
        if (!stands_alone && given.count("nnodes", 1) != 1) launch.doubts.shape = true;
    }
    append(launch.words, line);
    launch.next = 0;
    LauncherEntry::named("torchrun")->read(launch);
}

const LauncherEntry entry({.names = "tune", .read = read});

} // namespace preflight::launcher_torchtune
