#include "lint/expected_node.h"

#include "base/lists.h"
#include "job/environment.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

constexpr std::int64_t most_gpus_on_node = 1024;

Nvml with_plain_gpus(std::int64_t count, const std::string& model) {
    Nvml nvml{.library = {.path = "assumed"}};
    const Unknown unseen{"it takes a snapshot of the node"};
    nvml.driver_version = unseen;
    nvml.cuda_version = unseen;
    for (int index = 0; index < std::min(count, most_gpus_on_node); ++index)
        nvml.gpus.push_back({.index = index, .uuid = sformat("assumed-{}", index), .name = model});
    return nvml;
}

/// A board with multicast slots is Hopper's or later, and nothing that is judged here tells those apart.
void add_nvlinks(Facts& facts, const Profile& machine) {
    if (!machine.nvlinks) return;
    const bool has_multicast = machine.multicast_slots > 0 && machine.nvlinks > 0;
    std::vector<NvLink> links(std::clamp<std::int64_t>(*machine.nvlinks, 0, most_gpus_on_node));
    for (int number = 0; NvLink & link : links)
        link = {.number = number++, .up = true, .to_switch = machine.nvswitches > 0 || has_multicast};
    for (Gpu& gpu : facts.nvml->gpus) gpu.nvlinks = links;
    if (!has_multicast) return;
    for (Gpu& gpu : facts.nvml->gpus) gpu.compute_capability = Version{9, 0};
}

} // namespace

ExpectedNode node_like_snapshot(Facts snapshot, Profile profile, NodeSize size) {
    const Unknown later{"that may have changed by the time the job starts"};
    snapshot.foresight = Foresight{.node = Foresight::Node::snapshot};
    snapshot.job = {};
    snapshot.trials.reset();
    snapshot.logs = later;
    snapshot.lookups = Unknown{"each node has its own name"};
    std::erase_if(snapshot.environment, [](const auto& variable) {
        return variable_named(variable.first).reader == Reader::launcher || variable.first == "CUDA_VISIBLE_DEVICES" ||
               variable.first.starts_with("SLURM");
    });
    if (snapshot.system.known() && snapshot.system->network.known()) snapshot.system->network->listening_ports = later;
    if (snapshot.nvml.known())
        for (Gpu& gpu : snapshot.nvml->gpus) {
            gpu.processes = later;
            if (gpu.memory.known()) gpu.memory->used = 0;
        }
    return {.facts = std::move(snapshot), .profile = std::move(profile), .size = size};
}

ExpectedNode any_node(Profile profile) {
    const Unknown unseen{"it takes a snapshot of the node"};
    Facts facts{.foresight = Foresight()};
    forget(facts, ProbeSet::all(), unseen.reason);
    facts.system = System{.shared_memory = unseen, .network = unseen, .cpus = unseen};
    facts.config_files = ConfigFiles{.conf = {{"/etc/nccl.conf", {}}}, .plugin_files = unseen};
    return {.facts = std::move(facts), .profile = std::move(profile)};
}

ExpectedNode node_like_profile(Profile profile) {
    ExpectedNode node = any_node(std::move(profile));
    const Profile& machine = node.profile;
    node.facts.foresight->node = Foresight::Node::profile;
    if (machine.gpu_count.value_or(0) == 0) return node;
    node.facts.nvml = with_plain_gpus(*machine.gpu_count, machine.gpu_model);
    add_nvlinks(node.facts, machine);
    node.size.gpus = node.size.all_gpus = static_cast<int>(node.facts.nvml->gpus.size());
    return node;
}

void assume_granted_gpus(Facts& facts) {
    if (facts.foresight->node == Foresight::Node::snapshot) return;
    const Environment environment = job_environment(facts);
    const Strings listed = words(variable_text(environment, "CUDA_VISIBLE_DEVICES"), ", ");
    if (any(listed, [](const std::string& entry) { return entry.starts_with("GPU-"); })) {
        facts.nvml = Unknown{"the GPUs' UUIDs take a snapshot of the node"};
        return;
    }
    if (facts.nvml.known()) return;
    std::int64_t count = parse_integer(variable_text(environment, "SLURM_GPUS_ON_NODE")).value_or(0);
    for (const std::string& entry : listed)
        count = std::max(count, std::min(parse_integer(entry).value_or(0), most_gpus_on_node) + 1);
    if (const ContainerSpec* spec = container_of(facts.job)) count = spec->gpus.count.value_or(count);
    if (count > 0) facts.nvml = with_plain_gpus(count, "");
}

} // namespace preflight
