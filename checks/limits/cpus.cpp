#include "engine/check.h"
#include "job/launcher_traits.h"
#include "platform.h"

namespace preflight::limits_cpus {

Outcome run(const Input& in) {
    const Shape& shape = in.plan.shape;
    const bool started_elsewhere = stage_that(in.facts.job, &LauncherTraits::starts_tasks) != nullptr;
    if (!shape.local_ranks || shape.local_rank || started_elsewhere)
        return not_applicable("it is not known how many ranks share these CPUs");
    const std::uint64_t quota = in.assume(in.facts.system->limits.cgroup_millicores, unlimited);
    const std::uint64_t millicores = std::min(quota, 1000 * static_cast<std::uint64_t>(in.facts.system->cpus->allowed));
    const int ranks = std::min<int>(shape.local_ranks->value, static_cast<int>(in.plan.gpus->visible.size()));
    if (millicores >= 1000 * static_cast<std::uint64_t>(ranks)) return passed();
    return Finding{
        .severity = Severity::warn,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::cpus)},
        .message = sformat("The {} gives {} ranks only {:g} CPUs. They will wait for each other in every collective.",
                           millicores == quota ? "cgroup's quota" : "CPU affinity", ranks,
                           static_cast<double>(millicores) / 1000),
        .fix = worded_for_platform(in, {"raise resources.limits.cpu", "raise --cpus or widen --cpuset-cpus",
                                        "ask for more with --cpus-per-task", "widen the job's CPU affinity"})};
}

const Registration registration({
    .id = "limits.cpus",
    .summary = "The ranks have fewer CPUs than there are of them",
    .explanation = "Each rank spins while it waits for its GPU or the network, so ranks that share a CPU slow every "
                   "collective. Both the affinity and a cgroup's quota count.",
    .needs = need::system + need::gpus,
    .run = run,
});

} // namespace preflight::limits_cpus
