// Following the command that srun or mpirun repeats, as several of its tasks will run it.
#pragma once

#include <functional>

#include "job/launch.h"

namespace preflight {

struct Task {
    std::size_t number = 0;
    std::string host;
    Environment variables; ///< that differ from task to task
};

/// The tasks whose agreement stands for that of all: the first, and the first and the last of the last node.
/// `counts` has the tasks of each node, and `task_at` is given a node, a place on it, and the task's number.
std::vector<Task> telling_tasks(const std::vector<int>& counts,
                                const std::function<Task(std::size_t node, int local, int number)>& task_at);

/// `launch` becomes that of the first task, with unknown values where the others differ. With no tasks, or if they
/// take different ways, the command is followed once, as it stands.
void follow_tasks(Launch& launch, const std::vector<Task>& tasks, int count);

Participant participant_of(const Launch& launch);

} // namespace preflight
