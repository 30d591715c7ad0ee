#include "engine/signals.h"

namespace preflight {
namespace {

std::string yes_if(bool holds) { return holds ? "yes" : ""; }

const JobGpu& first_gpu(const Input& in) {
    if (in.plan.gpus->used.empty()) throw Unknown{"the job has no GPU"};
    return in.plan.gpus->used.front();
}

} // namespace

const std::vector<Signal>& all_signals() {
    static const std::vector<Signal> signals = {
        {"nccl", "the loaded release", [](const Input& in) { return in.plan.release->text(); }},
        {"gpu", "the name of the job's first GPU", [](const Input& in) { return first_gpu(in).name; }},
        {"compute_capability", "of that GPU",
         [](const Input& in) { return first_gpu(in).compute_capability->major_minor(); }},
        {"nvls", "NCCL will use NVLS", [](const Input& in) { return yes_if(in.plan.nvls->off_because.empty()); }},
    };
    return signals;
}

const Signal* find_signal(const std::string& name) {
    return first(all_signals(), [&](const Signal& signal) { return signal.name == name; });
}

} // namespace preflight
