// Which pairs of nodes to try when the job's communicator is broken or slow, and whom their results accuse.
#pragma once

#include "compare/job_trial.h"

namespace preflight {

inline constexpr int most_pair_rounds = 3;
/// Below this share of its peers' busbw a team is slow. A link at half of its rate falls below it.
inline constexpr double share_of_usual = 0.6;

/// The hosts of each pair, no host twice. Rounds 0 and 1 pair each node with its two neighbours in the job's order.
/// Round 2 gives each node that is still in doubt a partner that has proved sound; it is empty if there is none.
std::vector<Strings> pairs_for_round(int round, const Strings& hosts, const std::vector<TeamTrial>& earlier);

class PairVerdicts {
public:
    explicit PairVerdicts(const std::vector<TeamTrial>& pairs);

    /// The busbw that the better pairs of this many GPUs reach, in GB/s.
    double usual_bandwidth(int gpus) const;
    bool is_slow(const TeamTrial& pair) const;
    /// It was in a pair that worked at the usual speed.
    bool is_cleared(const std::string& host) const;
    /// Those that no pair cleared, and that were broken (or slow) with two partners, one of them cleared.
    Strings broken_nodes() const;
    Strings slow_nodes() const;

private:
    struct Partners {
        Strings good;
        Strings broken;
        Strings slow;
    };

    Strings accused_by(Strings Partners::*kind) const;

    std::map<int, double> usual_; ///< by the pair's number of GPUs
    std::map<std::string, Partners> partners_;
};

} // namespace preflight
