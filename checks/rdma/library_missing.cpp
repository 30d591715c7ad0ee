#include "engine/check.h"
#include "platform.h"
#include "rdma/ports.h"

namespace preflight::rdma_library_missing {

Outcome run(const Input& in) {
    const auto active = filtered(in.plan.network->ports, &Port::active);
    if (in.facts.verbs->library.loaded() || active.empty()) return passed();
    return Finding{.severity = severity_of_lost_ports(in),
                   .owner = in_container(in) ? Owner::job : Owner::node,
                   .subjects = subjects_of(active),
                   .affects = spoiled_by_loss_of(active, in),
                   .message = sformat("The node has {}, but libibverbs does not load. NCCL will {}.",
                                      counted(active.size(), "active RDMA port"),
                                      in.plan.network->transport == Transport::none
                                          ? "stop"
                                          : "fall back to TCP sockets, and run many times slower"),
                   .evidence = {in.facts.verbs->library.load_error},
                   .fix = sformat("install libibverbs1 and ibverbs-providers (rdma-core){}",
                                  in_container(in) ? " in the image" : ""),
                   .repair = repair_of(active, in)};
}

const Registration registration({
    .id = "rdma.library-missing",
    .summary = "libibverbs is missing, so the RDMA adapters go unused",
    .explanation = "NCCL opens libibverbs at run time. Without it, it falls back to TCP and says so only at "
                   "NCCL_DEBUG=INFO. Many container images lack it.",
    .needs = need::network,
    .applies = {ports_matter()},
    .rests_on = RestsOn::library_search,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::rdma_library_missing
