#include "unit/checks/scene.h"

namespace preflight {

const Examples topology_examples = {
    {"topology.acs", Severity::warn,
     [](Scene& s, bool fault) {
         s.gpu_pci().redirecting_bridges = Strings{fault ? s.gpu_pci().bridges.back() : s.gpu_pci().bridges.front()};
     }},
    {"topology.adapter-distant", Severity::info,
     [](Scene& s, bool fault) { s.facts.devices->adapters.resize(fault ? 4 : 5); }},
    {"topology.cpus-distant", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.system->cpus->allowed_numa_nodes = {0};
         s.facts.job.nproc_per_node = fault ? 5 : 4;
     }},
    {"topology.fabric-not-ready", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().fabric->state = fault ? FabricState::in_progress : FabricState::not_supported;
     }},
    {"topology.fabric-not-ready", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().fabric->state = FabricState::not_started;
         if (!fault) s.remove_nvlinks();
     }},
    {"topology.fabric-split", Severity::warn,
     [](Scene& s, bool fault) {
         for (Gpu& gpu : s.facts.nvml->gpus) gpu.fabric->clique = 5;
         if (fault) s.gpu().fabric->clique = 6;
     }},
    {"topology.imex-missing", Severity::fail,
     [](Scene& s, bool fault) {
         s.join_nvlink_rack();
         s.facts.devices->imex_channels = 0;
         s.facts.job.nnodes = fault ? 2 : 1;
     }},
    {"topology.iommu", Severity::warn,
     [](Scene& s, bool fault) {
         s.gpu_pci().translated = true;
         s.facts.system->platform.virtual_machine = !fault;
     }},
    {"topology.multicast-ran-out", Severity::info,
     [](Scene& s, bool fault) {
         s.facts.logs->fabric_manager =
             Strings{fault ? "[ERROR] all the multicast resources are used" : "[ERROR] a timeout"};
     }},
    {"topology.nvlink-down", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().nvlinks->front().up = false;
         s.gpu().mig = !fault;
     }},
    {"topology.nvlink-down", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile = {};
         s.facts.devices->nvswitches = 0;
         for (Gpu& gpu : s.facts.nvml->gpus) {
             const bool has_second_link = fault && gpu.index == 1;
             gpu.nvlinks = std::vector<NvLink>{{.number = 0, .up = true}, {.number = 1, .up = has_second_link}};
         }
     }},
    {"topology.nvlink-errors", Severity::warn,
     [](Scene& s, bool fault) {
         s.gpu().nvlinks->front().recoveries = std::uint64_t{100};
         s.gpu().nvlinks->front().up = fault;
     }},
    {"topology.nvswitch-missing", Severity::fail,
     [](Scene& s, bool fault) { s.facts.devices->nvswitches = fault ? 3 : 0; }},
    {"topology.p2p-small-bar1", Severity::warn,
     [](Scene& s, bool fault) {
         s.remove_nvlinks();
         s.make_gpus("NVIDIA GeForce RTX 4090", {8, 9});
         s.set("NCCL_P2P_LEVEL", "SYS");
         s.facts.job.nnodes = 1;
         s.facts.job.nproc_per_node = 2;
         s.set("NCCL_NET_DISABLE_INTRA", "1");
         for (Gpu& gpu : s.facts.nvml->gpus) gpu.bar1 = gpu.memory->total;
         if (fault) s.gpu().bar1 = 256 << 20;
     }},
    {"topology.p2p-untried", Severity::info,
     [](Scene& s, bool fault) {
         s.remove_nvlinks();
         s.set("NCCL_P2P_LEVEL", fault ? "SYS" : "NVL");
         s.set("NCCL_NET_DISABLE_INTRA", "1");
     }},
    {"topology.pcie-link-degraded", Severity::warn,
     [](Scene& s, bool fault) {
         s.gpu_pci().links.front().speed = 2;
         s.gpu().performance_state = fault ? 0 : 8;
     }},
    {"topology.pcie-link-degraded", Severity::warn,
     [](Scene& s, bool fault) {
         s.adapter().pci->links.front().width = 8;
         s.adapter().pci->links.front().best_width = fault ? 16 : 8;
     }},
    {"topology.unequal-paths", Severity::warn,
     [](Scene& s, bool fault) {
         s.remove_nvlinks();
         s.gpu().peers_without_p2p = std::vector{fault ? 2 : 7};
     }},
    {"topology.unequal-paths", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.nvml->gpus.front().peers_without_p2p = std::vector{7};
         s.facts.job.nproc_per_node = fault ? 8 : 7;
     }},
};

} // namespace preflight
