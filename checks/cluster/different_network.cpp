#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_network {

Outcome run(const Input& in) {
    const char* harm = "Their connections will fail or hang.";
    return judge_differences(in, {{"transport", "the transport", Severity::fail, Owner::node, harm,
                                   "see to the odd node's own findings, or leave it out"},
                                  {"link_layer", "the link layer", Severity::fail, Owner::node, harm,
                                   "choose ports of one kind with NCCL_IB_HCA, or run on like nodes"},
                                  {"gid_kind", "the kind of GID", Severity::fail, Owner::node, harm,
                                   "give every rail an address of the same family, and leave NCCL_IB_GID_INDEX unset"},
                                  {"address_family", "the bootstrap address's family", Severity::fail, Owner::node,
                                   harm, "set NCCL_SOCKET_FAMILY or NCCL_SOCKET_IFNAME for the whole job"}});
}

const Registration registration({
    .id = "cluster.different-network",
    .summary = "The nodes will use networks that cannot talk to each other",
    .explanation = "A node that has fallen back to sockets cannot join nodes on InfiniBand. Neither can InfiniBand "
                   "join RoCE, one kind of GID another, or IPv4 IPv6. Interface names, addresses and GID indices "
                   "rightly differ.",
    .scope = Scope::node,
    .superseded_by = {"cluster.different-variables"},
    .run = run,
});

} // namespace preflight::cluster_different_network
