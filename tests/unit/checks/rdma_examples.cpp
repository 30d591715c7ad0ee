#include "unit/checks/scene.h"

namespace preflight {

const Examples rdma_examples = {
    {"rdma.adapter-missing", Severity::fail, [](Scene& s, bool fault) { s.profile.adapters = fault ? 9 : 8; }},
    {"rdma.adapter-missing", Severity::warn,
     [](Scene& s, bool fault) { s.facts.devices->adapters.resize(fault ? 7 : 2); }},
    {"rdma.not-granted", Severity::warn,
     [](Scene& s, bool fault) {
         s.launch(sformat("docker run --gpus all --net host --ipc host {} i torchrun --nnodes 2 --master-addr a t.py",
                          fault ? "--rm" : "--device /dev/infiniband"));
     }},
    {"rdma.bad-gid", Severity::fail,
     [](Scene& s, bool fault) {
         s.make_roce();
         s.write_conf("NCCL_IB_GID_INDEX", fault ? "3" : "1");
     }},
    {"rdma.device-inaccessible", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.verbs->devices.pop_back();
         s.facts.job.nproc_per_node = fault ? 8 : 7;
     }},
    {"rdma.error-counters", Severity::info,
     [](Scene& s, bool fault) { (*s.port().error_counters)["link_downed"] = fault ? 3 : 2; }},
    {"rdma.filter-drops-rail", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf("NCCL_IB_HCA", fault ? "mlx5_0" : "mlx5"); }},
    {"rdma.filter-matches-more", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.devices->adapters.back().name = s.facts.verbs->devices.back().name = "mlx5_10";
         s.write_conf("NCCL_IB_HCA", fault ? "mlx5_1" : "=mlx5_1");
     }},
    {"rdma.library-missing", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.verbs = Verbs{.library = {.load_error = "no such file"}};
         s.facts.job.nnodes = fault ? 2 : 1;
     }},
    {"rdma.link-errors", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.max_symbol_errors = 1000;
         (*s.port().error_counters)["symbol_error"] = fault ? 1001 : 1000;
     }},
    {"rdma.unexpected-firmware", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.firmware = {s.adapter().firmware, "28.45.*"};
         s.adapter().firmware = fault ? "28.39.1002" : "28.45.1020";
     }},
    {"rdma.link-flaps", Severity::warn,
     [](Scene& s, bool fault) {
         s.log({.kind = KernelEvent::Kind::link_down, .address = s.adapter().pci->address}, fault ? 3 : 2);
     }},
    {"rdma.mixed-link-layers", Severity::warn,
     [](Scene& s, bool fault) {
         s.port().link_layer = LinkLayer::ethernet;
         if (!fault) s.set("NCCL_IB_HCA", "^=mlx5_1");
     }},
    {"rdma.network-unavailable", Severity::fail,
     [](Scene& s, bool fault) { s.write_conf("NCCL_NET", fault ? "gIB" : "IB"); }},
    {"rdma.no-congestion-control", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_roce();
         for (Adapter& adapter : s.facts.devices->adapters) adapter.ports.front().pfc = false;
         s.port().ecn = !fault;
     }},
    {"rdma.no-congestion-control", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_roce();
         s.port().pfc = !fault;
     }},
    {"rdma.no-gpudirect", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.devices->peer_memory.clear();
         s.facts.verbs->devices.at(1).dma_buf = !fault;
     }},
    {"rdma.no-gpudirect", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.system->platform.virtual_machine = fault;
         for (PciDevice& gpu : s.facts.devices->gpus) gpu.bridges.clear();
     }},
    {"rdma.no-subnet-manager", Severity::warn,
     [](Scene& s, bool fault) {
         s.port().state = fault ? PortState::init : PortState::down;
         s.verbs_port().active = false;
     }},
    {"rdma.plugin-unusable", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_efa();
         s.libraries().plugins.at("libnccl-net.so").api_versions = {fault ? 5 : 6};
     }},
    {"rdma.port-down", Severity::warn,
     [](Scene& s, bool fault) {
         s.port().state = PortState::down;
         s.verbs_port().active = false;
         s.facts.job.nproc_per_node = fault ? 2 : 1;
     }},
    {"rdma.slow-port", Severity::warn,
     [](Scene& s, bool fault) {
         s.port().rate = 200;
         s.facts.job.nproc_per_node = fault ? 2 : 1;
     }},
    {"rdma.turned-off", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_IB_DISABLE", "1");
         if (!fault) s.facts.devices->adapters.clear();
     }},
    {"rdma.unequal-firmware", Severity::warn,
     [](Scene& s, bool fault) {
         s.adapter().firmware = "28.39.1002";
         if (!fault) s.adapter().pci->device_id = 0x101b;
     }},
    {"rdma.unequal-mtu", Severity::warn,
     [](Scene& s, bool fault) {
         s.verbs_port().mtu = 1024;
         s.facts.job.nproc_per_node = fault ? 2 : 1;
     }},
};

} // namespace preflight
