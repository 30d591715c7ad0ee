#include "engine/check.h"
#include "gpu/gpus.h"
#include "platform.h"
#include "topology/fabric_start.h"

namespace preflight::gpu_driver_unavailable {

constexpr int cuda_out_of_memory = 2;
constexpr int cuda_no_device = 100;
constexpr int first_mps_error = 805;
constexpr int last_mps_error = 810;
constexpr int nvml_no_permission = 4;
constexpr int nvml_blocked_by_cgroup = 17;
constexpr int nvml_unknown_error = 999;

struct Diagnosis {
    Owner owner;
    std::string message;
    std::string fix;
};

Diagnosis not_given(const Input& in, bool lacks_libraries) {
    const char* in_slurm = lacks_libraries ? "give an enroot container NVIDIA_VISIBLE_DEVICES=all and "
                                             "NVIDIA_DRIVER_CAPABILITIES=compute,utility, or Apptainer --nv"
                                           : "ask for GPUs with --gpus-per-node";
    return {Owner::job,
            "The NVIDIA driver is loaded on the node, but this process was not given its libraries or devices.",
            worded_for_platform(in, {"request nvidia.com/gpu in this container's resources.limits, with "
                                     "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
                                     "start the container with --gpus all", in_slurm, "get access to /dev/nvidia*"})};
}

Diagnosis diagnose(const Input& in, const Nvml& nvml, const Cuda& cuda) {
    const int nvml_error = start_error_of(nvml.library);
    const int cuda_error = start_error_of(cuda.library);
    if (in.facts.devices->kernel_driver.empty() && !nvml.library.started() && !cuda.library.started())
        return {Owner::node, "The node has GPUs, but the NVIDIA driver's kernel module is not loaded.",
                "install or load the NVIDIA driver; after a kernel upgrade, rebuild its module"};
    if (cuda_error == cuda_out_of_memory && in.facts.system->limits.of(Resource::address_space).soft != unlimited)
        return {Owner::job, "CUDA cannot start within this process's limit on address space.",
                "lift it with ulimit -v unlimited"};
    if (cuda_error >= first_mps_error && cuda_error <= last_mps_error && !nvml.library.start_error)
        return {Owner::job, "CUDA cannot start, because an MPS daemon does not serve this process.", how_to_mend_mps};
    if (cuda_error == cuda_no_device && nvml.library.started() &&
        all(nvml.gpus, [](const Gpu& gpu) { return gpu.error || *gpu.mig; }))
        return {Owner::job, "The GPUs are in MIG mode and this process was given no instance, so CUDA finds no device.",
                "ask for a MIG instance, or for a node with whole GPUs"};
    const bool shut_out = cuda_error == cuda_no_device || in.facts.devices->gpus_withheld.value_or(false);
    if (nvml_error == nvml_unknown_error && shut_out && in_container(in))
        return {Owner::job,
                "This container can no longer open its GPUs, so CUDA finds no device. A reload of systemd on the host "
                "does that.",
                "restart the container; to keep it from happening again, have its GPUs passed in through CDI"};
    const bool absent = !nvml.library.load_error.empty() || !cuda.library.load_error.empty();
    if ((absent && in_container(in)) || nvml_error == nvml_no_permission || nvml_error == nvml_blocked_by_cgroup)
        return not_given(in, absent);
    return {Owner::node, "The NVIDIA driver does not start, and NCCL needs both NVML and CUDA.",
            absent ? "install the driver's libraries, in the version of its kernel module"
                   : "read the kernel log, then reload the driver or reboot the node"};
}

Outcome run(const Input& in) {
    if (gpus_present(in.facts) == 0) return not_applicable("there is no GPU");
    Strings troubles;
    if (in.facts.nvml.known() && !in.facts.nvml->library.started())
        troubles.push_back(in.facts.nvml->library.trouble());
    if (in.facts.cuda.known() && !in.facts.cuda->library.started())
        troubles.push_back(in.facts.cuda->library.trouble());
    if (troubles.empty() && !(in.facts.nvml.known() && in.facts.cuda.known()))
        throw Unknown{in.facts.nvml.known() ? in.facts.cuda.reason() : in.facts.nvml.reason()};
    if (troubles.empty()) return passed();

    const auto nvml = in.facts.nvml.value_or({});
    const auto cuda = in.facts.cuda.value_or({});
    if (nvml.library.started() && nvml.gpus.empty() && start_error_of(cuda.library) == cuda_no_device)
        return passed(); // the driver works, and this process was granted no GPU
    if (nvml.library.started() && cuda_waits_for_fabric(in.facts) && fabric_may_still_start(in.facts))
        throw Unknown{"the NVLink fabric is still starting"};
    const Diagnosis diagnosis = diagnose(in, nvml, cuda);
    return Finding{.severity = Severity::fail,
                   .owner = diagnosis.owner,
                   .subjects = {Subject::of(Aspect::driver)},
                   .affects = {Subject::of(Aspect::gpu_count)},
                   .message = diagnosis.message,
                   .evidence = troubles,
                   .fix = diagnosis.fix};
}

const Registration registration({
    .id = "gpu.driver-unavailable",
    .summary = "The NVIDIA driver is missing or does not start",
    .explanation = "NCCL needs the kernel module, libcuda and NVML. If the module is loaded and a container lacks "
                   "the libraries, the container was started without GPUs, which is the job's mistake. Nor is the node "
                   "at fault if its GPUs are in MIG mode with no instance, or if an MPS daemon, which any user can "
                   "start, turns CUDA away.",
    .scope = Scope::node,
    .needs = need::gpus + need::system,
    .may_read = need::daemons,
    .caused_by = {"gpu.lost", "gpu.not-started", "gpu.driver-mismatch", "nccl.wrong-libcuda",
                  "topology.fabric-not-ready", "gpu.mig-enabled"},
    .run = run,
});

} // namespace preflight::gpu_driver_unavailable
