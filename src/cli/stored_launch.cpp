#include "cli/stored_launch.h"

#include "base/lists.h"
#include "job/environment.h"
#include "job/shape.h"
#include "nccl/variables.h"
#include "os/process.h"
#include "probe/job_files.h"

namespace preflight {
namespace {

/// A snapshot has the libraries of one program.
bool chooses_other_python(const LaunchLine& line, const Facts& facts) {
    if (!facts.software.known() || container_of(line.job) != nullptr) return false;
    const std::string stored = parent_path(facts.software->program.path);
    if (has_text(line.program, "/bin/")) return parent_path(line.program) != stored;
    const std::string* path = lookup(line.job.command_variables, "PATH");
    return path != nullptr && *path != variable_text(facts.environment, "PATH") && split(*path, ":").front() != stored;
}

void change_stored_limits(Facts& facts, const std::vector<LimitChange>& changes) {
    for (const LimitChange& change : changes) {
        if (!facts.system.known() || !facts.system->limits.resources.contains(change.resource)) continue;
        Limit& limit = facts.system->limits.resources.at(change.resource);
        if (change.soft > limit.hard) continue;
        limit.soft = change.soft.value_or(limit.hard);
        if (change.also_hard) limit.hard = limit.soft;
    }
}

} // namespace

void give_launch(Facts& facts, const LaunchLine& line) {
    facts.job = with_launch(facts.job, line);
    change_stored_limits(facts, line.limits);
    if (!chooses_other_python(line, facts)) return;
    facts.job.reading->doubts.python = true;
    facts.job.reading->not_run.push_back({the_command, "a Python that is not the snapshot's"});
}

void try_command_on(Facts& facts, const Strings& command, TimeBudget& budget) {
    const NodeSize size = size_of_node(facts);
    std::erase_if(facts.environment,
                  [](const auto& variable) { return variable_named(variable.first).reader == Reader::launcher; });
    // NCCL's variables are the node's. Those that only a script reads, and HOME, are the caller's.
    Environment environment = process_environment();
    std::erase_if(environment, [](const auto& variable) {
        return (is_recorded_variable(variable.first) && variable.first != "HOME") ||
               variable.first.starts_with("SLURM_");
    });
    environment.insert(facts.environment.begin(), facts.environment.end());
    const LaunchLine line = budget.spend([&](Seconds time) {
        return JobReader({command, environment, facts.host, true, size}, time).finish();
    });
    facts.job.nnodes = facts.job.nproc_per_node = facts.job.node_rank = std::nullopt;
    give_launch(facts, line);
    add_choices_by_hardware(facts);
}

} // namespace preflight
