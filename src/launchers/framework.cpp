// A server or a trainer that starts its own ranks.
#include "job/launcher_traits.h"

namespace preflight::launcher_framework {

std::optional<Rendezvous> meets(const LaunchStage& stage, const Facts&, const Environment& environment,
                                const Shape& shape) {
    if (!stage.options.contains("master-addr")) return meeting_by_variables(environment);
    return meeting_by_options(stage, "master-addr", "master-port", shape);
}

const TraitsEntry traits(LauncherTraits{.launcher = Launcher::framework, .fits_sizes = true, .meets = meets});

} // namespace preflight::launcher_framework
