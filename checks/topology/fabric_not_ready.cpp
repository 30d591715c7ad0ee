#include "engine/check.h"
#include "gpu/gpus.h"
#include "platform.h"
#include "topology/fabric_start.h"

namespace preflight::topology_fabric_not_ready {

std::string fabric_trouble(const Gpu& gpu, const Input& in) {
    const Fabric fabric = in.assume(gpu.fabric, {});
    if (fabric.error) return fabric.error->describe();
    if (fabric.state == FabricState::in_progress) return "its fabric state is still in progress";
    // One GPU passed into a virtual machine never starts, and works all the same.
    if (fabric.state == FabricState::not_started && any(in.assume(gpu.nvlinks, {}), &NvLink::to_switch))
        return "its fabric set-up has not started";
    return fabric.health == FabricHealth::unhealthy ? "the fabric reports it unhealthy" : "";
}

/// A Blackwell board's switches are not on the PCI bus. Fabric Manager reaches them over InfiniBand.
bool lacks_path_to_switches(const Input& in) {
    const auto is_blackwell = [](const JobGpu& gpu) { return gpu.compute_capability.value_or({}).major == 10; };
    return needs_own_fabric_manager(in.facts) && !in.facts.devices->ib_umad.value_or(true) && in.plan.gpus.known() &&
           any(in.plan.gpus->granted, is_blackwell);
}

Outcome run(const Input& in) {
    Strings evidence;
    if (cuda_waits_for_fabric(in.facts)) evidence.push_back(in.facts.cuda->library.trouble());
    std::map<std::string, Strings> gpus_by_trouble;
    if (evidence.empty() || in.plan.gpus.known())
        for (const JobGpu& gpu : in.plan.gpus->used)
            if (evidence.empty() || gpu.nvml_facts != nullptr)
                gpus_by_trouble[fabric_trouble(gpu.nvml(), in)].push_back(std::to_string(gpu.index));
    for (const auto& [trouble, gpus] : gpus_by_trouble)
        if (!trouble.empty()) evidence.push_back(sformat("GPU {}: {}", prose_list(gpus), trouble));
    if (evidence.empty())
        return in.facts.cuda->library.started() ? passed() : Outcome(Status::unknown, "CUDA did not start");

    const Devices devices = in.facts.devices.value_or({});
    if (!in_container(in) && devices.nvswitches > 0 && in.facts.daemons.known() &&
        !contains(*in.facts.daemons, "nv-fabricmanage"))
        evidence.emplace_back("no Fabric Manager process is running");
    if (const Strings errors = in.facts.logs.value_or({}).fabric_manager.value_or({}); !errors.empty())
        evidence.push_back(errors.back());
    Finding finding{
        .severity = Severity::fail,
        .owner = Owner::node,
        .subjects = {Subject::of(Aspect::fabric)},
        .affects = {Subject::of(Aspect::driver), Subject::of(Aspect::multicast), Subject::every(Subject::Kind::nvlinks),
                    Subject::variable("NCCL_NVLS_ENABLE")},
        .message = "The NVLink fabric is not ready, so the job cannot use these GPUs.",
        .evidence = evidence,
        .fix =
            "start nvidia-fabricmanager, in exactly the driver's version; on an NVLink rack, check the switch trays"};
    if (fabric_may_still_start(in.facts)) {
        finding.severity = Severity::warn;
        finding.message = sformat("The NVLink fabric is not ready {} after the boot. A job will fail until it is.",
                                  counted(*in.facts.system->uptime, "second"));
        finding.fix = "wait, and start slurmd after nvidia-fabricmanager";
        finding.action = Action::none;
    } else if (lacks_path_to_switches(in)) {
        finding.evidence.emplace_back("ib_umad is not loaded, and this board's switches are managed over InfiniBand");
        finding.fix = "load mlx5_ib and ib_umad, then start nvidia-fabricmanager, in exactly the driver's version";
    } else if (any(devices.gpus, is_grace_superchip)) {
        finding.fix = "check this tray's NVLink partition and the rack's switch trays, then reset the GPUs";
    }
    return finding;
}

const Registration registration({
    .id = "topology.fabric-not-ready",
    .summary = "The NVSwitch fabric is not up, so CUDA cannot start",
    .explanation = "CUDA returns error 802 until Fabric Manager has set the switches up. The verdict rests on what "
                   "CUDA and the GPUs report, because a container cannot see the host's processes and a GB200 tray "
                   "runs no Fabric Manager. A prolog only warns of a fabric that is still registering in the ten "
                   "minutes after a boot, or in the first two if Fabric Manager is not running yet.",
    .scope = Scope::node,
    .needs = need::gpus,
    .may_read = need::daemons + need::logs,
    .caused_by = {"gpu.not-started"},
    .run = run,
});

} // namespace preflight::topology_fabric_not_ready
