#include <utility>

#include "base/lists.h"
#include "job/launcher.h"
#include "job/launcher_traits.h"
#include "job/slurm.h"
#include "job/tasks.h"
#include "launchers/hosts.h"
#include "shell/stand_in.h"

namespace preflight::launcher_mpirun {

constexpr Grammar grammar{
    .valued =
        "np npernode host hostfile x map-by bind-to rank-by wdir wd prefix path rankfile rf am tune timeout "
        "output-filename output stdin npersocket cpus-per-proc cpu-set cpu-list display launcher iface bootstrap "
        "app genvlist envlist report-pid report-uri default-hostfile cpu-bind mem-bind gpu-bind binding launch-agent",
    .pairs = "mca gmca prtemca pmixmca omca env genv",
    .aliases = "n=np c=np N=npernode ppn=npernode perhost=npernode H=host hosts=host machinefile=hostfile f=hostfile",
    .kept = "np npernode host hostfile map-by",
    .single_dash_words = true};

struct Host {
    std::string name;
    std::optional<int> slots;
    int ranks = 0;
};
using Hosts = std::vector<Host>;

/// A host that is named again gets more slots.
void add_host(Hosts& hosts, const std::string& name, std::optional<int> slots) {
    const auto known = std::find_if(hosts.begin(), hosts.end(), [&](const Host& host) { return host.name == name; });
    if (known == hosts.end())
        hosts.push_back({name, slots});
    else
        known->slots = std::min(known->slots.value_or(1) + slots.value_or(1), INT32_MAX / 2);
}

/// HOST [slots=N] [max_slots=N], or MPICH's HOST:N. Nothing if it is neither.
std::optional<Host> host_in(const Strings& parts) {
    const Strings named = split(parts.front(), ":");
    Host host = named.size() == 2 ? Host{named.front(), as_count(named.back())} : Host{parts.front()};
    for (std::size_t i = 1; i < parts.size(); ++i) {
        if (as_count(parts[i])) continue; // a stray number is passed over
        const std::string& key = parts[i];
        const bool is_slots = is_one_of(key, {"slots", "slot", "cpu", "count"});
        const bool is_most = starts_with_any(key, {"max_", "max-"});
        if (++i == parts.size() || !(is_slots || is_most || is_one_of(key, {"port", "user", "username", "ifhn"})))
            return std::nullopt;
        if (is_slots || (is_most && !host.slots)) host.slots = as_count(parts[i]);
        if (is_slots && !host.slots) return std::nullopt;
    }
    return host;
}

/// Empty if Open MPI accepts the line.
std::string trouble_with(const std::string& line, const std::optional<Host>& host, const Hosts& earlier) {
    if (has_text(line, "\r")) return "ends in CRLF";
    if (line.starts_with(byte_order_mark)) return "starts with a byte-order mark";
    if (!host) return words(line).empty() ? "" : "is not HOST slots=N";
    return host->slots && any(earlier, [&](const Host& other) { return other.name == host->name; })
               ? "gives a host's slots for the second time"
               : "";
}

Hosts read_host_file(Launch& launch, const std::string& path) {
    const std::optional<std::string> text = launch.read_needed(path, "mpirun");
    const bool is_open_mpi = !launch.reading.passes_all_variables;
    Hosts hosts;
    int number = 0;
    for (const std::string& whole_line : split(text.value_or(""), "\n")) {
        const std::string line = whole_line.substr(0, whole_line.find('#'));
        const Strings parts = words(line, " \t\r=");
        const std::optional<Host> host = parts.empty() ? std::nullopt : host_in(parts);
        const std::string place = sformat("{}:{}", launch.absolute(path), ++number);
        if (const std::string trouble = trouble_with(line, host, hosts); is_open_mpi && !trouble.empty()) {
            launch.refuse_file(place, sformat("{} {}, so mpirun will stop.", place, trouble));
            return {};
        }
        if (host) add_host(hosts, host->name, host->slots);
    }
    if (text && hosts.empty())
        launch.refuse_file(launch.absolute(path), launch.absolute(path) + " names no host, so mpirun will stop.");
    // A bare host has a slot for each core, and the job's nodes are taken to be alike.
    for (Host& host : hosts)
        if (!host.slots && is_open_mpi) host.slots = launch.surroundings->cores();
    return hosts;
}

std::string hydra_host_file(const Launch& launch) {
    return launch.text_of("I_MPI_HYDRA_HOST_FILE", launch.text_of("HYDRA_HOST_FILE"));
}

std::string default_host_file(const Launch& launch) {
    return launch.text_of("OMPI_MCA_orte_default_hostfile", launch.inside ? hydra_host_file(launch) : "");
}

/// None if the hosts cannot be known.
Hosts hosts_of(Launch& launch, const LauncherOptions& options) {
    Hosts hosts;
    const std::string list = join(options.every("host"), ",");
    const std::string file = options.text("hostfile", default_host_file(launch));
    if (!is_known(list + file) || (!file.empty() && launch.is_written_by_script(file))) {
        launch.pass_over("mpirun's hosts");
        return {};
    }
    if (!file.empty()) hosts = read_host_file(launch, file);
    if (!list.empty()) {
        const Hosts in_file = std::exchange(hosts, {});
        for (const std::string& entry : words(list, ",")) {
            const Strings parts = split(entry, ":");
            const Host* listed = first(in_file, [&](const Host& host) { return host.name == parts.front(); });
            add_host(hosts, parts.front(),
                     parts.size() > 1    ? as_count(parts[1])
                     : listed != nullptr ? listed->slots
                                         : 1);
        }
    }
    if (!list.empty() || !file.empty()) return hosts;
    const Strings names = slurm_hosts(launch, launch.text_of("SLURM_JOB_NODELIST"));
    for (const int tasks : slurm_task_counts(launch.text_of("SLURM_TASKS_PER_NODE")))
        hosts.push_back({hosts.size() < names.size() ? names[hosts.size()] : unknown_part, tasks});
    const bool is_scheduled = any(words("SLURM_JOB_ID PBS_NODEFILE LSB_HOSTS LSB_DJOB_HOSTFILE PE_HOSTFILE "
                                        "I_MPI_HYDRA_HOST_FILE HYDRA_HOST_FILE PRTE_MCA_prte_default_hostfile"),
                                  [&](const std::string& name) { return launch.variable(name) != nullptr; });
    // A file that is read alone may be meant for an allocation, if its ranks cannot be meant for one node.
    constexpr int usual_gpus = 8;
    if (!is_scheduled && launch.may_come_from_caller("SLURM_JOB_ID") &&
        options.count("np") > launch.node_size().gpus.value_or(usual_gpus))
        return {};
    if (!is_scheduled && !options.has("npernode") && !has_text(options.text("map-by"), "ppr:") && options.count("np"))
        hosts.push_back({"localhost", options.count("np")});
    return hosts;
}

/// False if the mapping is not one that is known.
bool place_ranks(Launch& launch, const LauncherOptions& options, Hosts& hosts) {
    const Strings map = split(lower(options.text("map-by", "slot")), ":");
    std::optional<int> each = options.has("pernode") ? 1 : options.count("npernode");
    if (map.size() > 2 && map[0] == "ppr" && map[2] == "node") each = as_count(map[1]);
    if (!each && (map[0] == "ppr" || options.has("npernode") || options.has("npersocket") || options.has("rankfile")))
        return false;
    std::int64_t room = 0;
    for (Host& host : hosts) {
        if (each) host.slots = each;
        if (!host.slots) return false;
        room += *host.slots;
    }
    const std::optional<int> wanted = options.count("np", as_count(std::to_string(room)));
    if (!wanted) return false;
    if (*wanted > room) {
        const bool may_crowd = launch.reading.passes_all_variables || options.has("oversubscribe") ||
                               contains(map, "oversubscribe") ||
                               has_text(join(options.every("mca")), "oversubscribe") ||
                               launch.variable("OMPI_MCA_rmaps_base_oversubscribe") != nullptr;
        if (!may_crowd)
            launch.object({.kind = Objection::Kind::counts,
                           .text = sformat("mpirun is asked for {} ranks and its hosts have {}, so it will start none.",
                                           *wanted, counted(static_cast<std::uint64_t>(room), "slot")),
                           .fix = "give each host a slot for each GPU, as in -H HOST:8 or HOST slots=8"});
        return false;
    }
    const bool deals_round = map[0] == "node" || options.has("bynode");
    for (int left = *wanted; left > 0;) {
        for (Host& host : hosts) {
            const int share = std::min({left, *host.slots - host.ranks, deals_round ? 1 : left});
            host.ranks += share;
            left -= share;
        }
    }
    drop(hosts, [](const Host& host) { return host.ranks == 0; });
    return !hosts.empty();
}

void forward(Launch& launch, const std::string& word) {
    if (!is_known(split(word, "=").front())) launch.reading.passes_all_variables = true; // any may be among them
    launch.assign(word);
    launch.forwarded.push_back(split(word, "=").front());
}

void forward_variables(Launch& launch, const LauncherOptions& options) {
    std::string list = launch.text_of("OMPI_MCA_mca_base_env_list");
    for (const LauncherOption& option : options.given) {
        if (is_one_of(option.name, {"x", "env", "genv"})) forward(launch, option.value);
        if (option.name.ends_with("mca") && option.value.starts_with("mca_base_env_list="))
            list = option.value.substr(option.value.find('=') + 1);
    }
    for (const std::string& word : words(list, ";")) forward(launch, word);
}

bool is_hydra(const Launch& launch) {
    const std::string path = launch.find_executable(launch.program);
    return has_text(launch.program, "hydra") || (launch.inside && !hydra_host_file(launch).empty()) ||
           (!path.empty() && launch.has_file(parent_path(launch.surroundings->resolved(path)) + "/hydra_pmi_proxy")) ||
           any(launch.words, [](const std::string& word) {
               return is_one_of(word, {"-ppn", "--ppn", "-genv", "-genvall", "-perhost"});
           });
}

/// Only for Open MPI's own order, which fills one host after the other.
std::vector<Task> tasks_on(const Hosts& hosts, const LauncherOptions& options, int ranks) {
    const std::string map = lower(options.text("map-by"));
    if (options.has("rank-by") || options.has("bynode") || map.starts_with("node") || has_text(map, "span")) return {};
    return telling_tasks(mapped(hosts, &Host::ranks), [&](std::size_t node, int local, int number) {
        return Task{.number = static_cast<std::size_t>(number),
                    .host = hosts[node].name == "localhost" ? unknown_part : hosts[node].name,
                    .variables = {{"OMPI_COMM_WORLD_RANK", std::to_string(number)},
                                  {"OMPI_COMM_WORLD_SIZE", std::to_string(ranks)},
                                  {"OMPI_COMM_WORLD_LOCAL_RANK", std::to_string(local)},
                                  {"OMPI_COMM_WORLD_NODE_RANK", std::to_string(local)},
                                  {"OMPI_COMM_WORLD_LOCAL_SIZE", std::to_string(hosts[node].ranks)}}};
    });
}

/// Open MPI reaches each other node with one task of srun, and all its ranks there inherit that task's GPUs.
void object_to_bound_daemon(Launch& launch, const Hosts& hosts) {
    const std::optional<int> gpus = slurm_gpu_count(launch.text_of("SLURM_GPUS_PER_TASK"));
    if (!gpus || hosts.size() < 2 || hosts.back().ranks <= *gpus) return;
    launch.object({.kind = Objection::Kind::shared_gpus,
                   .harm = Objection::Harm::possible,
                   .text = sformat("With --gpus-per-task={}, the {} ranks on each of mpirun's other nodes may see only "
                                   "one task's GPUs between them.",
                                   *gpus, hosts.back().ranks),
                   .fix = "ask for --gpus-per-node in place of --gpus-per-task"});
}

void read(Launch& launch) {
    launch.reading.passes_all_variables = is_hydra(launch);
    const LauncherOptions options = read_launcher_options(launch, grammar);
    LaunchStage stage = options.stage(Launcher::mpirun, grammar);
    Hosts hosts = hosts_of(launch, options);
    std::vector<Task> tasks;
    int ranks = 0;
    if (!hosts.empty() && place_ranks(launch, options, hosts)) {
        for (const Host& host : hosts) ranks += host.ranks;
        object_to_bound_daemon(launch, hosts);
        if (!launch.reading.passes_all_variables) tasks = tasks_on(hosts, options, ranks);
        stage.placement = {.nodes = static_cast<int>(hosts.size()),
                           .local_ranks = own_entry(launch, hosts).ranks,
                           .ranks = ranks,
                           .source = sformat("mpirun's {} on {}", counted(static_cast<std::uint64_t>(ranks), "rank"),
                                             counted(hosts.size(), "host"))};
    }
    launch.add_stage(stage);
    launch.reading.submits = !any(hosts, [&](const Host& host) { return is_this_host(launch, host.name); });
    if (launch.variable("SLURM_JOB_ID") != nullptr || options.has("tune")) launch.reading.passes_all_variables = true;
    forward_variables(launch, options);
    if (contains(launch.words, ":") || options.has("app")) launch.lose("mpirun starts several programs");
    if (options.has("wdir") || options.has("wd"))
        launch.folder = launch.absolute(options.text("wdir", options.text("wd")));
    launch.leave_to_launcher(
        "OMPI_COMM_WORLD_RANK OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_LOCAL_SIZE "
        "OMPI_COMM_WORLD_NODE_RANK PMIX_RANK PMI_RANK PMI_SIZE MPI_LOCALRANKID");
    launch.suggest_tool_before(launch.next);
    // Whatever is set behind mpirun is set on every node.
    const Variables before = launch.variables;
    launch.node = unknown_part;
    // On the other nodes, the daemon that mpirun starts through Slurm has numbers of its own.
    if (launch.variable("SLURM_JOB_ID") != nullptr && !(stage.placement && stage.placement->nodes == 1))
        launch.leave_to_launcher("SLURM_NODEID SLURM_PROCID SLURMD_NODENAME");
    follow_tasks(launch, tasks, ranks);
    for (const std::string& name : launch.variables.names_that_differ(before))
        if (launch.variables.get(name).assigned) add_once(launch.forwarded, name);
    weigh_as_tasks(launch);
}

Claim claim(const LaunchStage& stage, const Environment&) {
    if (stage.placement) return claim_by_placement(stage);
    Claim claim{.local_ranks = count_in_option(stage, "npernode")};
    if (const std::string* map = lookup(stage.options, "map-by"))
        if (const Strings parts = split(*map, ":"); parts.size() > 2 && parts[0] == "ppr" && parts[2] == "node")
            claim.local_ranks = count_from(parts[1], origin_in_line(stage, "map-by", *map));
    claim.nodes = divided(count_in_option(stage, "np"), claim.local_ranks);
    if (const std::string* list = lookup(stage.options, "host");
        list != nullptr && is_laid_out(*list) && *list != computed_value && !claim.nodes) {
        Strings hosts;
        for (const std::string& host : words(*list, ",")) add_once(hosts, split(host, ":").front());
        claim.nodes = Count{static_cast<int>(hosts.size()), origin_in_line(stage, "host", *list)};
    }
    if (!claim.local_ranks) claim.local_ranks = divided(count_in_option(stage, "np"), claim.nodes);
    return claim;
}

Claim inherited_claim(const Job&, const Environment& environment) {
    const MaybeCount local = count_in_variable(environment, "OMPI_COMM_WORLD_LOCAL_SIZE");
    return {.nodes = divided(count_in_variable(environment, "OMPI_COMM_WORLD_SIZE"), local),
            .local_ranks = local,
            .local_rank = count_in_variable(environment, "OMPI_COMM_WORLD_LOCAL_RANK")};
}

bool starts_remote_ranks(const LaunchStage& stage, const Shape& shape) {
    return shape.spans_nodes() || stage.options.contains("hostfile");
}

bool forwards(const LaunchStage&, const Facts& facts, const std::string& name) {
    return reading_of(facts.job).passes_all_variables || contains(facts.job.forwarded_variables, name);
}

std::string how_to_forward(const Strings& names) { return "give mpirun -x " + join(names, " -x "); }

const TraitsEntry traits(LauncherTraits{.launcher = Launcher::mpirun,
                                        .name = "mpirun",
                                        .starts_tasks = true,
                                        .claim = claim,
                                        .inherited_claim = inherited_claim,
                                        .starts_remote_ranks = starts_remote_ranks,
                                        .forwards = forwards,
                                        .how_to_forward = how_to_forward});
const LauncherEntry
    entry({.names = "mpirun mpiexec mpirun.* mpiexec.* orterun prterun", .read = read, .is_launch = whatever_follows});

} // namespace preflight::launcher_mpirun
