#include "job/slurm_step.h"

#include <numeric>

#include "job/shape.h"
#include "job/slurm.h"

namespace preflight {
namespace {

/// srun takes what its line leaves out from the job's variables.
class StepPlanner {
public:
    StepPlanner(Launch& launch, const LauncherOptions& options)
        : launch_(&launch), options_(&options), asked_(slurm_request(options)),
          is_in_job_(launch.variable("SLURM_JOB_ID") != nullptr), job_nodes_(job_nodes(launch)),
          granted_gpus_(inherited("SLURM_GPUS_ON_NODE")) {}

    SlurmStep start() {
        SlurmStep step{.counts = place_tasks()};
        object_to_size(step.counts);
        const std::optional<int> gpus = gpus_on_node(step.counts);
        const std::optional<int> own_gpus = gpus_of_task(step);
        const Strings devices = devices_for(gpus.value_or(0));
        const Strings hosts = hosts_for(step.counts.size());
        set_shared_variables(step, devices);
        if (step.counts.empty()) return step;
        step.tasks = telling_tasks(step.counts, [&](std::size_t node, int local, int number) {
            Task task{.number = static_cast<std::size_t>(number),
                      .host = node < hosts.size() ? hosts[node] : unknown_part};
            task.variables = {{"SLURM_NODEID", std::to_string(node)},
                              {"SLURM_LOCALID", std::to_string(local)},
                              {"SLURM_PROCID", is_dealt_in_blocks(step.counts) ? std::to_string(number) : unknown_part},
                              {"SLURMD_NODENAME", task.host}};
            if (!own_gpus) return task;
            const std::int64_t from = std::int64_t{local} * *own_gpus;
            task.variables["CUDA_VISIBLE_DEVICES"] =
                from + *own_gpus <= std::ssize(devices)
                    ? join({devices.begin() + from, devices.begin() + from + *own_gpus}, ",")
                    : unknown_part;
            return task;
        });
        if (own_gpus && devices.empty()) step.hides_gpus = true;
        return step;
    }

private:
    std::optional<int> inherited(const char* name) const {
        const std::optional<int> count = slurm_gpu_count(launch_->text_of(name));
        return count > 0 ? count : std::nullopt;
    }
    bool is_set(const char* name) const { return launch_->variable(name) != nullptr; }
    bool is_unread(const char* name) const { return is_set(name) && !inherited(name); }
    bool chooses_nodes() const {
        return options_->has("nodelist") || options_->has("exclude") || options_->has("relative");
    }
    bool is_dealt_in_blocks(const std::vector<int>& counts) const {
        const std::string way = options_->text("distribution", launch_->text_of("SLURM_DISTRIBUTION", "block"));
        return counts.front() == 1 || counts.size() == 1 || way.starts_with("block");
    }

    void object(Objection::Harm harm, const std::string& text, const std::string& fix) const {
        launch_->object({.kind = Objection::Kind::slurm, .harm = harm, .text = text, .fix = fix});
    }

    std::optional<int> count_nodes() const {
        if (asked_.nodes || asked_.tasks == 1) return asked_.nodes.value_or(1);
        if (chooses_nodes()) return std::nullopt;
        if (!asked_.tasks || !asked_.tasks_per_node) return job_nodes_;
        const auto filled = as_node_count((*asked_.tasks + *asked_.tasks_per_node - 1) / *asked_.tasks_per_node);
        return !job_nodes_ || job_nodes_ == filled ? filled : std::nullopt;
    }

    std::optional<int> count_tasks(int nodes) const {
        if (asked_.tasks) return asked_.tasks;
        const std::optional<int> each =
            asked_.tasks_per_node ? asked_.tasks_per_node : inherited("SLURM_NTASKS_PER_NODE");
        std::optional<int> of_job = inherited("SLURM_NTASKS");
        if (is_unread("SLURM_NTASKS") || (!each && is_unread("SLURM_NTASKS_PER_NODE")) || each > 1024)
            return std::nullopt;
        if (!of_job) {
            // On a snapshot, a line with no job around it may be meant for any.
            const bool is_job_unknown = !is_in_job_ && launch_->surroundings->is_stored_node;
            return !each && is_job_unknown ? std::nullopt : std::optional(nodes * each.value_or(1));
        }
        if (!each || nodes * *each == *of_job) return of_job;
        if (asked_.nodes) {
            object(Objection::Harm::possible,
                   sformat("srun has no --ntasks here. Newer releases of Slurm start {}, and 22.05 the job's {}.",
                           counted(static_cast<std::uint64_t>(nodes) * static_cast<std::uint64_t>(*each), "task"),
                           *of_job),
                   sformat("give srun --ntasks={}", nodes * *each));
            return nodes * *each;
        }
        if (asked_.tasks_per_node)
            launch_->ignored_option = sformat(
                "Without --ntasks, srun takes the job's {} tasks and ignores --ntasks-per-node={}.", *of_job, *each);
        return of_job;
    }

