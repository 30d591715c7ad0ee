#include "engine/check.h"

namespace preflight::gpu_recent_xid {

bool concerns_node(const KernelEvent& event) {
    const std::vector<int> codes = {46, 48, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 143, 155, 156, 158};
    return event.kind == "SXid" ? event.fatal : event.kind == "Xid" && contains(codes, event.code);
}

Outcome run(const Input& in) {
    constexpr int recent = 2 * 3600;
    Strings names;
    Strings evidence;
    for (const KernelEvent& event : *in.facts.logs->kernel) {
        if (event.age > recent || !concerns_node(event)) continue;
        const auto is_there = [&](const JobGpu& gpu) { return gpu.address.starts_with(event.address); };
        if (event.kind == "Xid" && event.code != 79 && !any(in.plan.gpus->used, is_there))
            continue; // 79: it fell off the bus
        add_once(names, sformat("{} {}", event.kind, event.code));
        add_once(evidence, sformat("{} {} on {}, {} ago", event.kind, event.code, event.address,
                                   counted(event.age / 60, "minute")));
    }
    if (names.empty()) return passed();
    return Finding{
        Severity::warn, Owner::node,
        sformat("The kernel recently logged {}, a fault of the hardware or driver that may end this job too.",
                prose_list(names)),
        evidence, "look the code up in NVIDIA's Xid catalogue, and reset the GPU or reboot if that has not been done"};
}

const Registration registration({
    .id = "gpu.recent-xid",
    .summary = "The kernel logged a hardware error of a GPU or an NVSwitch in the last two hours",
    .explanation = "Only the Xids count that NVIDIA's own tools and the large clouds hold against the node, and "
                   "fatal SXids. Those that a program causes, such as 13, 31 and 43, do not. The GPU may have been "
                   "reset since, so this is a warning. Reading the log usually needs root.",
    .scope = Scope::node,
    .superseded_by = {"gpu.lost", "gpu.needs-reset", "gpu.remap-failed", "gpu.uncorrected-errors"},
    .run = run,
});

} // namespace preflight::gpu_recent_xid
