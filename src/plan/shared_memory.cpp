#include "plan/shared_memory.h"

namespace preflight {
namespace {

constexpr std::int64_t default_buffer = 4 << 20;
constexpr std::uint64_t other_buffers = 5'447'680; // LL128, LL and three headers
constexpr std::uint64_t usual_channels = 2;        // on PCIe, where there is no P2P

std::uint64_t as_size(double bytes) { return bytes < 0x1p63 ? static_cast<std::uint64_t>(bytes) : unlimited; }

} // namespace

SharedMemoryNeed estimate_shared_memory(const Facts& facts, const Plan& plan, bool uses_network) {
    const int ranks = plan.local_ranks();
    const int communicators = std::max(1, count_communicators(facts.job, 2).value_or(1));
    SharedMemoryNeed need;
    if (ranks < 2 && !uses_network) return need;

    // A mesh puts each rank in one communicator for each dimension; a bare count is taken to span all ranks.
    double memberships = static_cast<double>(facts.job.communicators.value_or(0)) * ranks;
    for (const Mesh& mesh : facts.job.meshes)
        for (const int size : mesh.dimensions) memberships += size > 1 ? static_cast<double>(mesh.count) * ranks : 0;
    memberships = std::max<double>(memberships, ranks);
    const std::string users =
        counted(ranks, "rank") + (communicators > 1 ? " in " + counted(communicators, "communicator") : "");
    const auto add = [&](std::uint64_t each, const char* what) {
        const std::uint64_t bytes = as_size(memberships * static_cast<double>(each));
        need.bytes = as_size(static_cast<double>(need.bytes) + static_cast<double>(bytes));
        need.parts.push_back(sformat("{} for {}: {} of {} each", size_text(bytes), users, what, size_text(each)));
    };

    const LocalPaths& local = *plan.local;
    if (uses_network || !plan.connects_lazily()) add(plan.rules.proxy_pool, "a proxy pool");
    if (ranks > 1 && !local.p2p && !local.cumem_host && plan.settings.number("NCCL_SHM_DISABLE", 0) != 1) {
        const std::int64_t buffer = plan.settings.number("NCCL_BUFFSIZE", default_buffer);
        add(usual_channels * (static_cast<std::uint64_t>(buffer > 0 ? buffer : default_buffer) + other_buffers),
            "buffers between GPUs without P2P");
    }
    return need;
}

} // namespace preflight
