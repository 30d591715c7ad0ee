#include "job/launcher.h"
#include "job/launcher_traits.h"

namespace preflight::launcher_lightning {

/// From LightningCLI's option, or else the only number that the source gives it.
std::optional<int> trainer_count(const PythonProgram& program, const std::string& name) {
    const std::string option = "trainer." + join(split(name, "_"), "-");
    if (program.options.has(option)) return program.options.count(option);
    const std::size_t at = program.source.find(name + "=");
    if (at == std::string::npos || at != program.source.rfind(name + "=")) return std::nullopt;
    return as_count(split(program.source.substr(at + name.size() + 1, 16), ",)\n").front());
}

void object_to_slurm(Launch& launch, const PythonProgram& program, const std::string& why) {
    launch.object({.kind = Objection::Kind::counts,
                   .harm = program.options.has("trainer.devices") ? Objection::Harm::fatal : Objection::Harm::possible,
                   .text = sformat("Lightning takes its ranks from Slurm, and {}.", why),
                   .fix = "start it with srun, with --nodes as num_nodes and --ntasks-per-node as devices"});
}

void compare_with_slurm(Launch& launch, const PythonProgram& program, bool is_in_step) {
    const auto tasks = as_count(launch.text_of("SLURM_NTASKS"));
    const auto each = as_count(launch.text_of("SLURM_NTASKS_PER_NODE"));
    const auto nodes = as_count(launch.text_of("SLURM_NNODES"));
    const auto devices = trainer_count(program, "devices");
    const auto wanted_nodes = trainer_count(program, "num_nodes");
    if (tasks > 1 && launch.variable("SLURM_NTASKS_PER_NODE") == nullptr)
        return object_to_slurm(launch, program, sformat("refuses --ntasks={} without --ntasks-per-node", *tasks));
    if (devices == 1 && !(wanted_nodes > 1)) return; // each task trains alone, and compares nothing
    if (each && devices && each != devices)
        object_to_slurm(launch, program, sformat("refuses devices={} with --ntasks-per-node={}", *devices, *each));
    else if (nodes && wanted_nodes && nodes != wanted_nodes)
        object_to_slurm(launch, program, sformat("refuses num_nodes={} with --nodes={}", *wanted_nodes, *nodes));
    else if (tasks > 1 && !is_in_step)
        object_to_slurm(launch, program, sformat("without srun it will wait for {} tasks that nothing starts", *tasks));
}

void inspect(Launch& launch, const PythonProgram& program) {
    const bool imports_it = any(Strings{"import lightning", "from lightning ", "from lightning.", "pytorch_lightning"},
                                [&](const std::string& text) { return has_text(program.source, text); });
    const bool trains = any(Strings{"Trainer(", "Fabric(", "LightningCLI("},
                            [&](const std::string& text) { return has_text(program.source, text); });
    if (!(imports_it && trains) && !program.options.has("trainer.devices")) return;
    launch.reading.framework = "Lightning";
    const bool has_own_launcher =
        launch.variable("TORCHELASTIC_RUN_ID") != nullptr ||
        any(launch.stages, [](const LaunchStage& stage) { return !traits_of(stage).is_scheduler; });
    if (has_own_launcher || has_text(program.source, "LightningEnvironment")) return;
    if (launch.variable("SLURM_NTASKS") != nullptr &&
        !is_one_of(launch.text_of("SLURM_JOB_NAME"), {"bash", "interactive"}))
        return compare_with_slurm(launch, program,
                                  !launch.stages.empty() || launch.variable("SLURM_STEP_ID") != nullptr);
    // Otherwise it starts the node's ranks itself.
    if (const auto devices = program.options.count("trainer.devices"); devices > 0 && launch.stages.empty())
        launch.add_stage({.launcher = Launcher::framework,
                          .placement = Placement{.nodes = program.options.count("trainer.num-nodes"),
                                                 .local_ranks = devices,
                                                 .source = sformat("Lightning's --trainer.devices {}", *devices)}});
}

const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_lightning
