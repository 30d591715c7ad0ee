// One rank's part in checking the whole job. Every rank sends its digest, and then does what rank 0 orders until the
// order is the verdict.
#pragma once

#include "cluster/rdma_ring.h"
#include "cluster/team_player.h"
#include "report/report.h"

namespace preflight {

struct ClusterRequest {
    Facts facts;
    const Criteria& criteria;
    Report report; ///< this rank's own
    bool leads_node = false;
    bool apply = false;
    bool job_follows = false; ///< in this same task
    bool has_own_log = false; ///< as a pod has, so every node shows the job's report
    bool makes_page = false;
    double timeout = 0;
    Deadline start;
    std::function<void(const std::string& trial)> announce; ///< an empty text says that the trials are over

    /// When this share of the timeout will have passed.
    Deadline at(double share) const {
        return start + (deadline_in(share * timeout) - std::chrono::steady_clock::now());
    }
    double trial_seconds() const { return std::min(3.0, timeout / 20); }
};

class Member {
public:
    Member(Exchange& exchange, const ClusterRequest& request);

    /// Carries out an order other than the verdict, and puts the answer under `answer_key(round)`.
    void obey(const Order& order, int round);

    const Digest& digest() const { return digest_; }
    const Report& report() const { return report_; }

private:
    std::string answer_to(const Order& order, int round);
    void describe_self();
    void apply(const Order& order);
    TrialResults try_neighbours(const Order& order);

    Exchange* exchange_;
    const ClusterRequest* request_;
    Facts facts_;
    Report report_;
    Digest digest_;
    RdmaRing rdma_;
    TeamPlayer player_;
};

/// The share of the timeout by which every trial has ended, so that the verdict still reaches all ranks.
inline constexpr double trials_by = 0.9;

inline constexpr const char* hello_key = "hello";
inline constexpr const char* conclusion_key = "conclusion";
inline std::string order_key(int round) { return sformat("order-{}", round); }
inline std::string answer_key(int round) { return sformat("answer-{}", round); }

} // namespace preflight
