#pragma once

#include <deque>

#include "cluster/exchange.h"
#include "cluster/messages.h"

namespace preflight {

/// On each rail, an RDMA write to the same rail of the next node. The object must live until that node's previous one
/// has written to it.
class RdmaRing {
public:
    struct Neighbours {
        int previous = 0;
        int next = 0;
        std::string own_host;
        std::string next_host;
    };

    TrialResults run(Exchange& exchange, const Facts& facts, const Neighbours& neighbours, Deadline deadline);

private:
    std::vector<RailEnds> open_rails(const Facts& facts);

    std::string buffer_ = std::string(1 << 20, 'x');
    std::deque<RdmaEndpoint> inward_;
    std::deque<RdmaEndpoint> outward_;
    std::vector<RdmaRegion> sources_;
};

} // namespace preflight
