#include "engine/check.h"
#include "plan/shared_memory.h"
#include "platform.h"

namespace preflight::shm_too_small {

std::string how_to_enlarge(const Input& in, std::uint64_t needed) {
    constexpr std::uint64_t gibibyte = 1 << 30;
    const std::uint64_t size = needed / gibibyte * 2 + 2;
    return worded_for_platform(in, {"mount a volume emptyDir: {medium: Memory} at /dev/shm in this container",
                                    sformat("start the container with --shm-size={}g or --ipc=host", size), "",
                                    sformat("enlarge it: mount -o remount,size={}G /dev/shm", size),
                                    sformat("give the service `shm_size: {}g` or `ipc: host`", size)});
}

std::string place_of_size(const Input& in) {
    const ContainerSpec* spec = container_of(in.facts.job);
    return spec != nullptr ? spec->place_or_own(spec->shm.place) : "";
}

SharedMemoryNeed need_of(const Input& in) {
    if (!in.profile.shm_bytes) return estimate_shared_memory(in.facts, in.plan);
    const auto bytes = static_cast<std::uint64_t>(*in.profile.shm_bytes);
    return {.bytes = {bytes, bytes}, .parts = {"as the profile says"}};
}

/// `amount` is what NCCL needs, and what comes of the lack.
Finding shortage(const Input& in, Severity severity, const SharedMemoryNeed& need, const std::string& amount) {
    const SharedMemory& memory = *in.facts.system->shared_memory;
    const std::uint64_t needed = severity == Severity::warn ? need.bytes.most : need.bytes.least;
    const bool occupied = memory.error.empty() && memory.size >= needed;
    std::string fix = how_to_enlarge(in, need.bytes.most);
    if (occupied) fix.insert(0, "remove what earlier jobs left in /dev/shm, or ");
    if (!memory.error.empty()) fix = "mount a writable tmpfs at /dev/shm";
    const std::string state = memory.error.empty()
                                  ? sformat("has {} free of {}", size_text(memory.free), size_text(memory.size))
                                  : sformat("cannot be written ({})", memory.error);
    return {.severity = severity,
            .owner = !in_container(in) && (occupied || !memory.error.empty()) ? Owner::node : Owner::job,
            .subjects = {Subject::of(Aspect::shared_memory)},
            .message = sformat("/dev/shm {} and NCCL needs {} stop with \"failed to extend /dev/shm/nccl-...\".", state,
                               amount),
            .evidence = need.parts,
            .fix = fix,
            .place = place_of_size(in)};
}

Outcome run(const Input& in) {
    const SharedMemory& memory = *in.facts.system->shared_memory;
    const std::uint64_t available = memory.error.empty() ? memory.free : 0;
    const SharedMemoryNeed need = need_of(in);
    if (need.bytes.least > available)
        return shortage(in, Severity::fail, need, sformat("at least {}. It will", size_text(need.bytes.least)));
    if (need.bytes.most > available)
        return shortage(in, Severity::warn, need,
                        sformat("{} to {}, by the rings that it finds. It may", size_text(need.bytes.least),
                                size_text(need.bytes.most)));
    if (!in.plan.shape.nodes && !in.profile.shm_bytes)
        if (const SharedMemoryNeed more = estimate_shared_memory(in.facts, in.plan, true); more.bytes.least > available)
            return shortage(in, Severity::info, more,
                            sformat("at least {} if the job has several nodes. It will", size_text(more.bytes.least)));
    in.doubt = need.may_be_more;
    if (memory.size > ShmGrant::usual_bytes || !memory.error.empty()) return passed();
    return Finding{.severity = Severity::info,
                   .owner = Owner::job,
                   .subjects = {Subject::of(Aspect::shared_memory)},
                   .message = sformat("/dev/shm is {}. That does for NCCL in this job, but data loaders need more.",
                                      size_text(memory.size)),
                   .fix = how_to_enlarge(in, 0),
                   .place = place_of_size(in)};
}

const Registration registration({
    .id = "shm.too-small",
    .summary = "/dev/shm has less free space than this release will need",
    .explanation = "Each rank that uses the network keeps a proxy pool there, 4 to 70 MiB by release, for each "
                   "communicator. So does every rank if lazy connection is off. GPUs without P2P also exchange data "
                   "through it unless cuMem host memory is on. A job that has only NVLink needs almost nothing. The "
                   "exact need follows from NCCL's rings, so it is a failure below the least and a warning below the "
                   "most. A profile can replace both.",
    .needs = need::system + need::variables + need::gpus,
    .may_read = need::rails,
    .run = run,
});

} // namespace preflight::shm_too_small
