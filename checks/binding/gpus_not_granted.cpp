#include "engine/check.h"
#include "platform.h"

namespace preflight::binding_gpus_not_granted {

std::string how_to_grant(const Input& in, const ContainerSpec& spec) {
    if (spec.runtime == Runtime::apptainer) return "add --nv";
    if (spec.runtime == Runtime::podman) return "add --device nvidia.com/gpu=all";
    return worded_for_platform(in, {.kubernetes = "request nvidia.com/gpu in this container's resources.limits",
                                    .docker = "add --gpus all",
                                    .elsewhere = "give it the GPUs",
                                    .compose = "give the service `gpus: all`"});
}

Outcome run(const Input& in) {
    const ContainerSpec& spec = *container_of(in.facts.job);
    const GpuGrant& grant = spec.gpus;
    Finding finding{.subjects = {{Subject::Kind::input, spec.place_or_own(grant.place)}}};
    if (grant.given == Given::unknown) throw Unknown{"which GPUs " + spec.name + " gets was not read"};
    if (grant.given == Given::no) {
        finding.message = sformat("Nothing gives {} the GPUs and their driver. Unless the site does that unasked, CUDA "
                                  "will find no device.",
                                  spec.name);
        finding.fix = how_to_grant(in, spec);
        return finding;
    }
    if (!grant.count) return passed();
    const bool goes_by_profile = !in.facts.devices.known() && in.profile.gpu_count;
    const std::int64_t present = goes_by_profile ? *in.profile.gpu_count : std::ssize(in.facts.devices->gpus);
    const int needed = grant.numbers.empty() ? *grant.count : std::ranges::max(grant.numbers) + 1;
    if (present == 0) return not_applicable("this is no GPU node");
    if (needed <= present) return passed();
    finding.severity = Severity::fail;
    finding.message = sformat("The node has {}, and {} asks for {}, so it will never start there.",
                              counted(static_cast<std::uint64_t>(present), "GPU"), spec.name,
                              grant.numbers.empty() ? std::to_string(needed) : sformat("GPU {}", needed - 1));
    finding.fix = sformat("ask for at most {}, numbered from 0, and for more nodes if the job needs more", present);
    return finding;
}

const Registration registration({
    .id = "binding.gpus-not-granted",
    .summary = "The job's container asks for no GPU, or for more than the node has",
    .explanation = "A container sees the GPUs that its line or its spec asks for. A site can make them the default, as "
                   "with Docker's nvidia runtime or Apptainer's `always use nv`, so asking for none is a warning.",
    .may_read = need::devices,
    .applies = {starts_container()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::binding_gpus_not_granted
