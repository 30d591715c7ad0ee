#include "job/environment.h"

#include "base/lists.h"
#include "job/fallback.h"
#include "job/launcher_traits.h"
#include "nccl/variables.h"

namespace preflight {

Environment environment_after(const Job& job, Environment environment) {
    if (job.command_clears_environment) environment.clear();
    for (const std::string& name : job.command_unsets) environment.erase(name);
    for (const auto& [name, value] : job.command_variables) environment[name] = value;
    return environment;
}

Job with_command_of(Job job, const Job& command) {
    job.launch = command.launch;
    job.command_variables = command.command_variables;
    std::erase_if(job.command_variables, [](const auto& variable) { return !is_recorded_variable(variable.first); });
    job.command_unsets = filtered(command.command_unsets, is_recorded_variable);
    job.command_clears_environment = command.command_clears_environment;
    job.forwarded_variables = filtered(command.forwarded_variables, is_recorded_variable);
    job.reading = command.reading;
    job.read_again = command.read_again;
    return job;
}

bool starts_remote_ranks(const Job& job, const Shape& shape) {
    if (shape.one_node()) return false;
    return any(job.launch, [&](const LaunchStage& stage) {
        const auto starts_some = traits_of(stage).starts_remote_ranks;
        return starts_some != nullptr && starts_some(stage, shape);
    });
}

bool reaches_remote_ranks(const Facts& facts, const std::string& name) {
    return all(facts.job.launch, [&](const LaunchStage& stage) {
        const auto forwards = traits_of(stage).forwards;
        return forwards == nullptr || forwards(stage, facts, name);
    });
}

void add_choices_by_hardware(Facts& facts) {
    fall_back_if_short_of_gpus(facts);
    for (const LaunchStage& stage : facts.job.launch)
        if (const auto adapt = traits_of(stage).adapt_to_node) adapt(facts);
}

bool is_login_node(const Facts& facts) {
    // A batch script has a SLURM_PROCID, and runs on one of the job's nodes.
    if (!reading_of(facts.job).submits || facts.environment.contains("SLURM_PROCID")) return false;
    return facts.devices.known() && facts.devices->gpus.empty() && (!facts.nvml.known() || facts.nvml->gpus.empty()) &&
           (!facts.cuda.known() || facts.cuda->devices.empty());
}

} // namespace preflight
