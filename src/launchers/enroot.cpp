// enroot, by itself or behind Slurm's pyxis. It keeps the host's network, devices, limits and /dev/shm.
#include "launchers/runtimes.h"

namespace preflight {

void enter_slurm_container(Launch& launch, const LauncherOptions& options, const std::string& batch_script) {
    const auto setting = [&](const std::string& name) {
        return options.text("container-" + name, launch.text_of("PYXIS_CONTAINER_" + upper(name)));
    };
    const bool is_pyxis = !setting("image").empty() || !setting("name").empty();
    if (!is_pyxis && !options.has("container") && !options.has("environment")) return;

    ContainerSpec spec{.runtime = is_pyxis ? Runtime::enroot : Runtime::other};
    if (has_text(setting("unshare"), "net")) spec.network = NetworkKind::other;
    if (has_text(setting("unshare"), "ipc")) spec.shm.given = Given::unknown;
    Strings binds = words(join(options.every("container-mounts"), ",") + "," + setting("mounts"), ",");
    if (options.has("container-mount-home")) binds.push_back(launch.text_of("HOME"));
    if (!batch_script.empty()) binds.push_back(batch_script);
    const std::string folder = setting("workdir");
    const Strings beat_the_image = words(setting("env"), ",");

    const Process caller = launch;
    enter_container(launch, spec, mounts_in(launch, binds));
    launch.folder = folder.empty() ? unknown_part : folder;
    for (const std::string& name : beat_the_image) pass_variable(launch, caller, name);
}

namespace launcher_enroot {

constexpr Grammar grammar{.valued = "conf env mount rc", .aliases = "c=conf e=env m=mount"};

void read(Launch& launch) {
    if (!is_one_of(launch.take(), {"start", "exec"})) return launch.weigh(Weight::tool);
    const LauncherOptions options = read_container_line(launch, grammar).options;
    const Process caller = launch;
    const std::vector<Mount> mounts = mounts_in(launch, options.every("mount"));
    launch.clear_variables();
    enter_container(launch, {.runtime = Runtime::enroot}, mounts);
    launch.folder = unknown_part;
    for (const std::string& item : options.every("env")) pass_variable(launch, caller, item);
    follow_in_container(launch);
}

const LauncherEntry entry({.names = "enroot", .read = read});

} // namespace launcher_enroot
} // namespace preflight
