// docker, and the engines that copy its command line.
#include <re2/re2.h>

#include "job/docker.h"
#include "launchers/runtimes.h"

namespace preflight::launcher_docker {

constexpr Grammar engine_grammar{.valued = "H c l host context config log-level root runroot url connection namespace"};
constexpr Grammar grammar{
    .switches = "d i t P q detach interactive tty rm rmi privileged init read-only read-only-tmpfs publish-all quiet "
                "no-healthcheck oom-kill-disable sig-proxy replace disable-content-trust use-api-socket env-host "
                "http-proxy no-hosts no-hostname rootfs tls-verify passwd unsetenv-all "
                "gpu mpi cuda-mpi nccl nccl-cu11 nccl-cu12 openmpi-pmi2 openmpi-pmix scratch cfs home cvmfs jupyter",
    .aliases = "net=network e=env v=volume w=workdir",
    .joins_letters = true};

/// docker parts the value at its commas, and takes the second device for a count.
void refuse_bare_device_list(Launch& launch, const std::string& gpus) {
    static const RE2 bare_list(R"(device=\d+(,\d+)+)");
    if (!RE2::FullMatch(gpus, bare_list)) return;
    launch.object({.text = sformat("docker will refuse --gpus {}, since a list needs quotes that reach it.", gpus),
                   .fix = sformat("write --gpus '\"{}\"'", gpus)});
}

ContainerSpec spec_of(const std::string& engine, const std::string& verb, ContainerLine line) {
    const Runtime runtime = engine.starts_with("podman") ? Runtime::podman : Runtime::docker;
    if (engine == "nvidia-docker") line.options.given.push_back({"runtime", "nvidia"});
    if (line.options.has("gpu")) line.options.given.push_back({"gpus", "all"});
    // An earlier line has made the container, or the site's modules add to it.
    return docker_spec(line.options, runtime, line.has_unread || verb == "exec" || engine == "podman-hpc");
}

void pass_variables(Launch& launch, const Process& caller, const LauncherOptions& options) {
    if (options.has("env-host")) pass_variable(launch, caller, "*");
    for (const std::string& path : options.every("env-file")) pass_variables_in_file(launch, caller, path, false);
    for (const std::string& item : options.every("env")) pass_variable(launch, caller, item);
}

void read(Launch& launch) {
    const std::string engine = base_name(launch.program);
    read_launcher_options(launch, engine_grammar);
    if (launch.peek() == "container") launch.take();
    const std::string verb = launch.take();
    if (verb == "compose") return read_compose(launch);
    if (verb == "start") {
        launch.weigh(Weight::own_program);
        return launch.lose("another line says what the container runs");
    }
    if (!is_one_of(verb, {"run", "exec", "shared-run"})) return launch.weigh(Weight::tool);
    ContainerLine line = read_container_line(launch, grammar);
    const LauncherOptions& options = line.options;
    ContainerSpec spec = spec_of(engine, verb, line);
    if (has_text(options.text("gpus"), ",") && options.text("gpus").starts_with("device=")) {
        if (engine == "docker") refuse_bare_device_list(launch, options.text("gpus"));
        spec.gpus = {.given = Given::unknown};
    }

    const Process caller = launch;
    const std::vector<Mount> mounts = mounts_in(launch, docker_binds(options));
    launch.clear_variables();
    enter_container(launch, spec, mounts);
    launch.folder = options.text("workdir", unknown_part);
    pass_variables(launch, caller, options);
    if (line.has_unread) launch.pass_over("computed options of the container", Reach::software);

    const Strings entrypoint = options.has("entrypoint") ? words(options.text("entrypoint"), "[]\", ")
                                                         : entrypoint_of(verb == "exec" ? "" : line.image);
    launch.words.insert(launch.words.begin() + static_cast<std::ptrdiff_t>(launch.next), entrypoint.begin(),
                        entrypoint.end());
    follow_in_container(launch);
}

const LauncherEntry entry({.names = "docker podman nerdctl nvidia-docker podman-hpc", .read = read});

} // namespace preflight::launcher_docker
