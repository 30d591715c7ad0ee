#include "engine/check.h"
#include "platform.h"

namespace preflight::topology_imex_missing {

Outcome run(const Input& in) {
    if (!in.plan.uses_mnnvl()) return not_applicable("the job uses no NVLink between nodes");
    const Devices& devices = *in.facts.devices;
    const Cure over_network{.set = {{"NCCL_MNNVL_ENABLE", "0"}}};
    if (devices.imex_channels == 0)
        return Finding{
            .severity = in.plan.behaviour.mnnvl_needs_imex ? Severity::fail : Severity::warn,
            .owner = in_container(in) ? Owner::job : Owner::node,
            .subjects = {Subject::of(Aspect::fabric)},
            .message =
                sformat("The nodes are on an NVLink fabric, but this process can open no IMEX channel. NCCL will {}.",
                        in.plan.behaviour.mnnvl_needs_imex ? "fail to start" : "use the much slower network"),
            .evidence = {"there is none in /dev/nvidia-caps-imex-channels"},
            .fix =
                worded_for_platform(in, {"give the pod a resourceClaim on a ComputeDomain's channel",
                                         "start the container with -e NVIDIA_IMEX_CHANNELS=0",
                                         "set SwitchType=switch/nvidia_imex in slurm.conf",
                                         "create /dev/nvidia-caps-imex-channels/channel0, and let the user open it"}),
            .cures = in.plan.behaviour.mnnvl_needs_imex ? std::vector{over_network} : std::vector<Cure>(),
            .repair = [](Facts& facts) { facts.devices->imex_channels = 1; }};
    if (in_container(in) || contains(*in.facts.daemons, "nvidia-imex")) return passed();
    return Finding{
        .severity = Severity::warn,
        .owner = Owner::node,
        .subjects = {Subject::of(Aspect::fabric)},
        .message = "The nodes are on an NVLink fabric, but no IMEX daemon can be seen. Without one, NCCL will fail to "
                   "share memory between them.",
        .fix = "start nvidia-imex, with all of the job's nodes in nodes_config.cfg"};
}

const Registration registration({
    .id = "topology.imex-missing",
    .summary = "Multi-node NVLink lacks its IMEX channel or daemon",
    .explanation = "NCCL shares GPU memory between nodes through IMEX. From 2.27.3 it fails to start without a "
                   "channel; earlier releases fall back to the network.",
    .scope = Scope::pod,
    .needs = need::variables + need::gpus + need::system,
    .may_read = need::daemons,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::topology_imex_missing
