#include "plan/plan.h"

#include "plan/rails.h"

#include "base/lists.h"

namespace preflight {
namespace {

const Resolution* choose_resolution(const Facts& facts, const Environment& environment) {
    const Resolution* resolution = first(facts.software->resolutions, [&](const Resolution& candidate) {
        return candidate.ld_preload == variable_text(environment, "LD_PRELOAD") &&
               candidate.ld_library_path == variable_text(environment, "LD_LIBRARY_PATH");
    });
    if (resolution == nullptr) throw Unknown{"the libraries were not resolved for this LD_LIBRARY_PATH and LD_PRELOAD"};
    return resolution;
}

void require_conf_files(const Plan& plan) {
    if (plan.settings.unread) throw Unknown{plan.settings.unread->reason};
}

bool has_peer_memory(const Facts& facts, const Plan& plan) {
    return any(plan.behaviour.peer_memory,
               [&](const std::string& path) { return contains(facts.devices->peer_memory, path); });
}

bool gpus_export_dma_buf(const Facts& facts, const Plan& plan) {
    return plan.settings.number("NCCL_DMABUF_ENABLE", 1) != 0 && driver_api(facts) >= Version{11, 7} &&
           all(plan.gpus->used, [](const JobGpu& gpu) { return *gpu.cuda().dma_buf; });
}

GpuDirect plan_gpudirect(const Facts& facts, const Plan& plan) {
    if (!all(plan.gpus->used, [](const JobGpu& gpu) { return *gpu.cuda().gpudirect; })) return GpuDirect::none;
    if (has_peer_memory(facts, plan)) return GpuDirect::peer_memory;
    const bool dma_buf = gpus_export_dma_buf(facts, plan) &&
                         all(plan.network->used_ports(), [](const Port& port) { return *port.device->dma_buf; });
    return dma_buf ? GpuDirect::dma_buf : GpuDirect::none;
}

bool has_p2p(const Plan& plan) {
    if (p2p_level_in(plan.settings, plan.behaviour) == PathType::loc) return false;
    if (plan.gpus->used.size() < 2) return true;
    if (plan.routes->doubt_of_peers) throw Unknown{*plan.routes->doubt_of_peers};
    return !plan.routes->uses(Carrier::shm) && !plan.routes->uses(Carrier::net);
}

/// The variable decides if it is set. Otherwise NCCL chooses.
bool is_chosen(const Plan& plan, const char* variable, const std::function<bool()>& automatic) {
    const std::int64_t value = plan.settings.number(variable, -1);
    return value < 0 ? automatic() : value != 0;
}

bool uses_cumem(const Facts& facts, const Plan& plan) {
    return is_chosen(plan, "NCCL_CUMEM_ENABLE", [&] {
        return plan.behaviour.cumem_by_default && driver_api(facts) >= Version{12} &&
               all(plan.gpus->used, [](const JobGpu& gpu) { return *gpu.cuda().virtual_memory; });
    });
}

bool uses_cumem_host(const Facts& facts, const Plan& plan) {
    if (!plan.behaviour.has_cumem_host || plan.cuda_build() < Version{12, 2}) return false;
    const auto by_default = [&] { return plan.behaviour.cumem_host_by_default && driver_api(facts) >= Version{12, 6}; };
    return is_chosen(plan, "NCCL_CUMEM_HOST_ENABLE", by_default) && uses_cumem(facts, plan) &&
           driver_api(facts) >= Version{12, 2};
}

void assume_sound_multicast(Plan& plan) {
    plan.local.cumem = is_chosen(plan, "NCCL_CUMEM_ENABLE", [&] { return plan.behaviour.cumem_by_default; });
    plan.nvls = plan_nvls_for_any_node(plan);
}

/// A profile's GPUs have no driver to ask.
bool has_multicast_by_profile(const Facts& facts, const Plan& plan) {
    return facts.foresight && facts.foresight->node == Foresight::Node::profile && plan.gpus.known() &&
           any(plan.gpus->used, [](const JobGpu& gpu) { return gpu.compute_capability.known(); });
}

} // namespace

const NcclLibrary* Plan::nccl() const { return (*libraries)->nccl ? &*(*libraries)->nccl : nullptr; }

Version Plan::cuda_build() const {
    constexpr Version recent{13, 0};
    const NcclLibrary* library = libraries.known() ? nccl() : nullptr;
    return library != nullptr ? library->cuda.value_or(recent) : recent;
}

int Plan::local_ranks() const {
    if (shape.local_ranks) return shape.local_ranks->value;
    return static_cast<int>(gpus->visible.size());
}

std::int64_t Plan::total_ranks() const {
    if (shape.world_size) return shape.world_size->value;
    return std::int64_t{local_ranks()} * (shape.nodes ? shape.nodes->value : 1);
}

bool Plan::sees_every_rank() const { return std::ssize(gpus->used) == local_ranks(); }

std::vector<int> Plan::island_sizes() const {
    if (!routes.known() || routes->islands.empty() || !sees_every_rank()) return {local_ranks()};
    return mapped(routes->islands, [](const Island& island) { return static_cast<int>(island.size()); });
}

bool Plan::lets_ranks_share_gpu() const {
    return behaviour.can_share_gpu && settings.number("NCCL_MULTI_RANK_GPU_ENABLE", 0) == 1;
}

const std::vector<JobGpu>& Plan::networked_gpus() const {
    static const std::vector<JobGpu> one_of_no_place(1);
    return gpus.known() ? gpus->used : one_of_no_place;
}

bool Plan::uses_network() const {
    if (has_other_nodes() || (routes.known() && routes->uses(Carrier::net))) return true;
    return settings.number("NCCL_SHM_DISABLE", 0) == 1 && !*local.p2p && local_ranks() > 1;
}

bool Plan::connects_lazily() const {
    return behaviour.connects_lazily && settings.number("NCCL_RUNTIME_CONNECT", 1) != 0 && *local.cumem;
}

bool Plan::has_nvlink_between_nodes() const {
    return shape.spans_nodes() && !gpus->used.empty() && all(gpus->used, [](const JobGpu& gpu) {
               const Fabric& fabric = *gpu.nvml().fabric;
               return fabric.state == FabricState::completed && !fabric.cluster.empty();
           });
}

bool Plan::uses_mnnvl() const {
    if (behaviour.mnnvl_needs_p2p && p2p_level_in(settings, behaviour) == PathType::loc &&
        settings.number("NCCL_MNNVL_ENABLE", 2) != 1)
        return false;
    return behaviour.has_mnnvl && settings.number("NCCL_MNNVL_ENABLE", 2) != 0 && has_nvlink_between_nodes() &&
           *local.cumem;
}

bool Plan::joins_nodes_by_nvlink() const {
    return p2p_level_in(settings, behaviour) != PathType::loc && uses_mnnvl() && all(gpus->used, behind_nvswitch);
}

GpuDirect gpudirect_of(const Port& port, const Facts& facts, const Plan& plan) {
    if (has_peer_memory(facts, plan)) return GpuDirect::peer_memory;
    return gpus_export_dma_buf(facts, plan) && *port.device->dma_buf ? GpuDirect::dma_buf : GpuDirect::none;
}

Version driver_api(const Facts& facts) {
    if (facts.cuda.known() && facts.cuda->api_version.known()) return *facts.cuda->api_version;
    return *facts.nvml->cuda_version;
}

Plan make_plan(const Facts& facts) {
    const Environment environment = job_environment(facts);
    Plan plan{.libraries = attempt([&] { return choose_resolution(facts, environment); })};
    plan.release = attempt([&] {
        if (plan.nccl() == nullptr) throw Unknown{"no libnccl was found"};
        return *plan.nccl()->version;
    });
    plan.behaviour = behaviour_of(plan.release.value_or(newest_source));
    plan.settings = read_settings(facts, plan.behaviour);
    plan.shape = plan_shape(facts.job, environment);
    plan.gpus = attempt([&] { return plan_gpus(facts, plan.settings, plan.shape); });
    if (plan.shape.rank_for_each_gpu && plan.gpus.known() && !plan.gpus->visible.empty())
        plan.shape.local_ranks = Count{static_cast<int>(plan.gpus->visible.size()), *plan.shape.rank_for_each_gpu};
    const std::optional<Parallelism>& sizes = reading_of(facts.job).parallelism;
    plan.outgrows_node = !plan.shape.nodes && sizes && sizes->is_whole && facts.devices.known() &&
                         !facts.devices->gpus.empty() && sizes->product > std::ssize(facts.devices->gpus);
    plan.rendezvous = plan_rendezvous(facts, environment, plan.shape);
    plan.sockets = attempt([&] {
        require_conf_files(plan);
        return plan_sockets(facts, plan.settings, plan.behaviour);
    });
    plan.network = attempt([&] {
        return plan_network(facts, plan.libraries, plan.settings, plan.behaviour, !plan.sockets->others.empty());
    });
    plan.gpudirect = attempt([&] { return plan_gpudirect(facts, plan); });
    plan.local.cumem = attempt([&] { return uses_cumem(facts, plan); });
    plan.local.cumem_host = attempt([&] { return uses_cumem_host(facts, plan); });
    plan.tree = plan_tree(facts, plan);
    if (plan.network.known()) mark_fabric(plan);
    plan.rails = attempt([&] { return plan_rails(plan); });
    plan.routes = attempt([&] { return plan_routes(facts, plan); });
    plan.local.p2p = attempt([&] { return has_p2p(plan); });
    plan.nvls = attempt([&] {
        require_conf_files(plan);
        return plan_nvls(plan);
    });
    if (has_multicast_by_profile(facts, plan)) assume_sound_multicast(plan);
    return plan;
}

Plan make_plan_for_any_node(const Facts& facts, bool has_multicast) {
    Plan plan = make_plan(facts);
    if (has_multicast) assume_sound_multicast(plan);
    return plan;
}

} // namespace preflight
