// What Slurm grants a batch job, as its script finds that in its variables.
#include "job/slurm.h"
#include "shell/stand_in.h"

namespace preflight {
namespace {

/// Slurm sets these in every job.
constexpr std::string_view words_of_every_job =
    "SLURM_JOB_ID SLURM_JOBID SLURM_CLUSTER_NAME SLURM_JOB_PARTITION SLURM_JOB_USER SLURM_JOB_UID SLURM_JOB_GID "
    "SLURM_SUBMIT_HOST SLURM_TASK_PID SLURM_CPUS_ON_NODE SLURM_JOB_CPUS_PER_NODE";
/// The site, the release or options that are not modelled decide whether these are set, and to what.
constexpr std::string_view perhaps_set_for_job =
    "SLURM_CONF SLURM_CONTAINER SLURM_CONTAINER_ID SLURM_CPUS_PER_GPU SLURM_DISTRIBUTION SLURM_DIST_PLANESIZE "
    "SLURM_GPU_FREQ SLURM_GPUS_PER_SOCKET SLURM_GTIDS SLURM_HINT SLURM_JOB_ACCOUNT SLURM_JOB_DEPENDENCY "
    "SLURM_JOB_END_TIME SLURM_JOB_LICENSES SLURM_JOB_NAME SLURM_JOB_QOS SLURM_JOB_RESERVATION SLURM_JOB_SEGMENT_SIZE "
    "SLURM_JOB_START_TIME SLURM_MEM_BIND SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU SLURM_MEM_PER_NODE SLURM_MPI_TYPE "
    "SLURM_NETWORK SLURM_NODE_ALIASES SLURM_NTASKS_PER_CORE SLURM_NTASKS_PER_GPU SLURM_NTASKS_PER_SOCKET "
    "SLURM_OOMKILLSTEP SLURM_OPEN_MODE SLURM_OVERCOMMIT SLURM_PRIO_PROCESS SLURM_PROFILE SLURM_RESTART_COUNT "
    "SLURM_SCRIPT_CONTEXT SLURM_SHARDS_ON_NODE SLURM_THREADS_PER_CORE SLURM_TMPDIR SLURM_TOPOLOGY_ADDR "
    "SLURM_TOPOLOGY_ADDR_PATTERN SLURM_TRES_PER_TASK SLURM_WORKING_CLUSTER SLURM_JOB_GPUS SLURM_TASKS_PER_NODE";

constexpr std::string_view gpu_options = "gres gpus gpus-per-node gpus-per-task";

/// What is not known is empty.
struct Grant {
    std::optional<int> nodes;
    std::optional<int> tasks;
    std::optional<int> tasks_on_node; ///< the most
    std::optional<int> gpus_on_node;
};

int rounded_up(int total, int parts) { return (total + parts - 1) / parts; }

std::optional<int> nodes_granted(const SlurmRequest& request, const LauncherOptions& options, const NodeSize& node) {
    if (request.nodes) return std::min(*request.nodes, request.tasks.value_or(*request.nodes));
    if (request.are_tasks_unknown || options.has("nodelist")) return std::nullopt;
    if (request.tasks && request.tasks_per_node)
        return as_node_count(rounded_up(*request.tasks, *request.tasks_per_node));
    // Slurm takes as many nodes as it needs, and more if the first is busy.
    if (request.tasks > 1 || (request.gpus > 1 && !request.tasks && !(request.gpus <= node.gpus && node.gpus)))
        return std::nullopt;
    return 1;
}

Grant grant_for(const SlurmRequest& request, const LauncherOptions& options, const NodeSize& node) {
    Grant grant{.nodes = nodes_granted(request, options, node), .tasks = request.tasks};
    if (!grant.tasks && grant.nodes && request.tasks_per_node && !request.are_tasks_unknown)
        grant.tasks = *grant.nodes * *request.tasks_per_node;
    const bool counts_tasks_by_gpus = request.gpus && request.gpus_per_task && !grant.tasks;
    if (grant.nodes && !request.are_tasks_unknown && !counts_tasks_by_gpus)
        grant.tasks_on_node = rounded_up(grant.tasks.value_or(*grant.nodes), *grant.nodes);
    if (request.are_gpus_unknown) return grant;
    if (request.gpus_per_node)
        grant.gpus_on_node = request.gpus_per_node;
    else if (request.gpus_per_task && grant.tasks_on_node && *grant.tasks_on_node <= 1024 / *request.gpus_per_task)
        grant.gpus_on_node = *request.gpus_per_task * *grant.tasks_on_node;
    else if (request.gpus && grant.nodes && *request.gpus % *grant.nodes == 0 && *request.gpus / *grant.nodes <= 1024)
        grant.gpus_on_node = *request.gpus / *grant.nodes;
    return grant;
}

void object_to_request(Launch& launch, const SlurmRequest& request, const Grant& grant,
                       const LauncherOptions& options) {
    const NodeSize node = launch.node_size();
    const auto object = [&](std::string_view names, Objection::Harm harm, const std::string& text,
                            const std::string& fix) {
        launch.object(
            {.kind = Objection::Kind::slurm, .harm = harm, .place = options.place_of(names), .text = text, .fix = fix});
    };
    const std::int64_t cpus = std::int64_t{request.cpus_per_task.value_or(1)} * grant.tasks_on_node.value_or(0);
    if (node.all_gpus && grant.gpus_on_node > node.all_gpus)
        return object(gpu_options, Objection::Harm::fatal,
                      sformat("The job asks for {} GPUs on a node, and this kind has {}, so Slurm will refuse it.",
                              *grant.gpus_on_node, *node.all_gpus),
                      sformat("ask for at most {} on each node, or for more nodes", *node.all_gpus));
    if (node.all_cpus && cpus > *node.all_cpus && !options.has("overcommit") && !options.has("O"))
        return object("cpus-per-task", Objection::Harm::fatal,
                      sformat("The job asks for {} CPUs on a node, and this kind has {}, so it will never start there.",
                              cpus, *node.all_cpus),
                      "lower --cpus-per-task, or the tasks on each node");
    if (request.nodes && request.tasks_per_node && request.tasks > *request.nodes * *request.tasks_per_node)
        return object(
            "ntasks", Objection::Harm::fatal,
            sformat("--ntasks={} do not fit --nodes={} with --ntasks-per-node={}, so Slurm will refuse the job.",
                    *request.tasks, *request.nodes, *request.tasks_per_node),
            "leave out --ntasks");
    if (request.gpus && request.gpus < grant.nodes)
        return object(
            "gpus", Objection::Harm::fatal,
            sformat("--gpus={} counts the whole job's GPUs, and is less than its {} nodes, so Slurm will refuse it.",
                    *request.gpus, *grant.nodes),
            "ask for --gpus-per-node");
    if (!request.asks_for_gpus() && !options.has("exclusive"))
        return object("nodes ntasks ntasks-per-node", Objection::Harm::possible,
                      "The job asks for no GPU. Unless the site grants them unasked, it will find none.",
                      "add #SBATCH --gpus-per-node");
    if (!(grant.nodes > 1)) return;
    if (request.gpus && !request.gpus_per_node && !request.gpus_per_task && request.gpus != grant.nodes &&
        node.all_gpus && *request.gpus < *node.all_gpus * *grant.nodes)
        object("gpus", Objection::Harm::possible,
               sformat("--gpus={} counts the whole job's GPUs, and Slurm may spread them unevenly over its {} nodes.",
                       *request.gpus, *grant.nodes),
               "ask for --gpus-per-node");
    const bool fills_nodes =
        request.cpus_per_task && (!node.all_cpus || cpus + *request.cpus_per_task > *node.all_cpus);
    if (request.tasks > grant.nodes && !request.tasks_per_node && !request.gpus_per_task && !fills_nodes &&
        !request.are_tasks_unknown && !options.has("exclusive") && !options.has("distribution"))
        object("ntasks", Objection::Harm::possible,
               sformat("Slurm may spread --ntasks={} unevenly over the {} nodes, whatever GPUs they have.",
                       *request.tasks, *grant.nodes),
               "ask for --ntasks-per-node");
}

void set_counts(Launch& launch, std::string_view names, const std::optional<int>& count) {
    if (!count) return launch.leave_to_launcher(names);
    for (const std::string& name : words(names)) launch.set(name, std::to_string(*count));
}

void set_nodes(Launch& launch, const Grant& grant) {
    const std::string first_node = launch.host_name();
    std::string list = unknown_part;
    if (grant.nodes)
        list = *grant.nodes == 1 ? first_node : stand_in(StandIn::host_list, static_cast<std::size_t>(*grant.nodes));
    for (const char* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"}) launch.variables.put(name, {.items = {list}});
    launch.variables.put("SLURMD_NODENAME", {.items = {first_node}});
    if (launch.variable("HOSTNAME") != nullptr) launch.variables.put("HOSTNAME", {.items = {first_node}});
    set_counts(launch, "SLURM_NNODES SLURM_JOB_NUM_NODES", grant.nodes);
    set_counts(launch, "SLURM_NODEID SLURM_PROCID SLURM_LOCALID", 0);
}

void set_tasks(Launch& launch, const SlurmRequest& request, const Grant& grant, const LauncherOptions& options) {
    const bool counts_tasks_by_gpus = request.gpus && request.gpus_per_task;
    if (request.tasks || request.tasks_per_node || request.are_tasks_unknown || counts_tasks_by_gpus)
        set_counts(launch, "SLURM_NTASKS SLURM_NPROCS", grant.tasks);
    if (grant.nodes && grant.tasks)
        launch.set("SLURM_TASKS_PER_NODE",
                   slurm_counts_text(spread_over(
                       request.tasks_per_node ? *request.tasks_per_node * *grant.nodes : *grant.tasks, *grant.nodes)));
    for (const std::string& option : words("ntasks-per-node cpus-per-task gpus gpus-per-node gpus-per-task gpu-bind"))
        if (options.has(option)) launch.set("SLURM_" + upper(join(split(option, "-"), "_")), options.text(option));
    if (options.has("job-name")) launch.set("SLURM_JOB_NAME", options.text("job-name"));
    if (!options.has("distribution")) launch.unset("SLURM_DISTRIBUTION");
    if (options.has("array"))
        launch.leave_to_launcher("SLURM_ARRAY_JOB_ID SLURM_ARRAY_TASK_ID SLURM_ARRAY_TASK_COUNT SLURM_ARRAY_TASK_MIN "
                                 "SLURM_ARRAY_TASK_MAX SLURM_ARRAY_TASK_STEP");
}

/// A job that has its nodes to itself gets all their GPUs, but its steps get what it asked for.
void set_gpus(Launch& launch, const SlurmRequest& request, const Grant& grant, const LauncherOptions& options) {
    const std::optional<int> of_node = launch.node_size().gpus;
    const std::optional<int> gpus = options.text("exclusive") == "1" ? of_node : grant.gpus_on_node;
    launch.job_gpus = {.asked_on_node = grant.gpus_on_node, .are_asked_for = request.asks_for_gpus()};
    launch.has_all_gpus = gpus && gpus == of_node;
    set_counts(launch, "SLURM_GPUS_ON_NODE", gpus);
    // The request is in the script, so sbatch's line will not make it in other words.
    for (const char* name : {"SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_TASK"})
        if (request.asks_for_gpus() && launch.variable(name) == nullptr && launch.may_come_from_caller(name))
            launch.unset(name);
    launch.leave_to_launcher("CUDA_VISIBLE_DEVICES");
    if (gpus) launch.set("CUDA_VISIBLE_DEVICES", gpu_list(0, *gpus), options.place_of(gpu_options));
}

} // namespace

void allocate(Launch& launch, const LauncherOptions& options) {
    const SlurmRequest request = slurm_request(options);
    const Grant grant = grant_for(request, options, launch.node_size());
    object_to_request(launch, request, grant, options);
    // Those of a job from which this one is submitted.
    for (const std::string& name : launch.variables.names())
        if (starts_with_any(name, {"SLURM_", "SLURMD_"})) launch.variables.put(name, {.exported = Exported::no});
    launch.leave_to_launcher(perhaps_set_for_job);
    std::size_t number = 0;
    for (const std::string& name : words(words_of_every_job))
        launch.variables.put(name, {.items = {stand_in(StandIn::value, number++)}});
    launch.set("SLURM_SUBMIT_DIR", launch.folder);
    set_nodes(launch, grant);
    set_tasks(launch, request, grant, options);
    set_gpus(launch, request, grant, options);
    launch.is_batch_job = true;
}

} // namespace preflight
