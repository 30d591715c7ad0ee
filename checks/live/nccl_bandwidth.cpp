#include "engine/check.h"
#include "site/profiles.h"

namespace preflight::live_nccl_bandwidth {

Outcome run(const Input& in) {
    const AllReduceTrial& trial = *in.facts.trials->all_reduce;
    if (trial.nanoseconds == 0) throw Unknown{"the all-reduce did not finish"};
    if (trial.gpus == 1) return not_applicable("one GPU sends nothing");
    const std::string measured =
        sformat("An all-reduce of {} over {} ran at algbw {:.1f} GB/s and busbw {:.1f} GB/s", size_text(trial.bytes),
                counted(trial.gpus, "GPU"), trial.bandwidth().algorithm, trial.bandwidth().bus);
    const std::int64_t floor = bandwidth_floor(in.plan, in.profile, trial.gpus);
    if (trial.bandwidth().bus >= static_cast<double>(floor))
        return Finding{.severity = Severity::info,
                       .owner = Owner::node,
                       .subjects = {Subject::of(Aspect::bandwidth)},
                       .message = measured + ".",
                       .fix = "none is needed",
                       .background = true};
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::bandwidth)},
                   .message = sformat("{} at best in two attempts, below the profile's floor of {}.", measured, floor),
                   .fix = "compare the NVLinks, the clocks and the NCCL variables with a good node"};
}

const Registration registration({
    .id = "live.nccl-bandwidth",
    .summary = "How fast a real all-reduce is, against the profile's floor",
    .explanation = "algbw is bytes over time, and busbw is that times 2(n-1)/n, as in nccl-tests. A result below the "
                   "floor is measured once more before it is a warning. The floor applies to all of the node's "
                   "GPUs, with NVLS where the hardware has it.",
    .needs = need::variables + need::gpus,
    .may_read = need::system,
    .caused_by = {"env.slow-switch", "topology.nvlink-down", "gpu.slowed-down"},
    .trial = TrialKind::all_reduce,
    .second_family = "nccl",
    .run = run,
});

} // namespace preflight::live_nccl_bandwidth