    std::vector<int> place_tasks() const {
        if (asked_.are_tasks_unknown || is_set("SLURM_HOSTFILE")) return {};
        const std::optional<int> nodes = count_nodes();
        const std::optional<int> tasks = nodes ? count_tasks(*nodes) : std::nullopt;
        if (!nodes || !tasks) return {};
        std::vector<int> of_job = slurm_task_counts(launch_->text_of("SLURM_TASKS_PER_NODE"));
        if (std::ssize(of_job) == *nodes && !contains(of_job, 0) &&
            std::accumulate(of_job.begin(), of_job.end(), std::int64_t{0}) == *tasks)
            return of_job;
        return spread_over(*tasks, std::min(*nodes, *tasks));
    }

    void object_to_size(const std::vector<int>& counts) const {
        if (!is_in_job_ || (options_->has("jobid") && !launch_->is_batch_job)) return;
        if (job_nodes_ && asked_.nodes > job_nodes_)
            return object(Objection::Harm::fatal,
                          sformat("srun asks for {} nodes, and the job has {}, so it will start nothing.",
                                  *asked_.nodes, *job_nodes_),
                          "take the number from $SLURM_NNODES");
        if (launch_->is_batch_job && granted_gpus_ && asked_.gpus_per_node > granted_gpus_)
            return object(Objection::Harm::fatal,
                          sformat("srun asks for {} GPUs on a node, and the job has {}, so it will start nothing.",
                                  *asked_.gpus_per_node, *granted_gpus_),
                          "ask for the GPUs once, in the #SBATCH lines");
        const std::optional<int> total = inherited("SLURM_GPUS");
        if (total && granted_gpus_ && !counts.empty() && !asked_.asks_for_gpus() && !options_->has("gres") &&
            !options_->has("gpus") && std::ssize(counts) < job_nodes_ && *total > *granted_gpus_ * std::ssize(counts))
            object(Objection::Harm::fatal,
                   sformat("srun inherits the job's --gpus={}, and cannot find them on {}, so it will start nothing.",
                           *total, counted(counts.size(), "node")),
                   "ask for --gpus-per-node in place of --gpus");
    }

    std::optional<int> gpus_per_task() const {
        return asked_.gpus_per_task ? asked_.gpus_per_task : inherited("SLURM_GPUS_PER_TASK");
    }

    std::optional<int> gpus_on_node(const std::vector<int>& counts) const {
        if (asked_.are_gpus_unknown || (options_->has("gres") && !asked_.asks_for_gpus())) return std::nullopt;
        if (asked_.gpus_per_node) return asked_.gpus_per_node;
        if (asked_.gpus)
            return counts.empty() || *asked_.gpus % std::ssize(counts) != 0
                       ? std::nullopt
                       : std::optional(*asked_.gpus / static_cast<int>(counts.size()));
        if (const auto each = gpus_per_task())
            return counts.empty() || counts.front() > 1024 / *each ? std::nullopt
                                                                   : std::optional(*each * counts.front());
        if (launch_->is_batch_job) return launch_->job_gpus.asked_on_node;
        return inherited("SLURM_GPUS_PER_NODE") ? inherited("SLURM_GPUS_PER_NODE") : granted_gpus_;
    }

    /// Nothing if each task sees all of the step's.
    std::optional<int> gpus_of_task(SlurmStep& step) const {
        const std::string binding = options_->text("gpu-bind", launch_->text_of("SLURM_GPU_BIND"));
        if (has_text(binding, "none")) return std::nullopt;
        if (binding.ends_with("single:1")) return 1;
        step.hides_gpus = !binding.empty() || options_->has("ntasks-per-gpu") || options_->has("tres-bind");
        return step.hides_gpus ? std::nullopt : gpus_per_task();
    }

    /// Slurm sets the list anew, whatever the script has made of it.
    Strings devices_for(int gpus) const {
        Strings devices = words(launch_->job_gpus.devices, ",");
        if (std::ssize(devices) < gpus) return gpus > 1024 ? Strings() : words(gpu_list(0, gpus), ",");
        devices.resize(static_cast<std::size_t>(gpus));
        return devices;
    }

