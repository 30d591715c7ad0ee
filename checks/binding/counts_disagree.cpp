#include "engine/check.h"
#include "job/reading.h"

namespace preflight::binding_counts_disagree {

std::optional<std::int64_t> number(const Input& in, const char* name) {
    return parse_integer(in.plan.settings.text(name));
}

Strings impossible_numbers(const Input& in) {
    const Shape& shape = in.plan.shape;
    Strings found;
    if (shape.node_rank && shape.nodes && shape.node_rank->value >= shape.nodes->value &&
        shape.node_rank->origin.kind != Origin::Kind::scheduler)
        found.push_back(sformat("{} lies outside {}", shape.node_rank->origin.text, shape.nodes->origin.text));
    if (!in.facts.job.launch.empty()) return found; // the launcher will set these anew
    for (const auto& [part, whole] : {std::pair{"RANK", "WORLD_SIZE"}, std::pair{"LOCAL_RANK", "LOCAL_WORLD_SIZE"}})
        if (number(in, part) && number(in, whole) && *number(in, part) >= *number(in, whole))
            found.push_back(sformat("{} lies outside {}", in.setting(part)->text(), in.setting(whole)->text()));
    if (number(in, "WORLD_SIZE") && number(in, "LOCAL_WORLD_SIZE") > number(in, "WORLD_SIZE"))
        found.push_back(
            sformat("{} exceeds {}", in.setting("LOCAL_WORLD_SIZE")->text(), in.setting("WORLD_SIZE")->text()));
    return found;
}

Strings disagreements_with_slurm(const Input& in) {
    const std::optional<Count>& nodes = in.plan.shape.nodes;
    const auto allocated =
        number(in, "SLURM_JOB_NUM_NODES") ? number(in, "SLURM_JOB_NUM_NODES") : number(in, "SLURM_NNODES");
    if (!allocated || !nodes) return {};
    Strings found;
    if (nodes->value > *allocated && !nodes->is_range)
        found.push_back(sformat("Slurm gave {2}, so unless other jobs bring more, {0} will wait for {1} nodes",
                                nodes->origin.text, nodes->value, counted(*allocated, "node")));
    if (nodes->origin.kind == Origin::Kind::launcher_default && number(in, "SLURM_STEP_NUM_NODES") > 1)
        found.push_back(sformat("torchrun has no --nnodes, so each of srun's {} nodes will train alone", *allocated));
    const auto tasks = number(in, "SLURM_NTASKS");
    const auto each = number(in, "SLURM_NTASKS_PER_NODE");
    if (in.facts.job.launch.empty() && tasks && each && *each > 0 && *tasks / *each < std::max(1, nodes->value - 1))
        found.push_back(sformat("--ntasks={} cannot fill --ntasks-per-node={} on {}, so GPUs will sit idle", *tasks,
                                *each, counted(nodes->value, "node")));
    return found;
}

Outcome run(const Input& in) {
    if (auto found = objections_of_kind(in, Objection::Kind::world); !found.empty()) return found;
    Strings found = impossible_numbers(in);
    const bool fatal = !found.empty();
    append(found, disagreements_with_slurm(in));
    if (found.empty()) return passed();
    return Finding{.severity = fatal ? Severity::fail : Severity::warn,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::job_shape)},
                   .message = sformat("The job's counts disagree: {}.{}", found.front(),
                                      fatal ? " The ranks will hang or fail as they meet." : ""),
                   .evidence = {found.begin() + 1, found.end()},
                   .fix =
                       "take every count from one place, such as the scheduler's variables; ranks are numbered from 0"};
}

const Registration registration({
    .id = "binding.counts-disagree",
    .summary = "The launcher's counts contradict each other",
    .explanation = "A rank or node whose number lies outside the job, a launcher that waits for more nodes than "
                   "Slurm gave, and a total of tasks that cannot fill the tasks asked for on each node.",
    .scope = Scope::pod,
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_counts_disagree
