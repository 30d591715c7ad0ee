#include "probe/xml_files.h"
#include "unit/checks/scene.h"

namespace preflight {

const Examples env_examples = {
    {"env.conf-line-ignored", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf(fault ? "export NCCL_DEBUG" : "NCCL_DEBUG", "WARN"); }},
    {"env.conf-value-surprise", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_DEBUG", "WARN\r");
         s.release(fault ? Version{2, 29, 7} : Version{2, 30, 3});
     }},
    {"env.file-does-not-fit", Severity::fail,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_GRAPH_FILE", "/graph.xml");
         s.facts.config_files->xml["/graph.xml"] = {.channel_gpus = {{0, 1, 2, 3, 4, 5, 6, 7}}};
         s.facts.job.nproc_per_node = fault ? 4 : 8;
     }},
    {"env.file-unreadable", Severity::fail,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_GRAPH_FILE", "/graph.xml");
         s.facts.config_files->xml["/graph.xml"] = {.open_error = fault ? "No such file" : ""};
     }},
    {"env.file-does-not-fit", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_TOPO_FILE", "/topology.xml");
         s.facts.config_files->xml["/topology.xml"] = parse_xml_file(
             sformat(R"(<system version="1"><cpu numaid="0"><pci busid="{}" link_width="{}"/></cpu></system>)",
                     s.gpu_pci().address, fault ? "1\" link_speed=\"2.5 GT/s" : "16"));
     }},
    {"env.file-unreadable", Severity::fail,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_TOPO_FILE", "/topology.xml");
         s.facts.config_files->xml["/topology.xml"] = parse_xml_file(fault ? "<system>" : "<system/>");
     }},
    {"env.topology-refused", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.config_files->xml[default_topology_file] =
             parse_xml_file(sformat("<system version=\"1\">{}</system>", fault ? "\t" : "\r\n"));
     }},
    {"env.no-algorithm-left", Severity::fail,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_ALGO", "allreduce:NVLS");
         s.facts.job.nnodes = 1;
         s.facts.cuda->devices.at(1).multicast = !fault;
     }},
    {"env.invalid-algorithm", Severity::fail,
     [](Scene& s, bool fault) { s.write_conf("NCCL_ALGO", fault ? "Rign" : "ring"); }},
    {"env.invalid-choice", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf("NCCL_P2P_LEVEL", fault ? "nvl" : "NVL"); }},
    {"env.misread-number", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf("NCCL_BUFFSIZE", fault ? "4M" : "0x400000"); }},
    {"env.misspelt", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf(fault ? "NCCL_DEBGU" : "NCCL_CFT_ENABLE", "1"); }},
    {"env.no-algorithm-left", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_ALGO", "Tree");
         s.release(fault ? Version{2, 24, 3} : Version{2, 23, 4});
     }},
    {"env.no-algorithm-left", Severity::fail,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_ALGO", fault ? "Tree" : "allreduce:Tree");
         s.launch("torchrun --nproc-per-node 8 t.py", {{"/job/t.py", "model = DDP(model)\n"}});
     }},
    {"env.no-algorithm-left", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_ALGO", fault ? "Tree" : "Ring");
         s.launch("torchrun --nproc-per-node 8 t.py", {{"/job/t.py", "dist.all_reduce(x)  # no DDP(x)\n"}});
     }},
    {"env.invalid-algorithm", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_ALGO", fault ? "Butterfly" : "Ring");
         s.release({newest_examined.major, newest_examined.minor + 1});
     }},
    {"nccl.missing", Severity::warn,
     [](Scene& s, bool fault) {
         s.program() = {.path = "/jax/bin/python", .source = ProgramSource::named, .jaxlib = std::string("0.4.20")};
         if (fault) s.libraries().nccl.reset();
     }},
    {"rdma.unknown-device", Severity::fail,
     [](Scene& s, bool fault) { s.set("NCCL_NET_FORCE_MERGE", fault ? "mlx5_0,mlx5_77" : "mlx5_0,mlx5_1"); }},
    {"rdma.unknown-device", Severity::fail,
     [](Scene& s, bool fault) {
         s.set("NCCL_OOB_NET_ENABLE", "1");
         s.set("NCCL_OOB_NET_IFNAME", fault ? "eth0" : "mlx5");
     }},
    {"rdma.foreign-device", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_efa();
         s.adapter().efa = false;
         if (fault) s.facts.verbs->devices.at(1).error = VendorError{"ibv_open_device", 1, "Operation not permitted"};
     }},
    {"env.not-read", Severity::info,
     [](Scene& s, bool fault) { s.write_conf(fault ? "NCCL_TIMEOUT" : "NCCL_VERSION", "60"); }},
    {"env.plugin-overrides", Severity::info,
     [](Scene& s, bool fault) {
         s.add_plugin({.path = "/lib/libnccl-env.so"});
         s.release(fault ? Version{2, 28, 7} : Version{2, 28, 3});
     }},
    {"env.slow-switch", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_P2P_DISABLE", "1");
         s.facts.job.nproc_per_node = fault ? 2 : 1;
     }},
    {"env.slow-switch", Severity::warn,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_SHM_DISABLE", "1");
         if (fault) s.gpu().peers_without_p2p = std::vector{0};
     }},
};

} // namespace preflight
