#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_no_gpudirect {

constexpr const char* harm = "so network traffic will be copied through host memory, and be much slower";

bool share_root_port(const JobGpu& gpu, const Port& port) {
    return gpu.pci != nullptr && port.adapter->pci && !gpu.pci->bridges.empty() &&
           !port.adapter->pci->bridges.empty() && gpu.pci->bridges.front() == port.adapter->pci->bridges.front();
}

std::vector<JobGpu> gpus_without_gpudirect(const Plan& plan) {
    if (plan.routes->doubt_of_adapters) throw Unknown{*plan.routes->doubt_of_adapters};
    std::vector<JobGpu> gpus;
    for (std::size_t rank = 0; rank < plan.routes->ranks.size(); ++rank)
        if (!plan.routes->ranks[rank].has_gpudirect()) gpus.push_back(plan.gpus->used[rank]);
    return gpus;
}

/// The drivers offer it, but NCCL uses it only between a GPU and an adapter that it finds near each other.
Outcome judge_distances(const Input& in) {
    if (attempt([&] { return in.plan.joins_nodes_by_nvlink(); }).value_or(false))
        return not_applicable("NVLink joins the nodes");
    const std::vector<JobGpu> gpus = gpus_without_gpudirect(in.plan);
    const std::optional<PathType> level = level_in(in.plan.settings, "NCCL_NET_GDR_LEVEL", in.plan.behaviour);
    if (gpus.empty()) return passed();
    if (level == PathType::loc) return not_applicable("NCCL_NET_GDR_LEVEL turns it off");
    const auto any_pair = [&](const auto& test) {
        return any(gpus, [&](const JobGpu& gpu) {
            return any(in.plan.network->used_ports(), [&](const Port& port) { return test(gpu, port); });
        });
    };
    const std::string names = prose_list(mapped(gpus, &JobGpu::label));
    Finding finding{.severity = in.if_networked(Severity::warn),
                    .owner = Owner::job,
                    .subjects = mapped(gpus, [](const JobGpu& gpu) { return Subject::gpu(gpu.index); })};
    const auto blame = [&](const Setting& setting, const char* deed) {
        finding.message = sformat("{} {} {}, {}.", setting.describe(), deed, names, harm);
        finding.fix = how_to_withdraw(setting);
        finding.cures = withdrawal_of(setting);
        return finding;
    };
    const bool near = any_pair([&](const JobGpu& gpu, const Port& port) { return shares_switch(in.plan, gpu, port); });
    if (near && level && *level < PathType::pxb)
        return blame(*in.setting("NCCL_NET_GDR_LEVEL"), "denies GPUDirect RDMA to");
    if (const Setting* file = in.setting("NCCL_TOPO_FILE"); file != nullptr && any_pair(share_root_port))
        return blame(*file, "hides the PCIe switch that gives GPUDirect RDMA to");

    finding.message = sformat("NCCL finds no adapter behind a PCIe switch with {}, {}.", names, harm);
    const bool is_flat = !any(in.plan.gpus->granted, [&](const JobGpu& gpu) {
        return any(in.plan.network->ports, [&](const Port& port) { return shares_switch(in.plan, gpu, port); });
    });
    const bool beside_grace = any(gpus, [](const JobGpu& gpu) { return gpu.nvml().c2c_speed.value_or(0) > 0; });
    if (is_flat && !beside_grace && in.facts.system->platform.virtual_machine && any(gpus, behind_nvswitch)) {
        finding.evidence = {"a virtual machine hides the board's PCIe switches"};
        finding.fix = "set NCCL_TOPO_FILE to the provider's file for this kind of machine";
        return finding;
    }
    finding.severity = Severity::info;
    finding.owner = Owner::node;
    finding.fix = beside_grace ? "use NCCL 2.27.3 or later, which has it over the link to a Grace CPU"
                               : "put each adapter behind a GPU's switch, or try NCCL_NET_GDR_LEVEL=PHB";
    finding.background = true;
    return finding;
}

Outcome run(const Input& in) {
    if (in.plan.network->transport != Transport::ib) return not_applicable("NCCL's own RDMA transport is not used");
    if (*in.plan.gpudirect != GpuDirect::none) return judge_distances(in);
    if (!all(in.plan.gpus->used, [](const JobGpu& gpu) { return *gpu.cuda().gpudirect; }))
        return Finding{.severity = Severity::info,
                       .owner = Owner::node,
                       .subjects = {Subject::of(Aspect::pcie)},
                       .message = sformat("These GPUs have no GPUDirect RDMA, {}.", harm),
                       .fix = "only data-centre GPUs have it",
                       .background = true};

    Finding finding{.severity = in.if_networked(Severity::warn),
                    .owner = Owner::node,
                    .subjects = {Subject::of(Aspect::pcie)},
                    .message = sformat("Neither nvidia_peermem nor DMA-BUF is available, {}.", harm),
                    .fix = "load nvidia_peermem, or use NVIDIA's open kernel modules, which have DMA-BUF"};
    finding.repair = [module = in.plan.behaviour.peer_memory.front()](Facts& facts) {
        facts.devices->peer_memory.push_back(module);
    };
    if (contains(in.facts.devices->peer_memory, "/sys/module/nvidia_peermem")) {
        finding.owner = Owner::job;
        finding.message = sformat("nvidia_peermem is loaded, but NCCL {} does not look where it shows, {}.",
                                  in.plan.release->text(), harm);
        finding.fix = "use NCCL 2.23.4 or later";
    }
    if (const Setting* off = in.setting("NCCL_DMABUF_ENABLE"); off != nullptr && off->number == 0) {
        finding.owner = Owner::job;
        finding.evidence.push_back(off->describe());
        finding.fix = how_to_withdraw(*off) + ", or " + finding.fix;
        finding.cures = withdrawal_of(*off);
    }
    return finding;
}

const Registration registration({
    .id = "rdma.no-gpudirect",
    .summary = "Network traffic will be staged in host memory",
    .explanation =
        "GPUDirect RDMA needs nvidia_peermem or DMA-BUF. Without either, NCCL copies through the host and "
        "gives no error. Releases before 2.23.4 do not see nvidia_peermem on kernels where it shows only "
        "in /sys/module. NCCL also uses it only for an adapter behind the same PCIe switch as the GPU, or "
        "as one that NVLink reaches. A virtual machine hides those switches unless NCCL_TOPO_FILE shows them.",
    .needs = need::rails,
    .applies = {ports_matter()},
    .caused_by = {"rdma", "env.file-does-not-fit", "env.file-unreadable"},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_no_gpudirect
