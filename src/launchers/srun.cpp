#include "job/launcher.h"
#include "nccl/variables.h"

namespace preflight::launcher_srun {

constexpr Grammar grammar{
    .switches = "E H I K O Q T X Z k l s u v bcast compress contiguous disable-status exact exclusive "
                "external-launcher hold immediate kill-on-bad-exit label mem-bind-verbose multi-prog nice no-allocate "
                "no-kill overcommit overlap oversubscribe preserve-env propagate pty quiet quit-on-interrupt reboot "
                "spread-job test-only unbuffered use-min-nodes verbose x11 container-mount-home container-writable "
                "no-container-mount-home container-remap-root no-container-remap-root container-entrypoint "
                "no-container-entrypoint container-readonly container-entrypoint-log",
    .aliases = "N=nodes n=ntasks D=chdir tasks-per-node=ntasks-per-node",
    .kept = "nodes ntasks ntasks-per-node gpus-per-task gpu-bind export"};

void keep_only(Launch& launch, const Strings& names) {
    const auto before = launch.variables;
    launch.clear_variables();
    Strings dropped;
    for (const auto& [name, variable] : before) {
        if (variable.items.empty()) continue;
        // srun finds the program by its own PATH, and Slurm sets its variables anew.
        if (contains(names, name) || starts_with_any(name, {"SLURM_", "PATH", "CUDA_VISIBLE_DEVICES"})) {
            launch.variables[name] = variable;
            if (variable.place.empty() && is_known(variable.items.front())) launch.variables[name].place = the_command;
        } else if (!variable.place.empty() && is_listed_variable(name) && variable_named(name).reader == Reader::nccl) {
            dropped.push_back(name);
        }
    }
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

/// For a script that each task runs.
void set_task_variables(Launch& launch, const LauncherOptions& options) {
    launch.leave_to_launcher("SLURM_NODEID SLURM_PROCID SLURM_LOCALID SLURMD_NODENAME");
    if (launch.variable("SLURM_JOB_ID") == nullptr)
        launch.leave_to_launcher(
            "SLURM_JOB_ID SLURM_NNODES SLURM_JOB_NUM_NODES SLURM_NTASKS SLURM_GPUS_ON_NODE SLURM_JOB_NODELIST");
    if (options.has("ntasks-per-node") || options.has("nodes")) launch.leave_to_launcher("SLURM_NTASKS");
    for (const auto& [option, name] : {std::pair{"nodes", "SLURM_NNODES"}, std::pair{"ntasks", "SLURM_NTASKS"},
                                       std::pair{"ntasks-per-node", "SLURM_NTASKS_PER_NODE"}})
        if (options.count(option)) launch.variables[name] = {.items = {options.text(option)}};
}

void read(Launch& launch) {
    const LauncherOptions options = read_launcher_options(launch, grammar);
    launch.add_stage(options.stage(Launcher::srun, grammar));
    launch.reading.submits = true;
    launch.rewrite_before(launch.next);
    const bool has_image = launch.variable("PYXIS_CONTAINER_IMAGE") != nullptr || options.has("container-image") ||
                           options.has("container-name") || options.has("container") || options.has("environment");
    export_variables(launch, options.text("export", launch.text_of("SLURM_EXPORT_ENV")));
    set_task_variables(launch, options);
    if (options.has("chdir")) launch.folder = launch.absolute(options.text("chdir"));
    if (options.has("multi-prog") || contains(launch.words, ":")) launch.lose("srun starts several programs");
    if (options.has("task-prolog")) launch.pass_over("the task prolog", Reach::software);
    if (has_image)
        follow_into_container(launch, "srun");
    else
        follow(launch);
    weigh_as_tasks(launch);
}

const LauncherEntry entry({.names = "srun", .read = read});

} // namespace preflight::launcher_srun
