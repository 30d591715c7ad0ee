// Values that ranks leave for each other: with the launcher, or else with the first node.
#pragma once

#include <functional>

#include "engine/judge.h"
#include "os/tcp.h"

namespace preflight {

struct LeavingPlan {
    std::vector<int> ranks; ///< those that rank 0 last heard from; the others do not know
    bool all_will_leave = false;
    Deadline soon;   ///< for ranks that may never come
    Deadline latest; ///< for those that will
};

/// Every method throws Unknown if the service fails.
class Exchange {
public:
    using Receiver = std::function<void(int rank, const std::string& value)>;

    Exchange() = default;
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    virtual ~Exchange() = default;

    int rank() const { return rank_; }
    int size() const { return size_; }

    virtual void put(const std::string& key, const std::string& value) = 0;
    /// Hands over the value of each rank that puts one in time. One that is too large is cut just above the limit.
    virtual void gather(const std::vector<int>& ranks, const std::string& key, Deadline deadline,
                        const Receiver& receive) = 0;
    /// Rank 0 calls it once it waits for no more ranks. Returns those that more than one process claimed.
    virtual std::vector<int> close_membership() = 0;
    /// Keeps rank 0's values within reach until the other ranks have read them.
    virtual void leave(const LeavingPlan& leaving) = 0;

    std::optional<std::string> get(int from, const std::string& key, Deadline deadline) {
        std::optional<std::string> found;
        gather({from}, key, deadline, [&](int /*rank*/, const std::string& value) { found = value; });
        return found;
    }

protected:
    int rank_ = 0;
    int size_ = 1;
};

enum class ExchangeKind { torch_store, pmix, gang, meeting_point };

inline bool is_served_by_first_node(ExchangeKind kind) {
    return kind == ExchangeKind::gang || kind == ExchangeKind::meeting_point;
}

/// Nothing for a pod that is known to have no peers. Otherwise it throws InputError, with the ways to launch, if this
/// process has none.
std::optional<ExchangeKind> choose_exchange(const Environment& environment, const PlannedNode& node);
std::unique_ptr<Exchange> open_torch_store(const Environment& environment, Deadline deadline);
std::unique_ptr<Exchange> open_pmix(const Environment& environment);

} // namespace preflight
