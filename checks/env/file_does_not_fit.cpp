#include "engine/check.h"

namespace preflight::env_file_does_not_fit {

std::optional<Finding> judge_graph(const Setting& setting, const XmlFile& file, const Plan& plan) {
    const GpuPlan& gpus = *plan.gpus;
    const std::vector<int>* misfit = first(file.channel_gpus, [&](const std::vector<int>& channel) {
        return !channel.empty() && channel.size() != gpus.used.size();
    });
    if (misfit == nullptr) return std::nullopt;
    const bool is_larger = misfit->size() > gpus.used.size();
    return Finding{.severity = is_larger ? Severity::fail : Severity::warn,
                   .owner = Owner::job,
                   .subjects = {Subject::variable(setting.name)},
                   .message = sformat("{} is a graph for {} and the job has {} here. NCCL {} fail to start or hang.",
                                      setting.describe(), counted(misfit->size(), "GPU"), gpus.used.size(),
                                      is_larger ? "will" : "may"),
                   .fix = how_to_withdraw(setting) + ", or use all of the node's GPUs",
                   .cures = withdrawal_of(setting)};
}

/// NCCL plans its rings for the speeds in the file, whatever the links can do.
std::optional<Finding> judge_link_speeds(const Setting& setting, const XmlFile& file, const Plan& plan) {
    constexpr double slowest_ring = 3; // GB/s
    if (!file.topology.known()) throw Unknown{file.topology.reason()};
    for (const JobGpu& gpu : plan.gpus->used)
        for (const PciTree::Index index : plan.tree.way_up(plan.tree.find_device(gpu.address).value_or(0))) {
            const PciTree::Node& node = plan.tree.nodes()[index];
            if (!node.element || node.kind == PciTree::Kind::cpu || node.speed >= slowest_ring) continue;
            return Finding{.severity = Severity::warn,
                           .owner = Owner::job,
                           .subjects = {Subject::variable(setting.name)},
                           .affects = {Subject::every(Subject::Kind::gpu)},
                           .message =
                               sformat("{} puts {} behind a link of {:.2f} GB/s, at {}. NCCL will plan for that, "
                                       "and can be many times slower.",
                                       setting.describe(), gpu.label(), node.speed, node.name),
                           .fix = "correct link_speed and link_width in the topology file"};
        }
    return std::nullopt;
}

std::optional<Finding> judge_topology(const Setting& setting, const XmlFile& file, const Plan& plan) {
    const auto absent =
        filtered(plan.gpus->used, [&](const JobGpu& gpu) { return !contains(file.gpu_addresses, gpu.address); });
    if (file.gpu_addresses.empty() || absent.empty()) return judge_link_speeds(setting, file, plan);
    return Finding{.severity = Severity::warn,
                   .owner = Owner::job,
                   .subjects = {Subject::variable(setting.name)},
                   .affects = mapped(absent, [](const JobGpu& gpu) { return Subject::gpu(gpu.index); }),
                   .message = sformat(
                       "{} does not describe {}, so it was written for another machine. NCCL may choose slow paths.",
                       setting.describe(), prose_list(mapped(absent, &JobGpu::label))),
                   .evidence = {"it has GPUs at " + prose_list(file.gpu_addresses)},
                   .fix = "use this machine's own file, or " + how_to_withdraw(setting),
                   .cures = withdrawal_of(setting)};
}

Outcome run(const Input& in) {
    std::vector<Finding> findings;
    for (const auto& [name, judge_file] :
         {std::pair{"NCCL_GRAPH_FILE", &judge_graph}, std::pair{"NCCL_TOPO_FILE", &judge_topology}}) {
        const Setting* setting = in.setting(name);
        const XmlFile* file = setting != nullptr ? lookup(in.facts.config_files->xml, setting->value) : nullptr;
        if (file == nullptr && setting != nullptr && !setting->value.empty())
            throw Unknown{setting->value + " was not read"};
        if (file == nullptr) continue;
        if (const auto finding = judge_file(*setting, *file, in.plan)) findings.push_back(*finding);
    }
    return findings;
}

const Registration registration({
    .id = "env.file-does-not-fit",
    .summary = "A graph or topology file describes other GPUs than the job's",
    .explanation = "Cloud images set these in /etc/nccl.conf for a whole node. A graph that visits a GPU outside the "
                   "job stops NCCL. A topology file from another kind of machine makes it choose slow paths, and so "
                   "does one that gives a bridge the speed of a hypervisor's imitation.",
    .needs = need::variables,
    .may_read = need::gpus,
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::env_file_does_not_fit
