#include "engine/check.h"
#include "nccl/xids.h"

namespace preflight::gpu_recent_xid {

bool concerns_node(const KernelEvent& event) {
    if (event.kind == KernelEvent::Kind::switch_xid) return event.fatal;
    if (event.kind != KernelEvent::Kind::xid) return false;
    const XidKind kind = kind_of_xid(event.code);
    return kind == XidKind::node || (kind == XidKind::graded && event.fatal);
}

/// Nothing if it is another job's GPU.
std::optional<Subject> subject_of(const KernelEvent& event, const Input& in) {
    constexpr int fell_off_the_bus = 79;
    if (event.kind == KernelEvent::Kind::switch_xid) return Subject::of(Aspect::fabric);
    const auto is_there = [&](const JobGpu& gpu) { return gpu.address.starts_with(event.address); };
    if (event.code != fell_off_the_bus && !any(in.plan.gpus->used, is_there)) return std::nullopt;
    const JobGpu* gpu = in.plan.gpus.known() ? first(in.plan.gpus->granted, is_there) : nullptr;
    return gpu != nullptr && gpu->nvml_facts != nullptr ? Subject::gpu(gpu->index) : Subject::of(Aspect::gpu_count);
}

Outcome run(const Input& in) {
    constexpr int recent = 2 * 3600;
    Subjects subjects;
    Strings names;
    Strings evidence;
    for (const KernelEvent& event : *in.facts.logs->kernel) {
        const std::optional<Subject> subject =
            event.age <= recent && concerns_node(event) ? subject_of(event, in) : std::nullopt;
        if (!subject) continue;
        add_once(subjects, *subject);
        add_once(names, sformat("{} {}", name_of(event.kind), event.code));
        add_once(evidence, sformat("{} {} on {}, {} ago", name_of(event.kind), event.code, event.address,
                                   counted(event.age / 60, "minute")));
    }
    if (names.empty()) return passed();
    return Finding{
        .severity = Severity::warn,
        .owner = Owner::node,
        .subjects = subjects,
        .message =
            sformat("The kernel recently logged {}, a fault of the hardware or driver that may end this job too.",
                    prose_list(names)),
        .evidence = evidence,
        .fix = "look the code up in NVIDIA's Xid catalogue, and reset the GPU or reboot if that has not been done"};
}

const Registration registration({
    .id = "gpu.recent-xid",
    .summary = "The kernel logged a hardware error of a GPU or an NVSwitch in the last two hours",
    .explanation = "Only the Xids count that NVIDIA's own tools and the large clouds hold against the node, and "
                   "SXids and Blackwell's NVLink errors (144 to 150) that are marked fatal. Those that a program "
                   "causes, such as 13, 31 and 43, do not. The GPU may have been "
                   "reset since, so this is a warning. Reading the log usually needs root.",
    .scope = Scope::node,
    .needs = need::gpus + need::logs,
    .caused_by = {"gpu.lost", "gpu.not-started", "gpu.needs-reset", "gpu.remap-failed", "gpu.uncorrected-errors"},
    .action = Action::reboot,
    .run = run,
});

} // namespace preflight::gpu_recent_xid
