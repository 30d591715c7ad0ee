#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_network {

Outcome run(const Input& in) {
    const char* harm = "Their connections will fail or hang.";
    return judge_differences(
        in, {{.trait = Aspect::transport,
              .what = "the transport",
              .severity = Severity::fail,
              .owner = Owner::node,
              .harm = harm,
              .fix = "see to the odd node's own findings, or leave it out",
              .affects = {Subject::of(Aspect::paths)}},
             {.trait = Aspect::link_layer,
              .what = "the link layer",
              .severity = Severity::fail,
              .owner = Owner::node,
              .harm = harm,
              .fix = "choose ports of one kind with NCCL_IB_HCA, or run on like nodes",
              .affects = {Subject::of(Aspect::paths)}},
             {.trait = Aspect::gid_kind,
              .what = "the kind of GID",
              .severity = Severity::fail,
              .owner = Owner::node,
              .harm = harm,
              .fix = "give every rail an address of the same family, and leave NCCL_IB_GID_INDEX unset",
              .affects = {Subject::of(Aspect::paths)}},
             {.trait = Aspect::address_family,
              .what = "the bootstrap address's family",
              .severity = Severity::fail,
              .owner = Owner::node,
              .harm = harm,
              .fix = "set NCCL_SOCKET_FAMILY or NCCL_SOCKET_IFNAME for the whole job",
              .affects = {Subject::of(Aspect::paths)}}});
}

const Registration registration({
    .id = "cluster.different-network",
    .summary = "The nodes will use networks that cannot talk to each other",
    .explanation = "A node that has fallen back to sockets cannot join nodes on InfiniBand. Neither can InfiniBand "
                   "join RoCE, one kind of GID another, or IPv4 IPv6. Interface names, addresses and GID indices "
                   "rightly differ.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .caused_by = {"cluster.different-variables"},
    .traits = {Aspect::transport, Aspect::link_layer, Aspect::gid_kind, Aspect::address_family},
    .run = run,
});

} // namespace preflight::cluster_different_network
