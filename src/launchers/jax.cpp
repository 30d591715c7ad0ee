#include "job/launcher.h"
#include "job/launcher_traits.h"

namespace preflight::launcher_jax {

constexpr FrameworkTraits framework{.name = "JAX", .uses_torch = false};

void inspect(Launch& launch, const PythonProgram& program) {
    const std::string source = "\n" + program.source;
    const bool imports_it = has_text(source, "\nimport jax") || has_text(source, "\nfrom jax");
    if (!imports_it || has_text(source, "init_process_group")) return;
    launch.reading.framework = framework.name;
    // With no arguments it asks Slurm or Open MPI, and takes the GPU of its local rank.
    launch.reading.one_gpu_for_each_task =
        has_text(source, "jax.distributed.initialize()") && launch.variable("JAX_LOCAL_DEVICE_IDS") == nullptr;
}

const TraitsEntry traits(framework);
const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_jax
