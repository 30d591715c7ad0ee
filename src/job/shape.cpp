#include "job/shape.h"

#include "base/lists.h"
#include "job/launcher_traits.h"

namespace preflight {
namespace {

MaybeCount positive(MaybeCount count) { return count && count->value > 0 ? count : std::nullopt; }

MaybeCount flag(const std::optional<int>& value, const char* name) {
    if (!value) return std::nullopt;
    return Count{*value, {.kind = Origin::Kind::flag, .name = name, .text = sformat("--{} {}", name, *value)}};
}

void adopt(Shape& shape, const Claim& claim) {
    if (!shape.nodes) shape.nodes = positive(claim.nodes);
    if (!shape.node_rank) shape.node_rank = claim.node_rank;
    if (!shape.local_rank) shape.local_rank = claim.local_rank;
    shape.gpus_bound_to_task = shape.gpus_bound_to_task || claim.gpus_bound_to_task;
    shape.draws_node_ranks = shape.draws_node_ranks || claim.draws_node_ranks;
    if (shape.local_ranks || shape.rank_for_each_gpu) return;
    if (shape.nodes && claim.nodes && shape.nodes->value == claim.nodes->value)
        shape.world_size = positive(claim.ranks);
    shape.local_ranks = positive(claim.local_ranks);
    shape.rank_for_each_gpu = claim.rank_for_each_gpu;
}

/// Of the launchers that start tasks, or of those that start ranks: first their lines, then their variables.
void adopt_launchers(Shape& shape, const Job& job, const Environment& environment, bool of_tasks) {
    for (const LaunchStage& stage : job.launch) {
        const LauncherTraits& traits = traits_of(stage);
        if (traits.starts_tasks != of_tasks) continue;
        if (traits.claim != nullptr)
            adopt(shape, traits.claim(stage, environment));
        else if (stage.placement)
            adopt(shape, claim_by_placement(stage));
    }
    for (const LauncherTraits& traits : all_launcher_traits())
        if (traits.starts_tasks == of_tasks && traits.inherited_claim != nullptr)
            adopt(shape, traits.inherited_claim(job, environment));
}

} // namespace

const Reading& reading_of(const Job& job) {
    static const Reading nothing;
    return job.reading.known() ? *job.reading : nothing;
}

const ContainerSpec* container_of(const Job& job) {
    const std::optional<ContainerSpec>* spec = reading_of(job).container.if_known();
    return spec != nullptr && *spec ? &**spec : nullptr;
}

ScriptNeeds script_needs(const Job& job) { return reading_of(job).script.value_or({}); }

const LaunchStage* find_stage(const Job& job, Launcher launcher) {
    return first(job.launch, [&](const LaunchStage& stage) { return stage.launcher == launcher; });
}

std::vector<int> slurm_task_counts(const std::string& text) {
    constexpr std::int64_t most_nodes = 1'000'000;
    std::vector<int> counts;
    for (const std::string& item : words(text, ",")) {
        const Strings parts = words(item, "(x)");
        const auto tasks = parts.empty() ? std::nullopt : parse_integer(parts.front());
        const auto repeats = parts.size() > 1 ? parse_integer(parts[1]) : 1;
        if (!tasks || !repeats || *tasks < 0 || *tasks > largest_count || *repeats < 0 ||
            *repeats > most_nodes - std::ssize(counts))
            return {};
        counts.insert(counts.end(), static_cast<std::size_t>(*repeats), static_cast<int>(*tasks));
    }
    return counts;
}

Shape plan_shape(const Job& job, const Environment& environment) {
    const LaunchStage* repeater = stage_that(job, &LauncherTraits::starts_tasks);
    const auto is_marked = [&](const char* mark) { return repeater != nullptr && repeater->options.contains(mark); };
    const bool starts_ranks = job.launch.size() > (repeater != nullptr ? 1U : 0U);
    Shape tasks; // the processes that srun or mpirun starts, or started
    adopt_launchers(tasks, job, environment, true);

    Shape shape;
    adopt(shape,
          {flag(job.nnodes, "nnodes"), flag(job.node_rank, "node-rank"), flag(job.nproc_per_node, "nproc-per-node")});
    adopt_launchers(shape, job, environment, false);
    // One task on a node is most often a launcher of its own, and then says nothing about the ranks.
    const bool several_tasks = tasks.local_ranks && tasks.local_ranks->value > 1;
    Claim of_tasks{tasks.nodes, tasks.node_rank};
    if ((several_tasks || is_marked(tasks_are_ranks_mark)) && !starts_ranks)
        of_tasks = {tasks.nodes, tasks.node_rank, tasks.local_ranks, std::nullopt, tasks.world_size};
    adopt(shape, of_tasks);
    shape.task_nodes = tasks.nodes;
    shape.local_tasks = tasks.local_ranks;
    if (starts_ranks && several_tasks) shape.launchers = tasks.local_ranks;

    shape.gpus_bound_to_task = tasks.gpus_bound_to_task || is_marked(own_gpus_mark);
    if (job.launch.empty()) {
        shape.world_size = positive(count_in_variable(environment, "WORLD_SIZE"));
        // The only task of a node stands for all of its ranks.
        if (!shape.local_rank && (several_tasks || !tasks.local_ranks)) shape.local_rank = tasks.local_rank;
    }
    if (!shape.nodes) shape.nodes = divided(shape.world_size, shape.local_ranks);
    return shape;
}

} // namespace preflight
