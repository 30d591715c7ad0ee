// The runtimes of single sites. The site's configuration gives them the host's devices, network and folders.
#include "launchers/runtimes.h"

namespace preflight::launcher_shifter {

void follow_inside(Launch& launch, const LauncherOptions& options) {
    const Process caller = launch;
    Strings binds = options.every("volume");
    binds.push_back(launch.folder);
    const std::vector<Mount> mounts = mounts_in(launch, binds);
    if (options.has("clearenv")) launch.clear_variables();
    enter_container(launch, {}, mounts);
    launch.folder = options.text("workdir", launch.folder);
    for (const std::string& item : options.every("env")) pass_variable(launch, caller, item);
    follow_in_container(launch);
}

void read_shifter(Launch& launch) {
    constexpr Grammar grammar{.valued = "i m image volume workdir env env-file module",
                              .aliases = "V=volume w=workdir e=env E=clearenv"};
    follow_inside(launch, read_launcher_options(launch, grammar));
}

void read_sarus(Launch& launch) {
    constexpr Grammar grammar{.valued = "env workdir mount device entrypoint name pid annotation",
                              .aliases = "e=env w=workdir"};
    if (launch.take() != "run") return launch.weigh(Weight::tool);
    follow_inside(launch, read_container_line(launch, grammar).options);
}

/// Charliecloud's options may stand on both sides of the image.
void read_ch_run(Launch& launch) {
    constexpr Grammar grammar{.valued = "volume workdir g u m gid uid mount",
                              .aliases = "b=volume bind=volume c=workdir cd=workdir",
                              .operands = 1};
    follow_inside(launch, read_launcher_options(launch, grammar));
}

const LauncherEntry shifter_entry({.names = "shifter", .read = read_shifter});
const LauncherEntry sarus_entry({.names = "sarus", .read = read_sarus});
const LauncherEntry ch_run_entry({.names = "ch-run", .read = read_ch_run});

} // namespace preflight::launcher_shifter
