#include "live/trial_plan.h"

#include "base/lists.h"
#include "compare/choices.h"
#include "live/ladder.h"
#include "live/slow_start.h"
#include "plan/peer_pairs.h"
#include "plan/rails.h"
#include "plan/speed.h"
#include "site/profiles.h"

namespace preflight {
namespace {

/// A GPU that cannot be asked counts as busy.
bool is_free(const JobGpu& gpu) {
    return !gpu.uuid.empty() && !attempt([&] { return is_busy(gpu); }).value_or(true);
}

Strings free_among(const std::vector<JobGpu>& gpus, const Plan& plan) {
    if (plan.gpus->mig_instances) throw Unknown{"the job's devices are MIG instances"};
    return mapped(filtered(gpus, is_free), &JobGpu::uuid);
}

/// The bandwidth levels off with the size, so it is as large as it may be: the trial must still end in time if it is
/// a hundred times too slow, and NCCL needs memory too.
std::uint64_t message_size(const Strings& gpus, const Plan& plan, const Profile& profile) {
    constexpr std::uint64_t mebibyte = 1 << 20;
    constexpr std::uint64_t most_nanoseconds = 10'000'000;
    if (profile.all_reduce_mib)
        return static_cast<std::uint64_t>(std::max<std::int64_t>(1, *profile.all_reduce_mib)) * mebibyte;
    std::uint64_t bytes = 1024 * mebibyte;
    if (const Fact<double> busbw = busbw_for_trial(plan, large_message); busbw.known())
        while (bytes < large_message && nanoseconds_at(*busbw, 2 * bytes, plan.total_ranks()) <= most_nanoseconds)
            bytes *= 2;
    for (const JobGpu& gpu : plan.gpus->used) {
        if (!contains(gpus, gpu.uuid) || gpu.nvml_facts == nullptr) continue;
        const GpuMemory memory = gpu.nvml().memory.value_or({});
        while (memory.total > memory.used && bytes > mebibyte && bytes > (memory.total - memory.used) / 4) bytes /= 2;
    }
    return bytes;
}

AllReduceRequest request_on(const std::vector<JobGpu>& gpus, const Plan& plan) {
    const NcclLibrary* nccl = plan.nccl();
    if (nccl == nullptr) throw Unknown{"no libnccl was found"};
    if (nccl->route == Route::linked_in) throw Unknown{"NCCL is linked into the program, and cannot be run alone"};
    const Strings uuids = free_among(gpus, plan);
    if (uuids.empty()) throw Unknown{gpus.empty() ? "the job has no GPU here" : "the job's GPUs are busy"};
    AllReduceRequest request{.gpus = uuids, .library = nccl->path};
    if (plan.network.known() && plan.network->plugin != nullptr) {
        request.plugin = plan.network->plugin->path;
        request.takes_plugin_path = contains(plugin_file_names("net", request.plugin, plan.behaviour), request.plugin);
    }
    return request;
}

/// A job that is only these GPUs of this node, as the trial is.
Facts on_one_node(Facts facts, const Strings& gpus) {
    facts.job.nnodes = 1;
    facts.job.nproc_per_node = static_cast<int>(gpus.size());
    facts.job.command_variables["CUDA_VISIBLE_DEVICES"] = join(gpus, ",");
    return facts;
}

/// The GPUs that this process tries: all of the job's if COMMAND has a launcher, and otherwise this task's share.
std::vector<JobGpu> own_gpus(const Facts& facts, const Plan& plan) {
    const std::vector<JobGpu>& used = plan.gpus->used;
    const Shape tasks = plan_shape({}, facts.environment);
    if (!facts.job.launch.empty() || used.empty() || !tasks.local_rank) return used;
    const auto task = static_cast<std::size_t>(tasks.local_rank->value);
    const std::size_t count = tasks.local_ranks ? static_cast<std::size_t>(tasks.local_ranks->value) : used.size();
    const std::size_t each = std::max<std::size_t>(1, used.size() / std::max<std::size_t>(count, 1));
    std::vector<JobGpu> own;
    own.reserve(each);
    for (std::size_t i = 0; i < each; ++i) own.push_back(used[(task * each + i) % used.size()]);
    return own;
}

/// A sound but slow network must not be taken for a hang.
std::uint64_t most_bytes_between_nodes(const Plan& plan) {
    constexpr std::uint64_t over_sockets = 16 << 20;
    constexpr std::uint64_t over_plugin = 256 << 20;
    if (!plan.network.known()) return over_sockets;
    if (plan.network->transport == Transport::ib || busbw_for_trial(plan, large_message).known()) return UINT64_MAX;
    return plan.network->transport == Transport::plugin ? over_plugin : over_sockets;
}

} // namespace

Facts facts_for_trials(const Facts& all_facts, Context context) {
    Facts facts = as_seen_from(context, all_facts);
    if (policy_of(context).beside_other_jobs) // the other GPUs may be another job's
        facts.environment["CUDA_VISIBLE_DEVICES"] = job_environment(all_facts)["CUDA_VISIBLE_DEVICES"];
    if (policy_of(context).drains_node) // so that a user's MPS daemon cannot make a trial hang
        facts.job.command_variables["CUDA_MPS_PIPE_DIRECTORY"] = "/dev/null";
    return facts;
}

Strings free_gpus(const Plan& plan) { return free_among(plan.gpus->used, plan); }

MulticastRequest plan_multicast_trial(const Facts& facts, const Plan& plan) {
    constexpr std::uint64_t most_groups = 2048;
    if (!plan.nvls->is_on()) throw Unknown{"NVLS is off"};
    MulticastRequest request{free_gpus(plan)};
    if (request.gpus.size() < 2) throw Unknown{"it takes two of the job's GPUs that are not busy"};
    const bool one_board = all(plan.gpus->used, [](const JobGpu& gpu) {
        return gpu.nvml().fabric.known() && gpu.nvml().fabric->cluster.empty();
    });
    // A guest with a part of a board shares its switches with other guests, whom it cannot see.
    constexpr std::size_t whole_board = 8;
    const bool whole_fabric = one_board && request.gpus.size() == facts.devices->gpus.size() &&
                              (!facts.system->platform.virtual_machine || request.gpus.size() >= whole_board);
    if (whole_fabric)
        request.groups = static_cast<int>(std::clamp<std::uint64_t>(
            slot_demand(facts.job, declared_communicators(facts.job, plan), plan).slots.most, 1, most_groups));
    return request;
}

CopyRequest plan_copy_trial(const Plan& plan) {
    // A pair that the job keeps off P2P is left alone: that may be what keeps this node from hanging.
    const std::vector<PeerPair> pairs = p2p_pairs(plan);
    if (pairs.empty()) throw Unknown{"the job uses no P2P here"};
    const Strings usable = free_gpus(plan);
    CopyRequest request;
    const auto place_of = [&](const JobGpu& gpu) {
        add_once(request.gpus, gpu.uuid);
        add_once(request.indices, gpu.index);
        return static_cast<std::size_t>(std::ranges::find(request.gpus, gpu.uuid) - request.gpus.begin());
    };
    for (const PeerPair& pair : pairs)
        if (pair.one->uuid != pair.other->uuid && contains(usable, pair.one->uuid) &&
            contains(usable, pair.other->uuid))
            request.pairs.push_back({.one = place_of(*pair.one), .other = place_of(*pair.other)});
    if (request.pairs.empty()) throw Unknown{"it takes two of the job's GPUs that are not busy"};
    return request;
}

AllReduceRequest plan_all_reduce_trial(const Facts& facts, const Plan& plan, const Profile& profile) {
    AllReduceRequest request = request_on(plan.gpus->used, plan);
    const Facts alone = on_one_node(facts, request.gpus);
    const Plan plan_alone = make_plan(alone);
    const auto gpus = static_cast<int>(request.gpus.size());
    request.planned = planned_choices(plan_alone);
    request.bytes = message_size(request.gpus, plan_alone, profile);
    const Fact<double> busbw = busbw_for_trial(plan_alone, request.bytes);
    request.modelled = attempt([&] { return nanoseconds_at(*busbw, request.bytes, gpus); });
    request.floor =
        bandwidth_floor(plan, profile, gpus).value_or(least_sound_share(1, request.bytes) * busbw.value_or(0));
    return request;
}

TeamPart plan_team_part(const Facts& facts, const Plan& plan, const Profile& profile) {
    if (!facts.probe_failures.empty()) throw Unknown{"an earlier call did not finish"};
    if (const AllReduceTrial* local = facts.trials ? facts.trials->all_reduce.if_known() : nullptr)
        if (local->error || !local->failure.empty()) throw Unknown{"the node's own all-reduce failed"};
    if (facts.trials && has_bad_copy(*facts.trials, plan)) throw Unknown{"a copy between the node's GPUs failed"};
    if (const MulticastTrial* bind = facts.trials ? facts.trials->multicast.if_known() : nullptr)
        if (!bind->failure.empty()) throw Unknown{"the node's multicast bind did not finish"};
    if (const Setting* id = plan.settings.find("NCCL_COMM_ID"); id != nullptr && id->is_in_file())
        throw Unknown{id->describe() + " would lead the trial to the job's own port"};

    const std::vector<JobGpu> own = own_gpus(facts, plan);
    AllReduceRequest request = request_on(own, plan);
    request.bytes = message_size(request.gpus, plan, profile);
    // NCCL's way to a neighbour's GPU depends on whether the process sees it.
    request.visible = mapped(plan.gpus->visible, &JobGpu::uuid);
    std::erase(request.visible, "");
    request.planned = planned_choices(plan);
    if (!plan.shape.one_node()) request.bytes = std::min(request.bytes, most_bytes_between_nodes(plan));

    const std::vector<Port> rails = attempt([&] { return rails_in_use(plan); }).value_or({});
    TeamOffer offer{.gpus = request.gpus,
                    .busy_gpus = static_cast<int>(own.size() - request.gpus.size()),
                    .local_ranks = plan.local_ranks(),
                    .bytes = request.bytes,
                    .rails = mapped(rails, &Port::name),
                    .nvls = request.planned.nvls,
                    .start_seconds = slow_start_of(facts, plan).seconds()};
    if (!rails.empty())
        offer.rail_rate = std::ranges::min(mapped(rails, [](const Port& port) { return port.link.rate; }));
    if (plan.shape.nodes) offer.busbw = static_cast<int>(1000 * busbw_for_trial(plan, request.bytes).value_or(0));
    if (profile.busbw_floor && (offer.busbw > 0 || request.planned.gpudirect.value_or(false)))
        offer.floor = static_cast<int>(std::min<std::int64_t>(*profile.busbw_floor, INT32_MAX));
    return {.request = request, .offer = offer};
}

std::vector<PortRequest> plan_rdma_trial(const Plan& plan) {
    if (plan.stays_on_node()) throw Unknown{"the job stays on one node"};
    const GpuDirect gpudirect = plan.gpudirect.value_or(GpuDirect::none);
    const std::vector<JobGpu> gpus =
        plan.gpus.known() && gpudirect != GpuDirect::none ? filtered(plan.gpus->used, is_free) : std::vector<JobGpu>();
    return mapped(rails_in_use(plan), [&](const Port& port) {
        const JobGpu* near = first(gpus, [&](const JobGpu& gpu) { return shares_switch(plan, gpu, port); });
        return PortRequest{.adapter = port.adapter->name,
                           .port = port.link.number,
                           .gid_index = port.gid ? port.gid->gid.index : 0,
                           .connects = !port.adapter->efa,
                           .gpu = near != nullptr ? near->uuid : "",
                           .dma_buf = near != nullptr && registers_by_dma_buf(*near, port, plan.settings),
                           .connection = plan_connection(plan.settings, plan.behaviour)};
    });
}

} // namespace preflight
