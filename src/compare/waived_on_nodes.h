// What is waived on a job's nodes, and what that means for their comparison.
#pragma once

#include <set>

#include "compare/cluster_facts.h"
#include "engine/survey.h"

namespace preflight {

class WaivedOnNodes {
public:
    void add(const std::string& host, const std::vector<WaivedFinding>& waived);

    /// Takes out of a survey of the cluster family what is waived itself, or follows from what a node has waived.
    /// Returns all that is waived in the job, the nodes' own findings first.
    std::vector<WaivedFinding> take_from(Survey& compared, const ClusterFacts& facts, const Criteria& criteria) const;

private:
    struct Shared {
        WaivedFinding waived;
        std::set<std::string> hosts;
    };

    /// The hosts on which a waived finding accounts for the difference.
    std::set<std::string> hosts_with_cause(const Finding& difference, const Catalogue& catalogue) const;

    std::map<std::string, Shared> shared_;
};

} // namespace preflight
