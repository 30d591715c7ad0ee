#include "job/tasks.h"

#include <numeric>

#include "job/launcher.h"
#include "job/launcher_traits.h"

namespace preflight {
namespace {

constexpr const char* device_list = "CUDA_VISIBLE_DEVICES";

Launch followed_as(Launch launch, const Task& task) {
    launch.task = task.number;
    launch.node = task.host;
    for (const auto& [name, value] : task.variables)
        launch.variables.put(name, {.items = {value}, .assigned = name == device_list, .place = launch.place});
    follow(launch);
    return launch;
}

bool take_the_same_way(const Launch& one, const Launch& other) {
    return one.place == other.place && one.weight == other.weight && one.reading.lost == other.reading.lost &&
           mapped(one.stages, &LaunchStage::launcher) == mapped(other.stages, &LaunchStage::launcher);
}

void forget_what_differs(Launch& launch, const Launch& other) {
    launch.variables.merge(other.variables);
    launch.doubts.shape = launch.doubts.shape || other.doubts.shape;
    for (const Objection& objection : other.reading.objections) launch.object(objection);
    for (std::size_t i = 0; i < launch.stages.size(); ++i) {
        LaunchStage& stage = launch.stages[i];
        const LaunchStage& theirs = other.stages[i];
        for (const auto& [name, value] : theirs.options) stage.options.try_emplace(name, computed_value);
        for (auto& [name, value] : stage.options)
            if (value != variable_text(theirs.options, name)) value = computed_value;
        if (stage.placement && theirs.placement && stage.placement->node_rank != theirs.placement->node_rank)
            stage.placement->node_rank.reset();
    }
}

} // namespace

std::vector<Task> telling_tasks(const std::vector<int>& counts,
                                const std::function<Task(std::size_t node, int local, int number)>& task_at) {
    const int total = std::accumulate(counts.begin(), counts.end(), 0);
    const std::size_t last = counts.size() - 1;
    std::vector<Task> tasks = {task_at(0, 0, 0)};
    if (last > 0) tasks.push_back(task_at(last, 0, total - counts.back()));
    if (counts.back() > 1) tasks.push_back(task_at(last, counts.back() - 1, total - 1));
    return tasks;
}

Participant participant_of(const Launch& launch) {
    const bool is_here = !launch.task && !launch.is_elsewhere;
    Participant member{
        .host = is_here ? launch.surroundings->host : launch.node, .words = launch.words, .run_id = launch.run_id};
    if (!launch.stages.empty() && !traits_of(launch.stages.back()).starts_tasks) member.launcher = launch.stages.back();
    for (const std::string& name : words("MASTER_ADDR MASTER_PORT RANK LOCAL_RANK WORLD_SIZE CUDA_VISIBLE_DEVICES "
                                         "PET_NNODES PET_NPROC_PER_NODE PET_NODE_RANK PET_MASTER_ADDR PET_MASTER_PORT "
                                         "PET_RDZV_BACKEND PET_RDZV_ENDPOINT PET_STANDALONE")) {
        const ShellVariable variable = launch.variables.get(name);
        if (!variable.items.empty()) member.variables[name] = variable.doubtful ? unknown_part : variable.items.front();
    }
    return member;
}

void follow_tasks(Launch& launch, const std::vector<Task>& tasks, int count) {
    if (tasks.empty() || launch.task) return follow(launch);
    const std::size_t stage = launch.stages.size() - 1;
    const std::vector<Launch> ways = mapped(tasks, [&](const Task& task) { return followed_as(launch, task); });
    if (!all(ways, [&](const Launch& way) { return take_the_same_way(way, ways.front()); })) return follow(launch);

    const ShellVariable gpus_of_node = launch.variables.get(device_list);
    launch = ways.front();
    for (std::size_t i = 1; i < ways.size(); ++i) forget_what_differs(launch, ways[i]);
    launch.members = mapped(ways, participant_of);
    launch.member_count = count;
    const bool has_launcher = launch.members.front().launcher.has_value();
    if (!has_launcher && launch.python.joins_by_variables) launch.stages[stage].options[tasks_are_ranks_mark] = "1";

    // The plan is that of a node's ranks together, or else that of one launcher.
    const ShellVariable own_gpus = ways.front().variables.get(device_list);
    if (ways.back().variables.get(device_list).items == own_gpus.items) return;
    launch.variables.put(device_list, has_launcher ? own_gpus : gpus_of_node);
    if (has_launcher) launch.stages[stage].options[own_gpus_mark] = "1";
}

} // namespace preflight
