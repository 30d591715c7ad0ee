#include <numeric>

#include "job/launcher.h"
#include "job/launcher_traits.h"
#include "job/slurm.h"
#include "job/slurm_step.h"
#include "job/unknown_programs.h"
#include "launchers/runtimes.h"
#include "nccl/variables.h"

namespace preflight::launcher_srun {

void keep_only(Launch& launch, const Strings& names) {
    const Variables before = launch.variables;
    launch.clear_variables();
    Strings dropped;
    for (const std::string& name : before.names()) {
        ShellVariable variable = before.get(name);
        if (variable.items.empty()) continue;
        // Where the program is found at all, it is by srun's own PATH. Slurm sets its variables anew.
        if (contains(names, name) || starts_with_any(name, {"SLURM_", "PATH", "CUDA_VISIBLE_DEVICES"})) {
            variable.assigned = variable.assigned || is_known(variable.items.front());
            launch.variables.put(name, variable);
        } else if (variable.assigned && is_listed_variable(name) && variable_named(name).reader == Reader::nccl) {
            dropped.push_back(name);
        }
    }
    if (!contains(mapped(names, [](const std::string& item) { return split(item, "=").front(); }), "PATH") &&
        all(names, is_known) && !has_text(launch.peek(), "/"))
        dropped.emplace_back("PATH (without which most sites will not find the program)");
    if (dropped.empty()) return;
    launch.object({.harm = Objection::Harm::possible,
                   .text = sformat("srun exports only what it is told to here, so the tasks will not get {}.",
                                   prose_list(dropped)),
                   .fix = "give srun --export=ALL"});
}

/// Commas always part the items, and with ALL an inherited value wins.
void export_variables(Launch& launch, const std::string& list) {
    const Strings items = words(list, ",");
    if (items.empty()) return;
    if (!any(items, [](const std::string& item) { return upper(item) == "ALL"; })) keep_only(launch, items);
    for (const std::string& item : items) {
        const std::string name = split(item, "=").front();
        const std::string* inherited = launch.variable(name);
        if (!is_known(name)) launch.pass_over("the value of --export", Reach::software);
        if (inherited == nullptr)
            launch.assign(item);
        else if (name != item && item.substr(name.size() + 1) != *inherited && is_listed_variable(name))
            launch.object({.harm = Objection::Harm::none,
                           .text = sformat(
                               "With ALL, srun keeps the {} that it inherits, and ignores the one in --export.", name),
                           .fix = sformat("export {} before srun", name)});
    }
}

Placement placement_of(const std::vector<int>& counts) {
    const int tasks = std::accumulate(counts.begin(), counts.end(), 0);
    return {.nodes = static_cast<int>(counts.size()),
            .local_ranks = counts.front(),
            .ranks = tasks,
            .source = sformat("srun's {} on {}", counted(static_cast<std::uint64_t>(tasks), "task"),
                              counted(counts.size(), "node"))};
}

/// A computed word is taken for options if one of srun's own, or a launch, follows it. It may change the counts.
LauncherOptions read_srun_options(Launch& launch) {
    const auto shows_more_to_come = [](const Strings& line, std::size_t at) {
        return is_launch_at(line, at) || is_one_of(line[at], {"-l", "--label", "singularity", "apptainer"}) ||
               starts_with_any(line[at], {"--container-", "--no-container-", "--mpi=", "--kill-on-bad-exit", "--ntasks",
                                          "--cpu-bind", "--cpus-per-task", "--export="});
    };
    LauncherOptions options;
    while (true) {
        append(options.given, read_launcher_options(launch, srun_grammar()).given);
        std::size_t after = launch.next;
        while (after < launch.words.size() && is_wholly_unknown(launch.words[after])) ++after;
        if (after == launch.next || after == launch.words.size() || !shows_more_to_come(launch.words, after))
            return options;
        launch.next = after;
        launch.pass_over("computed words of srun's line");
        launch.doubts.shape = true;
    }
}

void read(Launch& launch) {
    const LauncherOptions options = read_srun_options(launch);
    launch.reading.submits = true;
    if (options.has("het-group") || contains(launch.words, ":") || launch.variable("SLURM_HET_SIZE") != nullptr) {
        launch.weigh(Weight::hidden);
        return launch.lose_before(launch.next, "the job has several components");
    }
    launch.add_stage(options.stage(Launcher::srun, srun_grammar()));
    launch.suggest_tool_before(launch.next);
    export_variables(launch, options.text("export", launch.text_of("SLURM_EXPORT_ENV")));
    const SlurmStep step = start_step(launch, options);
    if (!step.counts.empty()) launch.stages.back().placement = placement_of(step.counts);
    if (step.hides_gpus) launch.stages.back().options[own_gpus_mark] = "1";
    launch.node = unknown_part;
    if (options.has("chdir")) launch.folder = launch.absolute(options.text("chdir"));
    if (options.has("multi-prog")) launch.lose("srun starts several programs");
    if (options.has("task-prolog")) launch.pass_over("the task prolog", Reach::software);
    enter_slurm_container(launch, options);
    follow_tasks(launch, step.tasks, std::accumulate(step.counts.begin(), step.counts.end(), 0));
    weigh_as_tasks(launch);
}

Claim claim(const LaunchStage& stage, const Environment& environment) {
    if (stage.placement) return claim_by_placement(stage);
    Claim claim{.nodes = count_in_option(stage, "nodes"), .local_ranks = count_in_option(stage, "ntasks-per-node")};
    const MaybeCount tasks = count_in_option(stage, "ntasks");
    if (!claim.nodes) claim.nodes = divided(tasks, claim.local_ranks);
    const MaybeCount allocated = count_in_variable(environment, "SLURM_JOB_NUM_NODES");
    if (!claim.nodes && tasks && allocated) claim.nodes = tasks->value < allocated->value ? tasks : allocated;
    if (!claim.local_ranks) claim.local_ranks = divided(tasks, claim.nodes);
    claim.ranks = tasks;
    return claim;
}

Claim claim_of_allocation(const Environment& environment) {
    if (environment.contains("SLURM_HET_SIZE")) return {}; // they may count only one component
    Claim claim{count_in_variable(environment, "SLURM_STEP_NUM_NODES SLURM_NNODES SLURM_JOB_NUM_NODES"),
                count_in_variable(environment, "SLURM_NODEID")};
    // In a batch script the counts are the allocation's, and without a request for tasks they count CPUs.
    if (!environment.contains("SLURM_STEP_ID") && !environment.contains("SLURM_NTASKS")) return claim;
    for (const char* name : {"SLURM_TASKS_PER_NODE", "SLURM_STEP_TASKS_PER_NODE"}) {
        const std::string* text = lookup(environment, name);
        if (text == nullptr) continue;
        const std::vector<int> counts = slurm_task_counts(*text);
        const auto node = static_cast<std::size_t>(claim.node_rank ? claim.node_rank->value : 0);
        if (node >= counts.size()) continue;
        claim.local_ranks = Count{counts[node], origin_in_variable(name, *text)};
        if (claim.nodes && claim.nodes->value == std::ssize(counts))
            claim.ranks = count_from(std::to_string(std::accumulate(counts.begin(), counts.end(), std::int64_t{0})),
                                     claim.local_ranks->origin);
    }
    if (!claim.local_ranks) claim.local_ranks = count_in_variable(environment, "SLURM_NTASKS_PER_NODE");
    return claim;
}

bool binds_gpus_to_task(const Job& job, const Environment& environment) {
    std::string binding = variable_text(environment, "SLURMD_TRES_BIND") +
                          variable_text(environment, "SLURM_TRES_BIND") + variable_text(environment, "SLURM_GPU_BIND");
    if (const LaunchStage* srun = find_stage(job, Launcher::srun);
        srun != nullptr && srun->options.contains("gpu-bind"))
        binding += srun->options.at("gpu-bind");
    if (has_text(binding, "none") || !environment.contains("SLURM_STEP_ID")) return false;
    return environment.contains("SLURM_GPUS_PER_TASK") ||
           any(Strings{"per_task", "single", "map_gpu", "mask_gpu", "closest"},
               [&](const std::string& kind) { return has_text(binding, kind); });
}

Claim inherited_claim(const Job& job, const Environment& environment) {
    const LaunchStage* repeater = stage_that(job, &LauncherTraits::starts_tasks);
    const bool has_srun = find_stage(job, Launcher::srun) != nullptr;
    const bool is_task = environment.contains("SLURM_STEP_ID") && repeater == nullptr;
    Claim made = claim_of_allocation(environment);
    if (!is_task && !has_srun) made.local_ranks = made.ranks = std::nullopt;
    if (is_task) made.local_rank = count_in_variable(environment, "SLURM_LOCALID");
    made.gpus_bound_to_task = binds_gpus_to_task(job, environment);
    return made;
}

bool forwards(const LaunchStage& stage, const Facts& facts, const std::string& name) {
    const std::string* given = lookup(stage.options, "export");
    const std::string exported = given != nullptr ? *given : variable_text(facts.environment, "SLURM_EXPORT_ENV");
    return exported.empty() ||
           any(split(exported, ","), [&](const std::string& item) { return item == name || upper(item) == "ALL"; });
}

const TraitsEntry traits(LauncherTraits{.launcher = Launcher::srun,
                                        .name = "srun",
                                        .starts_tasks = true,
                                        .is_scheduler = true,
                                        .claim = claim,
                                        .inherited_claim = inherited_claim,
                                        .starts_remote_ranks = [](const LaunchStage&, const Shape&) { return true; },
                                        .forwards = forwards});
const LauncherEntry entry({.names = "srun", .read = read, .is_launch = whatever_follows});

} // namespace preflight::launcher_srun
