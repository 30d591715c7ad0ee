#include "engine/check.h"
#include "gpu/gpus.h"
#include "topology/fabric_start.h"

namespace preflight::topology_nvlink_down {

/// Only links to NVSwitches are priced.
void bring_links_up(Facts& facts) {
    for (Gpu& gpu : facts.nvml->gpus)
        if (gpu.nvlinks.known())
            for (NvLink& link : *gpu.nvlinks) link.up = link.to_switch = true;
}

Outcome run(const Input& in) {
    const GpuPlan& gpus = *in.plan.gpus;
    if (in.profile.nvlinks == 0) return not_applicable("the profile expects no NVLink");
    if (gpus.used.size() < 2 && in.plan.shape.one_node()) return not_applicable("the job has one GPU");
    const auto known = filtered(gpus.granted, [&](const JobGpu& gpu) {
        const auto links = attempt([&] { return nvlinks_up(gpu); });
        if (!links.known() && !in.profile.nvlinks)
            in.doubt = Unknown{links.reason()}; // it might have had the most links, which the others are compared with
        return links.known();
    });
    const bool switched = any(known, behind_nvswitch) || (in.facts.devices.known() && in.facts.devices->nvswitches > 0);
    std::int64_t wanted = switched ? in.profile.usual_nvlinks.value_or(0) : 0;
    for (const JobGpu& gpu : known) wanted = std::max(wanted, static_cast<std::int64_t>(nvlinks_up(gpu)));
    wanted = in.profile.nvlinks.value_or(wanted);

    const Affected affected = affected_gpus(in, [&](const JobGpu& gpu) {
        const auto up = static_cast<std::int64_t>(nvlinks_up(gpu));
        if (gpu.nvml().nvlinks->empty() && wanted > 0) throw Unknown{"NVML lists no NVLink for " + gpu.label()};
        const bool unbridged = up == 0 && !switched && !in.profile.nvlinks;
        if (up >= wanted || unbridged || gpu.nvml().mig.value_or(false)) return std::string();
        const auto down = filtered(*gpu.nvml().nvlinks, [](const NvLink& link) { return !link.up; });
        return sformat("{} of {} are up{}", up, wanted,
                       up == 0 || down.empty() ? "" : "; down: " + prose_list(mapped(down, [](const NvLink& link) {
                                                          return std::to_string(link.number);
                                                      })));
    });
    if (affected.empty()) return passed();
    if (fabric_may_still_start(in.facts)) throw Unknown{"the NVLink fabric is still starting"};
    const bool stops_nccl = in.plan.behaviour.nvls_needs_every_gpu_linked && in.plan.nvls.known() &&
                            in.plan.nvls->obstacle == NvlsObstacle::off_switch;
    const std::string harm = stops_nccl ? "NCCL will stop with \"No path computed\""
                                        : "Every collective will wait for " + affected.pronoun();
    return Finding{.severity = in.profile.nvlinks || stops_nccl ? Severity::fail : Severity::warn,
                   .owner = Owner::node,
                   .subjects = nvlinks_of(affected),
                   .affects = {Subject::of(Aspect::bandwidth)},
                   .message =
                       sformat("NVLinks are down on {}, which should have {}. {}.", affected.list(), wanted, harm),
                   .evidence = affected.evidence,
                   .fix = "reset the GPUs or power-cycle the node; if the links stay down, have the board looked at",
                   .repair = bring_links_up};
}

const Registration registration({
    .id = "topology.nvlink-down",
    .summary = "A GPU has fewer NVLinks up than it should",
    .explanation = "The yardstick is the profile, which makes it a failure. Without one it is the model's usual "
                   "number behind an NVSwitch, or the best of the node's other GPUs. From 2.31.2 a GPU with no link "
                   "at all stops NCCL's search for NVLS.",
    .scope = Scope::node,
    .needs = need::gpus,
    .may_read = need::rails + need::daemons,
    .caused_by = {"gpu.lost", "gpu.not-started", "gpu.mig-enabled", "topology.fabric-not-ready"},
    .lessens_hardware = true,
    .action = Action::reset_gpu,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::topology_nvlink_down
