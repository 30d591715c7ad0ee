#include "engine/check.h"
#include "platform.h"

namespace preflight::limits_processes {

Outcome run(const Input& in) {
    if (in.plan.shape.one_node()) return not_applicable("the job has one node");
    const Limits& limits = in.facts.system->limits;
    const Limit own = limits.of("nproc");
    const std::uint64_t cap = limits.cgroup_processes.value_or(unlimited);
    const auto needed = static_cast<std::uint64_t>(in.plan.local_ranks() * *in.profile.processes_per_rank);
    if (std::min(own.soft, cap) >= needed) return passed_if_known(limits.cgroup_processes);
    const bool by_cgroup = cap < needed;
    return Finding{
        in.if_networked(Severity::warn),
        Owner::job,
        sformat("{} allows {} processes and threads, and {} should have {}. The job may stop with \"Resource "
                "temporarily unavailable\".",
                by_cgroup ? "The cgroup's pids.max" : "ulimit -u", by_cgroup ? cap : own.soft,
                counted(in.plan.local_ranks(), "rank"), needed),
        {},
        by_cgroup
            ? worded_for_platform(in, {"raise the kubelet's podPidsLimit", "start the container with --pids-limit=-1",
                                       "", "raise TasksMax of the service or slice"})
            : "raise the limit with ulimit -u",
        {{.raise = {{"nproc", own.hard}}}}};
}

const Registration registration({
    .id = "limits.processes",
    .summary = "The job may start too few processes and threads",
    .explanation = "Each rank of a job on several nodes has threads for NCCL, the network and its data loaders. The "
                   "estimate is 512 for each local rank; a profile can change it. Both ulimit -u and a cgroup's "
                   "pids.max count.",
    .run = run,
});

} // namespace preflight::limits_processes
