#include "engine/check.h"
#include "gpu/nvml_errors.h"

namespace preflight::gpu_lost {

Subjects spoiled_by_lost_gpu(const Input& in) {
    Subjects spoiled = {Subject::of(Aspect::gpu_count), Subject::of(Aspect::driver)};
    // Without a switch, the other GPUs' links end at the lost one.
    const bool switched = attempt([&] { return any(in.plan.gpus->granted, behind_nvswitch); }).value_or(false);
    if (!switched) spoiled.push_back(Subject::every(Subject::Kind::nvlinks));
    return spoiled;
}

std::string message_for(const Strings& names, const std::vector<int>& codes, bool stops_job, const Input& in) {
    const bool one = names.size() == 1;
    std::string state = one ? "is " : "are ";
    state += contains(codes, nvml_gpu_is_lost) ? "lost" : "failing the driver's calls";
    const bool waits_for_reset = codes == std::vector{nvml_reset_required};
    if (waits_for_reset) state = sformat("cannot be used until {} reset", one ? "it is" : "they are");
    const std::string fault = sformat("{} {}", prose_list(names), state);
    if (!stops_job) return fault + ". This job can run on the others, but the node needs repair.";
    if (waits_for_reset || !in.plan.behaviour.opens_hidden_gpus) return fault + ", so the job will fail.";
    return fault + ". NCCL opens every GPU of the node, so it will fail even in a job that uses others.";
}

Outcome run(const Input& in) {
    const Nvml& nvml = *in.facts.nvml;
    Subjects subjects;
    Strings names;
    Strings evidence;
    std::vector<int> codes;
    bool stops_job = false;
    if (const int code = start_error_of(nvml.library); code == nvml_gpu_is_lost || code == nvml_reset_required) {
        stops_job = true;
        codes.push_back(code);
        subjects.push_back(Subject::every(Subject::Kind::gpu));
        names.emplace_back("A GPU");
        evidence.push_back(nvml.library.trouble());
    } else if (!nvml.library.started()) {
        throw Unknown{"NVML did not start"};
    }
    for (const Gpu& gpu : nvml.gpus) {
        if (!gpu.error || is_denied(*gpu.error)) continue;
        stops_job |= !job_escapes(gpu, *gpu.error, in);
        add_once(codes, gpu.error->code);
        subjects.push_back(Subject::gpu(gpu.index));
        names.push_back(sformat("GPU {}", gpu.index));
        evidence.push_back(sformat("{}: {}", names.back(), gpu.error->describe()));
    }
    if (names.empty()) return passed();
    return Finding{.severity = stops_job ? Severity::fail : Severity::warn,
                   .owner = Owner::node,
                   .subjects = subjects,
                   .affects = spoiled_by_lost_gpu(in),
                   .message = message_for(names, codes, stops_job, in),
                   .evidence = evidence,
                   .fix = "power-cycle the node; if it happens again, have the GPU reseated or replaced",
                   .action = codes == std::vector{nvml_reset_required} ? Action::reset_gpu : Action::reboot};
}

const Registration registration({
    .id = "gpu.lost",
    .summary = "A GPU does not answer",
    .explanation =
        "A GPU is dead if any call answers that it is lost or must be reset, or if a call on which NCCL stops fails "
        "twice. Before 2.32.3 NCCL opens every GPU through NVML when it starts, so one that has fallen off the bus "
        "stops even a job that does not use it. Later releases open only the GPUs that CUDA shows. A job that is sure "
        "not to meet the error gets a warning. A GPU that this process merely may not open is no fault of the node.",
    .scope = Scope::node,
    .needs = need::gpus,
    .may_read = need::variables,
    .lessens_hardware = true,
    .run = run,
});

} // namespace preflight::gpu_lost
