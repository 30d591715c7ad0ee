#include "engine/check.h"
#include "gpu/gpus.h"

namespace preflight::gpu_in_use {

Outcome run(const Input& in) {
    const Affected affected = affected_gpus(in, [&](const JobGpu& gpu) {
        if (is_another_ranks(gpu, in.plan)) return std::string();
        const GpuMemory& memory = *gpu.nvml().memory;
        if (!is_occupied(memory)) return std::string();
        const Strings holders =
            mapped(gpu.nvml().processes.value_or({}), [](const GpuProcess& p) { return sformat("process {}", p.pid); });
        return sformat("{} of {} is held by {}", size_text(memory.used), size_text(memory.total),
                       holders.empty() ? "a process that cannot be seen from here" : prose_list(holders));
    });
    if (affected.empty()) return passed();
    return Finding{.severity = Severity::warn,
                   .owner = Owner::node,
                   .subjects = affected.subjects,
                   .message =
                       sformat("Another process is using {}, so the job may run out of GPU memory.", affected.list()),
                   .evidence = affected.evidence,
                   .fix = "end that process if it is left over, or give the job other GPUs"};
}

const Registration registration({
    .id = "gpu.in-use",
    .summary = "Another process holds much of a GPU's memory",
    .explanation = "It is often a rank left over from an earlier job. A prolog never judges this, because on a "
                   "shared node other jobs rightly use other GPUs. A display server's share raises nothing.",
    .scope = Scope::pod,
    .needs = need::gpus,
    .caused_by = {"gpu.cannot-be-opened"},
    .action = Action::none,
    .run = run,
});

} // namespace preflight::gpu_in_use
