#include "unit/checks/scene.h"

namespace preflight {

const Examples cluster_examples = {
    {"cluster.bad-message", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         if (fault) s.exchange.garbled[2] = "it is empty";
     }},
    {"cluster.different-adapters", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.port().rate = fault ? 200 : 400;
         s.adapter().name = s.facts.verbs->devices.at(1).name = "ibp39s0";
     }},
    {"cluster.different-cpus", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.facts.system->cpus->allowed = 64;
         if (fault) s.facts.system->platform.cpu_vendor = "GenuineIntel";
     }},
    {"cluster.different-driver", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.facts.system->platform.kernel = "6.11.0";
         if (fault) s.facts.nvml->driver_version = s.facts.devices->kernel_driver = "575.57.08";
     }},
    {"cluster.different-gpus", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.facts.cuda->devices.pop_back();
         if (fault) s.facts.devices->gpus.pop_back();
     }},
    {"cluster.different-mtu", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.network().interfaces.at(fault ? 1 : 0).mtu = 9000;
     }},
    {"cluster.different-nccl", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.nccl().path = "/usr/lib/libnccl.so.2";
         if (fault) s.release({2, 29, 7});
     }},
    {"cluster.different-network", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.facts.devices->adapters.resize(fault ? 0 : 1);
     }},
    {"cluster.different-rank-counts", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.facts.job.nproc_per_node = fault ? std::optional(4) : std::nullopt;
     }},
    {"cluster.different-variables", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.write_conf("NCCL_NVLS_ENABLE", fault ? "0" : "0x2");
     }},
    {"cluster.exchange-failed", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         if (fault) s.exchange.exchange_error = "PMIx_Init returned UNREACHABLE";
     }},
    {"cluster.missing-rank", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         if (fault) s.exchange.missing_ranks = {2};
     }},
    {"cluster.name-unresolved", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.exchange.names = {{"node07", "node08", true}, {"node08", "node07", !fault}};
     }},
    {"cluster.path-broken", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.exchange.paths = {
             {.from = "node07", .to = "node08", .result = fault ? PathResult::dropped : PathResult::works}};
     }},
    {"cluster.rank-claimed-twice", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.job.node_rank = 0;
         s.add_peer();
         s.facts.job.node_rank = fault ? 0 : 1;
     }},
    {"cluster.nccl-all-reduce", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.exchange.all_reduce = JobTrial{.whole = {.hosts = {"node07", "node08"},
                                                    .gpus = 16,
                                                    .result = fault ? TeamResult::wrong_values : TeamResult::works}};
     }},
    {"cluster.nccl-bandwidth", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         const std::uint64_t bytes = fault ? 99'000 : 100'000;
         s.exchange.all_reduce = JobTrial{
             .whole = {.hosts = {"node07", "node08"}, .gpus = 2, .bytes = bytes, .nanoseconds = 1000}, .floor = 100};
     }},
    {"cluster.nccl-differs-from-plan", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_peer();
         const NcclChoices chosen{.network = "ib", .gpudirect = !fault, .nvls = false};
         s.exchange.all_reduce =
             JobTrial{.differences = {{"node08", differences_between({.network = "ib", .gpudirect = true}, chosen)}}};
     }},
    {"cluster.rdma-path-broken", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_peer();
         s.exchange.wants_rdma_paths = true;
         s.exchange.rdma_paths = {
             {.from = "node07", .to = "node08", .result = fault ? PathResult::dropped : PathResult::works}};
     }},
    {"cluster.same-host-identity", Severity::fail,
     [](Scene& s, bool fault) {
         s.write_conf("NCCL_HOSTID", "a");
         s.add_peer();
         s.write_conf("NCCL_HOSTID", fault ? "a" : "b");
     }},
    {"cluster.shared-gpu", Severity::fail,
     [](Scene& s, bool fault) {
         s.set("LOCAL_RANK", "1");
         s.add_peer();
         s.peer->host = s.facts.host;
         s.set("LOCAL_RANK", fault ? "1" : "2");
     }},
};

} // namespace preflight
