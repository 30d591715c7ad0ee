#include "engine/check.h"
#include "job/launcher_traits.h"

namespace preflight::topology_cpus_distant {

Outcome run(const Input& in) {
    if (stage_that(in.facts.job, &LauncherTraits::starts_tasks) != nullptr)
        return not_applicable("the launcher will bind the ranks");
    const std::vector<int>& allowed = in.facts.system->cpus->allowed_numa_nodes;
    if (allowed.empty()) return not_applicable("the machine shows no NUMA nodes");
    std::vector<JobGpu> gpus = in.plan.gpus->used;
    if (const std::optional<Count>& own = in.plan.shape.local_rank;
        own && in.plan.shape.local_ranks && own->value < std::ssize(gpus))
        gpus = {gpus[static_cast<std::size_t>(own->value)]};
    const auto distant = filtered(gpus, [&](const JobGpu& gpu) {
        return gpu.pci != nullptr && gpu.pci->numa_node >= 0 && !contains(allowed, gpu.pci->numa_node);
    });
    if (distant.empty()) return passed();
    return Finding{
        .severity = Severity::warn,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::cpus)},
        .message = sformat(
            "The job's CPU affinity has no CPU on the NUMA node of {}, so its transfers and NCCL's proxy will be "
            "slower.",
            prose_list(mapped(distant, &JobGpu::label))),
        .evidence = {"it may use NUMA node " +
                     prose_list(mapped(allowed, [](int node) { return std::to_string(node); }))},
        .fix = "give the job CPUs next to each GPU, as with srun --cpus-per-task and --gres-flags=enforce-binding, or "
               "mpirun "
               "--bind-to none"};
}

const Registration registration({
    .id = "topology.cpus-distant",
    .summary = "The job may run only on CPUs that are far from its GPUs",
    .explanation = "NCCL moves its threads next to the GPU only within the CPUs that it is allowed. A rank that is "
                   "one process is judged by its own GPU.",
    .needs = need::system + need::gpus,
    .run = run,
});

} // namespace preflight::topology_cpus_distant