    Strings hosts_for(std::size_t nodes) const {
        if (options_->has("exclude") || options_->has("relative")) return {};
        const Strings hosts = slurm_hosts(*launch_, options_->text("nodelist", launch_->text_of("SLURM_JOB_NODELIST")));
        // A smaller step gets the nodes that are idle, which at the start are the first.
        return hosts.size() == nodes || (nodes == 1 && !options_->has("nodelist")) ? hosts : Strings();
    }

    void set_shared_variables(const SlurmStep& step, const Strings& devices) const {
        const auto put = [&](std::string_view names, const std::string& value) {
            for (const std::string& name : words(names)) launch_->variables.put(name, {.items = {value}});
        };
        launch_->leave_to_launcher(
            "SLURM_NODEID SLURM_PROCID SLURM_LOCALID SLURMD_NODENAME SLURM_GTIDS SLURM_STEP_ID SLURM_STEPID "
            "SLURM_STEP_GPUS SLURM_STEP_NODELIST SLURM_STEP_LAUNCHER_PORT SLURM_STEP_RESV_PORTS SLURM_SRUN_COMM_HOST "
            "SLURM_SRUN_COMM_PORT SLURM_LAUNCH_NODE_IPADDR SLURM_CPU_BIND SLURM_CPU_BIND_LIST SLURM_CPU_BIND_TYPE "
            "SLURM_CPU_BIND_VERBOSE SLURM_UMASK SLURM_STEP_NUM_NODES SLURM_STEP_NUM_TASKS SLURM_STEP_TASKS_PER_NODE");
        if (!is_in_job_)
            launch_->leave_to_launcher(
                "SLURM_JOB_ID SLURM_JOBID SLURM_NNODES SLURM_JOB_NUM_NODES SLURM_GPUS_ON_NODE "
                "SLURM_JOB_NODELIST SLURM_NODELIST SLURM_CPUS_ON_NODE SLURM_SUBMIT_DIR SLURM_JOB_NAME");
        for (const std::string& option : words("ntasks-per-node cpus-per-task gpus gpus-per-node gpus-per-task"))
            if (options_->has(option)) put("SLURM_" + upper(join(split(option, "-"), "_")), options_->text(option));
        if (step.counts.empty()) {
            if (options_->has("nodes") || options_->has("ntasks") || options_->has("ntasks-per-node") ||
                !is_set("SLURM_NTASKS"))
                launch_->leave_to_launcher("SLURM_NTASKS SLURM_NPROCS");
            if (options_->has("nodes")) put("SLURM_NNODES", asked_.nodes ? options_->text("nodes") : unknown_part);
            if (asked_.tasks) put("SLURM_NTASKS SLURM_NPROCS", options_->text("ntasks"));
        } else {
            put("SLURM_NNODES SLURM_STEP_NUM_NODES", std::to_string(step.counts.size()));
            put("SLURM_NTASKS SLURM_NPROCS SLURM_STEP_NUM_TASKS",
                std::to_string(std::accumulate(step.counts.begin(), step.counts.end(), 0)));
            put("SLURM_TASKS_PER_NODE SLURM_STEP_TASKS_PER_NODE", slurm_counts_text(step.counts));
            if (std::ssize(step.counts) == job_nodes_)
                put("SLURM_STEP_NODELIST", launch_->text_of("SLURM_JOB_NODELIST", unknown_part));
        }
        if (!devices.empty()) {
            put("SLURM_GPUS_ON_NODE", std::to_string(devices.size()));
            const ShellVariable before = launch_->variables.get("CUDA_VISIBLE_DEVICES");
            if (before.doubtful || before.items != Strings{join(devices, ",")})
                launch_->set("CUDA_VISIBLE_DEVICES", join(devices, ","));
        } else if (asked_.asks_for_gpus() || launch_->job_gpus.are_asked_for) {
            launch_->leave_to_launcher("SLURM_GPUS_ON_NODE");
            launch_->variables.put("CUDA_VISIBLE_DEVICES", {.items = {unknown_part}});
        }
        const bool is_narrowed = launch_->is_batch_job ? devices.empty() || std::ssize(devices) != granted_gpus_
                                                       : asked_.asks_for_gpus() || !is_in_job_;
        if (is_narrowed || gpus_per_task() || step.hides_gpus) launch_->has_all_gpus = false;
    }

    Launch* launch_;
    const LauncherOptions* options_;
    SlurmRequest asked_;
    bool is_in_job_;
    std::optional<int> job_nodes_;
    std::optional<int> granted_gpus_;
};

} // namespace

SlurmStep start_step(Launch& launch, const LauncherOptions& options) { return StepPlanner(launch, options).start(); }

} // namespace preflight
