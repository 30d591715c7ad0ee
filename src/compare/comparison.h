// Gathers digests one at a time, and keeps only what the job's report needs.
#pragma once

#include <set>

#include "compare/advice_poll.h"
#include "compare/cluster_facts.h"
#include "compare/waived_on_nodes.h"

namespace preflight {

class Comparison {
public:
    /// Returns whether it is the first to lead its node. `who` names the rank in a finding.
    bool add(const Digest& digest, const std::string& who);

    const AdvicePoll& advice() const { return advice_; }
    /// In the order in which they were added.
    const Strings& hosts() const { return hosts_; }
    /// For the exchange to add what it found.
    ClusterFacts& facts() { return facts_; }

    /// The ranks' own findings and those of the comparison, before any is merged into its cause.
    Survey findings(const Criteria& criteria, std::vector<WaivedFinding>* waived = nullptr) const;
    /// Turns the first node's judgement into the job's.
    void conclude(Judgement& first, const Criteria& criteria) const;

private:
    struct Merged {
        Finding finding;
        std::string first_host;
        std::set<std::string> hosts;
        bool messages_differ = false;
        bool evidence_differs = false;
    };
    /// What became of one check on all ranks.
    struct Tally {
        bool found = false;
        bool passed = false;
        UnknownOn blind;
    };
    struct Machine {
        std::string host;
        bool has_leader = false;
        std::map<Environment, Strings> ranks_by_variables;
        std::map<Aspect, Strings> traits_given;
    };

    void add_findings(const Digest& digest);
    void add_traits(const Digest& digest, Machine& machine);
    void group_variables(ClusterFacts& facts) const;
    ClusterFacts finished_facts() const;
    CheckResult result_for_job(CheckResult first) const;

    ClusterFacts facts_;
    Strings hosts_;
    std::map<std::string, Machine> machines_;
    std::map<std::string, GpuClaim> gpu_claims_;
    std::map<std::string, Merged> findings_;
    std::map<std::string, Tally> tallies_;
    std::map<std::string, BlindSpot> blind_spots_; ///< by what is missing
    AdvicePoll advice_;
    WaivedOnNodes waived_;
};

} // namespace preflight
