#include "live/recovery.h"

#include <thread>

#include <sys/wait.h>

#include "base/lists.h"
#include "os/children.h"
#include "plan/gpus.h"
#include "probe/probes.h"

namespace preflight {
namespace {

std::string first_unfit_gpu(const Strings& uuids) {
    const Nvml nvml = probe_nvml();
    for (const std::string& uuid : uuids) {
        const Gpu* gpu = first(nvml.gpus, [&](const Gpu& each) { return each.uuid == uuid; });
        if (gpu == nullptr || gpu->error) return "a GPU did not answer after the hang";
        if (const std::string action = gpu->recovery_action.value_or(""); !action.empty())
            return sformat("GPU {} needs {} after the hang", gpu->index, action);
        if (attempt([&] { return is_busy({.nvml_facts = gpu}); }).value_or(true))
            return sformat("GPU {} stayed busy after the hang", gpu->index);
    }
    return "";
}

} // namespace

std::string wait_for_gpus(const Strings& uuids, int killed_child, Deadline deadline) {
    constexpr std::chrono::milliseconds between_looks{200};
    while (killed_child > 0 && waitpid(killed_child, nullptr, WNOHANG) == 0) {
        if (has_passed(deadline)) return "the trial that hung is stuck in the driver";
        std::this_thread::sleep_for(between_looks);
    }
    const ChildTask look{.work = [&] { return first_unfit_gpu(uuids); }};
    for (;;) {
        const Seconds left = std::max<Seconds>(deadline - std::chrono::steady_clock::now(), Seconds(1));
        const ChildResult result = run_children({look}, left).front();
        if (!result.delivered) return "the driver did not answer after the hang";
        if (result.output.empty() || has_passed(deadline)) return result.output;
        std::this_thread::sleep_for(between_looks);
    }
}

} // namespace preflight
