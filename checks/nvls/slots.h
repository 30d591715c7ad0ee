#pragma once

#include "preconditions.h"

namespace preflight {

inline bool declares_communicators(const Input& in) { return declares_communicators(in.facts.job); }

inline SlotDemand slot_demand(const Input& in) {
    return slot_demand(in.facts.job, declared_communicators(in.facts.job, in.plan), in.plan);
}

inline Precondition nvls_is_on() {
    return {.needs = need::variables, .obstacle = [](const Input& in) -> std::optional<std::string> {
                if (in.plan.nvls->is_on()) return std::nullopt;
                return "NVLS is off: " + describe(*in.plan.nvls->obstacle, in.plan);
            }};
}

inline Precondition communicators_counted() {
    return unless([](const Input& in) { return !declares_communicators(in); },
                  "no --communicators, --mesh or --parallel was given");
}

inline std::uint64_t slots_of_switch(const Input& in) {
    if (!in.profile.multicast_slots) throw Unknown{"no slot count is known for this switch; a profile can give one"};
    return static_cast<std::uint64_t>(*in.profile.multicast_slots);
}

/// What this release does when a bind fails, from the known issues.
inline const KnownIssue& failed_bind_issue(const Input& in) {
    const std::string release = in.plan.release->text();
    const std::vector<const KnownIssue*> issues = in.issues_reported_by("nvls.slots-exhausted");
    if (issues.empty()) throw Unknown{"no known issue says what a failed bind does in NCCL " + release};
    return *issues.front();
}

inline Cure nvls_off() { return {.set = {{"NCCL_NVLS_ENABLE", "0"}}}; }

inline constexpr const char* how_to_take_fewer_slots =
    "reuse one device mesh, or turn NVLS off (large all-reduces get slower); fewer channels do not help";

} // namespace preflight
