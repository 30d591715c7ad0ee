#include "engine/check.h"
#include "platform.h"
#include "preconditions.h"

namespace preflight::limits_memlock {

Outcome run(const Input& in) {
    const Limits& limits = in.facts.system->limits;
    if (limits.may_lock_memory) return passed();
    const Limit limit = limits.of(Resource::memlock);
    const auto least = static_cast<std::uint64_t>(*in.profile.memlock_fail);
    const auto enough = std::max(least, static_cast<std::uint64_t>(*in.profile.memlock_warn));
    if (limit.soft >= enough) return passed();
    if (!in.plan.network->uses_rdma()) return not_applicable("RDMA is not used");
    const bool fatal = limit.soft < least;
    return Finding{
        .severity = in.if_networked(fatal ? Severity::fail : Severity::warn),
        .owner = Owner::job,
        .subjects = {Subject::limit(Resource::memlock)},
        .affects = {Subject::every(Subject::Kind::port)},
        .message = sformat(
            "The memlock limit is {} and the job lacks CAP_IPC_LOCK. RDMA should have {} or more, so ibv_reg_mr {} "
            "fail with \"Cannot allocate memory\".",
            size_text(limit.soft), size_text(enough), fatal ? "will" : "may"),
        .evidence = {"the hard limit is " + (limit.hard == unlimited ? "unlimited" : size_text(limit.hard))},
        .fix = limit.hard >= enough
                   ? "raise the soft limit with ulimit -l"
                   : worded_for_platform(in, {"give the container securityContext: {capabilities: {add: [IPC_LOCK]}}",
                                              "start the container with --ulimit memlock=-1",
                                              "submit with --propagate=NONE, and run slurmd with LimitMEMLOCK=infinity",
                                              "set memlock to unlimited in /etc/security/limits.conf, or "
                                              "LimitMEMLOCK=infinity in the service",
                                              "give the service `ulimits: {memlock: -1}`"}),
        .cures = {{.raise = {{Resource::memlock, limit.hard}}}}};
}

const Registration registration({
    .id = "limits.memlock",
    .summary = "Too little memory may be locked for RDMA",
    .explanation =
        sformat("Verbs pins NCCL's buffers, and without CAP_IPC_LOCK that counts against the memlock limit. "
                "NCCL states no threshold. The estimate is a failure below {} and a warning below {}; a profile "
                "can change both. Root in a user namespace does not have the capability where it counts.",
                size_text(static_cast<std::uint64_t>(*Profile().memlock_fail)),
                size_text(static_cast<std::uint64_t>(*Profile().memlock_warn))),
    .needs = need::system,
    .may_read = need::network,
    .applies = {may_use_network()},
    .run = run,
});

} // namespace preflight::limits_memlock
