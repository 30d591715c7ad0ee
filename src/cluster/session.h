#pragma once

#include "cluster/member.h"

namespace preflight {

/// Prints a report on the whole job, and returns the exit status that goes with it.
using Publisher = std::function<int(const Report&)>;

/// Takes part as whichever rank this is. Rank 0 publishes before any other hears the verdict, because a launcher kills
/// all ranks when one fails. If rank 0 is not heard from, each rank publishes that. Call it in a child: it leaves
/// threads. `decided` hears the decision before the rank leaves the exchange, since leaving can crash or hang too.
void check_cluster(ExchangeKind kind, const Environment& environment, ClusterRequest request, const Publisher& publish,
                   const std::function<void(const ClusterDecision&)>& decided);

/// This rank's own report, as that of a job whose exchange broke down.
Report report_without_peers(const ClusterRequest& request, const std::string& exchange_error,
                            const std::vector<int>& missing = {});

} // namespace preflight
