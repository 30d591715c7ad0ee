#include "engine/check.h"
#include "plan/speed_model.h"
#include "site/profiles.h"

namespace preflight::live_nccl_bandwidth {

Outcome run(const Input& in) {
    const AllReduceTrial& trial = *in.facts.trials->all_reduce;
    if (trial.nanoseconds == 0) throw Unknown{"the all-reduce did not finish"};
    if (trial.gpus == 1) return not_applicable("one GPU sends nothing");
    const std::string measured =
        sformat("An all-reduce of {} over {} ran at algbw {:.1f} GB/s and busbw {:.1f} GB/s", size_text(trial.bytes),
                counted(trial.gpus, "GPU"), trial.bandwidth().algorithm, trial.bandwidth().bus);
    const double expected = busbw_of(trial.bytes, trial.modelled.value_or(0), trial.gpus);
    const std::optional<double> floor = bandwidth_floor(in.plan, in.profile, trial.gpus);
    if (trial.bandwidth().bus >= floor.value_or(least_sound_share(1, trial.bytes) * expected))
        return Finding{.severity = Severity::info,
                       .owner = Owner::node,
                       .subjects = {Subject::of(Aspect::bandwidth)},
                       .message = measured + ".",
                       .fix = "none is needed",
                       .background = true};
    const std::string yardstick = floor ? sformat("below the profile's floor of {:.0f}", *floor)
                                        : sformat("where about {} is modelled", speed_text(expected));
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = {Subject::of(Aspect::bandwidth)},
                   .message = sformat("{} at best in two attempts, {}.", measured, yardstick),
                   .fix = "compare the NVLinks, the clocks and the NCCL variables with a good node"};
}

const Registration registration({
    .id = "live.nccl-bandwidth",
    .summary = "How fast a real all-reduce is, against its modelled speed",
    .explanation = "algbw is bytes over time, and busbw is that times 2(n-1)/n, as in nccl-tests. A result below 80% "
                   "of the modelled figure for its size is measured once more, and is then a warning; less is asked "
                   "with a message under 1 GiB. A profile's busbw_floor takes its place for all of the node's GPUs, "
                   "with NVLS where the hardware has it.",
    .needs = need::variables + need::gpus,
    .may_read = need::system,
    .caused_by = {"env.slow-switch", "topology.nvlink-down", "gpu.slowed-down"},
    .trial = TrialKind::all_reduce,
    .second_family = "nccl",
    .run = run,
});

} // namespace preflight::live_nccl_bandwidth
