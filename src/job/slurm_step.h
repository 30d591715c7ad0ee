// Where srun puts its tasks, and what it gives each.
#pragma once

#include "job/launcher.h"
#include "job/tasks.h"

namespace preflight {

struct SlurmStep {
    std::vector<int> counts; ///< the tasks of each node; none if that is not known
    std::vector<Task> tasks;
    bool hides_gpus = false; ///< each task is shown its own, in a way that is not modelled
};

/// Sets the variables that all tasks share, and objects to what Slurm will refuse.
SlurmStep start_step(Launch& launch, const LauncherOptions& options);

} // namespace preflight
