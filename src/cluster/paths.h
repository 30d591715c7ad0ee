// TCP trials between nodes, on ephemeral ports, as NCCL's own connections will be.
#pragma once

#include "cluster/messages.h"
#include "os/tcp.h"

namespace preflight {

std::string random_token();

/// Listens on each point that can be opened, for as long as this process lives, and fills in its port. A caller that
/// does not show the token gets no answer.
void start_listening(std::vector<ListenPoint>& listen_points, const std::string& token);

/// The interfaces worth listening on: the bootstrap one first, then a few others that are up.
std::vector<ListenPoint> listen_points_for(const Facts& facts);

/// From this node to each peer, side by side: on the bootstrap interface with a look-up of the peer's name, or on each
/// of `interfaces` if some are given.
TrialResults try_paths(const Digest& self, const std::vector<Digest>& peers, const Strings& interfaces,
                       Deadline deadline);

} // namespace preflight
