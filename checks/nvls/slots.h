#pragma once

#include "engine/rules.h"

namespace preflight {

/// The multicast slots that the job's communicators will take: one each at first, and on most releases a second at
/// their first NVLS collective.
struct SlotDemand {
    std::int64_t communicators = 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
};

inline SlotDemand slot_demand(const Input& in) {
    const Plan& plan = in.plan;
    const std::int64_t count = plan.nvls->communicators.value_or(0);
    const std::int64_t most = count * plan.rules.most_slots_each;
    return {count, plan.connects_lazily() ? count : most, most};
}

/// Why slots cannot be judged for this job; empty if they can.
inline std::string why_slots_do_not_count(const Input& in) {
    if (!in.plan.nvls->off_because.empty()) return "NVLS is off: " + in.plan.nvls->off_because;
    return in.plan.nvls->communicators ? "" : "no --communicators or --mesh was given";
}

inline std::int64_t slots_of_switch(const Input& in) {
    if (!in.profile.multicast_slots) throw Unknown{"no slot count is known for this switch; a profile can give one"};
    return *in.profile.multicast_slots;
}

/// What this release does when a bind fails, from the known issues.
inline const Rule& failed_bind_rule(const Input& in) {
    const std::string release = in.plan.release->text();
    const std::vector<const Rule*> rules = rules_reported_by("nvls.slots-exhausted", in);
    if (rules.empty()) throw Unknown{"no known issue says what a failed bind does in NCCL " + release};
    return *rules.front();
}

inline Cure nvls_off(bool same_on_every_node) {
    return {.set = {{"NCCL_NVLS_ENABLE", "0"}},
            .cost = "large all-reduces get slower",
            .same_on_every_node = same_on_every_node};
}

inline constexpr const char* how_to_take_fewer_slots =
    "reuse one device mesh, or turn NVLS off (large all-reduces get slower); fewer channels do not help";

} // namespace preflight
