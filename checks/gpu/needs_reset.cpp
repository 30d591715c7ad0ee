#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_needs_reset {

/// An older snapshot has only the words. Any action then counts as a reset.
RecoveryAction action_of(const Gpu& gpu, const Input& in) {
    if (gpu.recovery_code.known()) return static_cast<RecoveryAction>(*gpu.recovery_code);
    return in.assume(gpu.recovery_action, "").empty() ? RecoveryAction::none : RecoveryAction::reset;
}

struct Remedy {
    Severity severity = Severity::fail;
    std::string state;
    std::string fix;
    Action action = Action::reset_gpu;

    bool operator==(const Remedy&) const = default;
};

constexpr const char* reset_or_reboot = "drain the node, then run nvidia-smi --gpu-reset or reboot";

std::optional<Remedy> remedy_for(const JobGpu& gpu, const Input& in) {
    const Gpu& facts = gpu.nvml();
    const std::string must_be_reset = "must be reset: the driver asks for a recovery action";
    switch (action_of(facts, in)) {
    case RecoveryAction::none: {
        const bool pending =
            *gpu.compute_capability >= Version{8} ? facts.row_remap->pending : *facts.retirement_pending;
        if (!pending) return std::nullopt;
        return Remedy{Severity::warn, "must be reset: bad memory stays in use until then", reset_or_reboot};
    }
    case RecoveryAction::reset:
    case RecoveryAction::drain_and_reset: return Remedy{Severity::fail, must_be_reset, reset_or_reboot};
    case RecoveryAction::bus_reset:
        return Remedy{Severity::fail, must_be_reset, "drain the node, then run nvidia-smi --gpu-reset bus or reboot",
                      Action::reboot};
    case RecoveryAction::reboot:
    case RecoveryAction::system_reboot:
        return Remedy{Severity::fail, must_be_reset, "drain the node, then reboot it", Action::reboot};
    case RecoveryAction::drain_p2p:
        return Remedy{Severity::fail, "must take no new job until all peer-to-peer traffic has ended",
                      "end the node's GPU processes, then see with nvidia-smi -q whether the driver still asks for an "
                      "action",
                      Action::none};
    case RecoveryAction::recover_imex:
        return Remedy{Severity::warn, "will need no reset, but NVLink to other nodes may fail until IMEX has recovered",
                      "restart nvidia-imex on the nodes of the domain", Action::service};
    }
    return Remedy{Severity::warn, "may be unfit: the driver asks for an action that is newer than this tool",
                  "see what nvidia-smi -q gives as the GPU recovery action", Action::service};
}

std::string reason_for(const JobGpu& gpu) {
    const std::string action = gpu.nvml().recovery_action.value_or("");
    if (!action.empty()) return "the driver asks for " + action;
    return *gpu.compute_capability >= Version{8} ? "a row remap is pending" : "a page retirement is pending";
}

Outcome run(const Input& in) {
    std::vector<Remedy> remedies;
    affected_gpus(in, [&](const JobGpu& gpu) {
        if (const std::optional<Remedy> own = remedy_for(gpu, in)) add_once(remedies, *own);
        return std::string();
    });
    return mapped(remedies, [&](const Remedy& remedy) {
        const Affected affected =
            affected_gpus(in, [&](const JobGpu& gpu) { return remedy_for(gpu, in) == remedy ? reason_for(gpu) : ""; });
        return Finding{.severity = remedy.severity,
                       .owner = Owner::node,
                       .subjects = affected.subjects,
                       .message = sformat("{} {}.", affected.list(), remedy.state),
                       .evidence = affected.evidence,
                       .fix = remedy.fix,
                       .action = remedy.action};
    });
}

const Registration registration({
    .id = "gpu.needs-reset",
    .summary = "A GPU waits for a reset, a reboot or another recovery",
    .explanation =
        "A row remap or page retirement takes effect only at a reset, and until then the bad memory can "
        "be hit again. If the driver itself asks for a reset, a reboot or an end to peer-to-peer traffic, the GPU is "
        "not fit for work. A recovery of the IMEX domain is not about this GPU, and is a warning.",
    .scope = Scope::node,
    .needs = need::gpus,
    .caused_by = {"gpu.remap-failed"},
    .run = run,
});

} // namespace preflight::gpu_needs_reset
