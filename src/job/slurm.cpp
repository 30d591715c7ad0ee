#include "job/slurm.h"

#include <utility>

#include "shell/stand_in.h"

namespace preflight {
namespace {

// An option whose value is optional takes it only after an equals sign, so it is among the switches.
constexpr std::string_view shared_switches =
    "H O Q V h k s v consolidate-segments contiguous exclusive help hold nice no-kill oom-kill-step overcommit "
    "oversubscribe propagate quiet reboot resv-ports spread-job spread-segments stepmgr test-only usage use-min-nodes "
    "verbose version x11 container-mount-home container-writable no-container-mount-home container-remap-root "
    "no-container-remap-root container-entrypoint no-container-entrypoint container-readonly container-entrypoint-log ";
constexpr std::string_view slurm_valued =
    "account array bb begin chdir comment constraint container core-spec cores-per-socket cpu-bind cpu-freq "
    "cpus-per-gpu cpus-per-task deadline dependency distribution environment error exclude export export-file "
    "extra-node-info gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input "
    "job-name jobid licenses mail-type mail-user mem mem-bind mem-per-cpu mem-per-gpu mincpus mpi network nodefile "
    "nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output partition "
    "prefer priority profile prolog qos relative reservation signal sockets-per-node switches task-epilog task-prolog "
    "threads-per-core time time-min tmp tres-bind tres-per-task wckey wrap";
constexpr std::string_view slurm_aliases =
    "N=nodes n=ntasks c=cpus-per-task G=gpus D=chdir J=job-name w=nodelist x=exclude F=nodefile m=distribution "
    "p=partition r=relative a=array tasks-per-node=ntasks-per-node";

/// Of --gres. Zero if it names no GPU.
std::optional<int> gpus_in_gres(const std::string& list) {
    if (!is_known(list) || has_text(list, "shard") || has_text(list, "mps")) return std::nullopt;
    int gpus = 0;
    for (const std::string& item : words(list, ",")) {
        Strings parts = split(item, ":");
        if (parts.front() == "gres") parts.erase(parts.begin());
        if (!parts.empty() && is_one_of(parts.front(), {"gpu", "gres/gpu"})) gpus += as_count(parts.back()).value_or(1);
        if (gpus > most_slurm_nodes) return std::nullopt;
    }
    return gpus;
}

/// Appends each host of a name with brackets. False if it is malformed or too many.
bool add_hosts(const std::string& name, Strings& hosts) {
    const std::size_t open = name.find('[');
    const std::size_t close = name.find(']');
    if (open == std::string::npos) hosts.push_back(name);
    if (open == std::string::npos) return close == open && hosts.size() <= most_slurm_nodes;
    if (close == std::string::npos || close < open || std::ranges::count(name, '[') > 4) return false;
    for (const std::string& range : split(name.substr(open + 1, close - open - 1), ",")) {
        const Strings ends = split(range, "-");
        const auto low = as_count(ends.front());
        const auto high = as_count(ends.back());
        if (!low || !high || *high < *low) return false;
        for (int number = *low; number <= *high; ++number)
            if (!add_hosts(
                    sformat("{}{:0{}}{}", name.substr(0, open), number, ends.front().size(), name.substr(close + 1)),
                    hosts))
                return false;
    }
    return true;
}

} // namespace

Grammar sbatch_grammar() {
    static const std::string switches =
        sformat("{}W get-user-env ignore-pbs no-requeue parsable requeue wait", shared_switches);
    return {.switches = switches, .valued = slurm_valued, .aliases = slurm_aliases, .abbreviates = true};
}

Grammar srun_grammar() {
    static const std::string switches =
        sformat("{}E I K X Z l u async bcast compress disable-status exact external-launcher immediate interactive "
                "kill-on-bad-exit label multi-prog no-allocate overlap preserve-env pty quit-on-interrupt send-libs "
                "unbuffered wait-for-children whole",
                shared_switches);
    static const std::string valued = sformat("{} wait wait-all-nodes threads", slurm_valued);
    return {.switches = switches,
            .valued = valued,
            .aliases = slurm_aliases,
            .kept = "nodes ntasks ntasks-per-node gpus-per-task gpu-bind export",
            .abbreviates = true};
}

std::optional<int> slurm_gpu_count(const std::string& text) {
    int gpus = 0;
    for (const std::string& item : split(text, ",")) {
        const std::optional<int> count = as_count(split(item, ":").back());
        if (!count || gpus > largest_job_gpus) return std::nullopt;
        gpus += *count;
    }
    return gpus;
}

SlurmRequest slurm_request(const LauncherOptions& options) {
    SlurmRequest request;
    const auto count = [&](const char* name, int most) -> std::optional<int> {
        if (!options.has(name)) return std::nullopt;
        const Strings ends = split(options.text(name), "-");
        const std::optional<int> number = ends.front() == ends.back() ? as_count(ends.front()) : std::nullopt;
        if (number > 0 && number <= most) return number;
        request.are_tasks_unknown = true;
        return std::nullopt;
    };
    const auto gpus = [&](const char* name, std::optional<int> (*parse)(const std::string&), int most) {
        const std::optional<int> number = options.has(name) ? parse(options.text(name)) : 0;
        if (!number || *number > most) request.are_gpus_unknown = true;
        return number > 0 && number <= most ? number : std::nullopt;
    };
    constexpr int most_on_node = 1024;
    request.nodes = count("nodes", most_slurm_nodes);
    request.tasks = count("ntasks", largest_job_gpus);
    request.tasks_per_node = count("ntasks-per-node", most_on_node);
    request.cpus_per_task = options.count("cpus-per-task");
    request.gpus = gpus("gpus", slurm_gpu_count, largest_job_gpus);
    request.gpus_per_task = gpus("gpus-per-task", slurm_gpu_count, most_on_node);
    request.gpus_per_node = gpus("gres", gpus_in_gres, most_on_node);
    if (const auto each = gpus("gpus-per-node", slurm_gpu_count, most_on_node)) request.gpus_per_node = each;
    if (options.has("gpus-per-socket") || options.has("tres-per-task")) request.are_gpus_unknown = true;
    if (any(words("ntasks-per-gpu ntasks-per-socket ntasks-per-core nodefile"),
            [&](const std::string& name) { return options.has(name); }) &&
        !request.tasks_per_node)
        request.are_tasks_unknown = true;
    return request;
}

Strings slurm_hosts(const Process& process, const std::string& list) {
    Strings hosts;
    if (has_stand_in(list, StandIn::host_list)) {
        const auto count = static_cast<std::size_t>(job_nodes(process).value_or(0));
        if (list != stand_in(StandIn::host_list, count)) return {};
        for (std::size_t node = 0; node < count; ++node) hosts.push_back(stand_in(StandIn::host, node));
        if (!process.is_elsewhere && !hosts.empty()) hosts.front() = process.surroundings->host;
        return hosts;
    }
    if (!is_known(list))
        return has_stand_in(list, StandIn::host) && words(list, ", \n").size() == 1 ? Strings{list} : hosts;
    if (has_text(list, "/")) return {}; // a file
    std::string name;
    for (const std::string& piece : words(list, ", \n")) {
        name += piece;
        if (std::ranges::count(name, '[') > std::ranges::count(name, ']'))
            name += ',';
        else if (!add_hosts(std::exchange(name, ""), hosts))
            return {};
    }
    return name.empty() ? hosts : Strings();
}

std::vector<int> spread_over(int tasks, int nodes) {
    std::vector<int> counts(static_cast<std::size_t>(nodes), tasks / nodes);
    std::fill_n(counts.begin(), tasks % nodes, (tasks / nodes) + 1);
    return counts;
}

std::string slurm_counts_text(const std::vector<int>& counts) {
    Strings runs;
    for (auto from = counts.begin(); from != counts.end();) {
        const auto to = std::find_if(from, counts.end(), [&](int count) { return count != *from; });
        runs.push_back(to - from > 1 ? sformat("{}(x{})", *from, to - from) : std::to_string(*from));
        from = to;
    }
    return join(runs, ",");
}

std::string gpu_list(int from, int count) {
    Strings numbers;
    for (int gpu = from; gpu < from + count; ++gpu) numbers.push_back(std::to_string(gpu));
    return join(numbers, ",");
}

std::optional<int> job_nodes(const Process& process) {
    return as_node_count(as_count(process.text_of("SLURM_JOB_NUM_NODES", process.text_of("SLURM_NNODES"))).value_or(0));
}

bool is_batch_script(const Process& process) {
    const auto is_set = [&](const std::string& name) { return process.variable(name) != nullptr; };
    return is_set("SLURM_JOB_ID") && is_set("SLURM_NODEID") &&
           !any(words("SLURM_STEP_ID OMPI_COMM_WORLD_RANK PMI_RANK PMIX_RANK TORCHELASTIC_RUN_ID"), is_set);
}

std::string why_no_host(const std::string& address) {
    if (address.empty()) return "is empty";
    if (has_stand_in(address, StandIn::host_list) || (has_text(address, "[") && !address.starts_with('[')))
        return "is Slurm's list of all the nodes, which is no host's name";
    return is_laid_out(address) && words(address).size() > 1 ? "holds the names of several nodes" : "";
}

} // namespace preflight
