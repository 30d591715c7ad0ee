#include "job/environment.h"
#include "job/launcher.h"
#include "job/launcher_traits.h"
#include "launchers/frameworks.h"
#include "launchers/installed.h"

namespace preflight::launcher_accelerate {

constexpr Grammar grammar{
    .switches = "quiet cpu multi-gpu tpu ipex enable-cpu-affinity dynamo-use-fullgraph dynamo-use-dynamic "
                "dynamo-use-regional-compilation use-deepspeed use-fsdp use-parallelism-config use-megatron-lm "
                "same-network module no-python tpu-cluster no-tpu-cluster tpu-use-sudo downcast-bf16 "
                "fp8-use-autocast-during-eval debug help",
    .aliases = "q=quiet m=module h=help",
    .kept = "num-processes num-machines machine-rank main-process-ip main-process-port rdzv-backend gpu-ids no-python"};

constexpr std::string_view config_keys =
    "compute_environment distributed_type mixed_precision use_cpu debug num_processes machine_rank num_machines "
    "gpu_ids "
    "main_process_ip main_process_port rdzv_backend same_network main_training_function enable_cpu_affinity fp8_config "
    "deepspeed_config fsdp_config parallelism_config megatron_lm_config mpirun_config downcast_bf16 tpu_name tpu_zone "
    "tpu_use_cluster tpu_use_sudo command_file commands tpu_vm tpu_env dynamo_config fp16 dynamo_backend ipex_config";

/// Empty if there is none.
std::string config_path(const Launch& launch, const LauncherOptions& options) {
    if (options.has("config-file")) return options.text("config-file");
    std::string home = launch.text_of("HF_HOME", launch.text_of("XDG_CACHE_HOME", "~/.cache") + "/huggingface");
    if (home.starts_with("~/")) home.replace(0, 1, launch.text_of("HOME", "/root"));
    const std::string path = home + "/accelerate/default_config.yaml";
    return options.has("cpu") || launch.kind_of(path) == FileKind::missing ? "" : path;
}

/// Puts the file's values before the line's, which beat them.
void add_config(Launch& launch, const Config& config, const std::string& path, LauncherOptions& options) {
    if (!config.contains("distributed_type"))
        return launch.refuse_file(path, path + " has no distributed_type, so accelerate will stop.");
    const ConfigValue& type = config.at("distributed_type");
    if (!type.text.starts_with("MULTI_") &&
        !is_one_of(type.text, {"NO", "no", "", "FSDP", "DEEPSPEED", "MEGATRON_LM", "XLA", "TPU"}) &&
        !config.contains("ec2_instance_type"))
        return launch.refuse_file(
            type.place,
            sformat("accelerate knows no such distributed_type as the one at {}, so it will stop.", type.place));
    if (const ConfigValue* where = lookup(config, "compute_environment");
        where != nullptr && where->text != "LOCAL_MACHINE")
        return launch.lose(path + " sends the job to another service");
    std::vector<LauncherOption> given;
    for (const auto& [key, value] : config) {
        // Another release of accelerate may know it.
        if (!has_text(key, ".") && !contains(words(config_keys), key))
            launch.object(
                {.kind = Objection::Kind::file,
                 .harm = Objection::Harm::possible,
                 .place = value.place,
                 .text =
                     sformat("accelerate stops at a key that it does not know, and 1.16 does not know the one at {}.",
                             value.place),
                 .fix = sformat("correct or remove it; the nearest is {}", nearest(key, words(config_keys)))});
        if (is_one_of(key, {"num_processes", "num_machines", "machine_rank"}) && !parse_integer(value.text) &&
            !options.has(join(split(key, "_"), "-")) && !value.text.empty())
            launch.refuse_file(value.place,
                               sformat("{} at {} is no number, so accelerate will stop.", key, value.place));
        // The line always has a rdzv_backend, if only its default, so the file's is never taken.
        if (!value.text.empty() && key != "rdzv_backend")
            given.push_back({join(split(split(key, ".").back(), "_"), "-"), value.text});
        if (key == "fsdp_config.fsdp_reshard_after_forward" && as_count(value.text) > 1 &&
            config.contains("fsdp_config.fsdp_version") &&
            config.at("fsdp_config.fsdp_version").text == "2") // in FSDP 1 a number names a strategy
            launch.reading.resharding = Resharding{value.place, *as_count(value.text)};
    }
    options.given.insert(options.given.begin(), given.begin(), given.end());
}

void note_sizes(Launch& launch, const LauncherOptions& options) {
    const auto size = [&](const char* name) {
        return options.count(sformat("parallelism-config-{}-size", name)).value_or(1);
    };
    if (!any(options.given,
             [](const LauncherOption& option) { return option.name.starts_with("parallelism-config-"); }))
        return;
    note_parallelism(launch, "accelerate", {{"tp", size("tp")}, {"cp", size("cp")}}, false);
}

bool is_told_to_distribute(const LauncherOptions& options) {
    return options.has("multi-gpu") || options.has("use-fsdp") || options.has("use-deepspeed") ||
           options.has("use-megatron-lm");
}

/// Otherwise it starts one plain process.
bool distributes(const LauncherOptions& options, const std::string& path) {
    if (options.has("cpu")) return false;
    if (is_told_to_distribute(options)) return true;
    if (path.empty()) return options.count("num-processes") != 1;
    const std::string type = options.text("distributed-type");
    return (type.starts_with("MULTI_") && type != "MULTI_CPU") || is_one_of(type, {"FSDP", "DEEPSPEED", "MEGATRON_LM"});
}

bool starts_deepspeed(const LauncherOptions& options) {
    const bool uses_it = options.has("use-deepspeed") ||
                         (!is_told_to_distribute(options) && options.text("distributed-type") == "DEEPSPEED");
    return uses_it && options.count("num-machines") > 1 && options.text("deepspeed-multinode-launcher") != "standard";
}

void refuse_contradictions(Launch& launch, const LauncherOptions& typed, const LauncherOptions& options,
                           const std::string& path) {
    const auto refuse = [&](const char* why, const char* fix) {
        launch.object({.text = sformat("accelerate will refuse its line at {}: {}.", launch.where(), why), .fix = fix});
    };
    if (count_of(words("multi-gpu cpu tpu use-deepspeed use-fsdp"), [&](const auto& name) { return typed.has(name); }) >
        1)
        refuse("--multi_gpu, --cpu, --use_deepspeed and --use_fsdp exclude each other", "give only one of them");
    if (typed.has("multi-gpu") && typed.count("num-processes", 2).value_or(2) < 2)
        refuse("--multi_gpu takes at least 2 processes", "leave out --multi_gpu, or raise --num_processes");
    const bool is_multi_gpu =
        typed.has("multi-gpu") || (!is_told_to_distribute(typed) && options.text("distributed-type") == "MULTI_GPU");
    const std::string gpus = options.text("gpu-ids", "all");
    if (!path.empty() && is_multi_gpu && options.count("num-machines", 1) == 1 && is_known(gpus) && gpus != "all" &&
        !has_text(gpus, ","))
        refuse("a multi-GPU job on one machine takes at least two gpu_ids", "list more, or set gpu_ids to all");
}

/// It fills in none of these for several machines.
void require_meeting_point(Launch& launch, const LauncherOptions& options, const std::string& path) {
    if (!(options.count("num-machines") > 1) || starts_deepspeed(options) || launch.reading.lost) return;
    // A program that has run may have written the default file.
    const bool may_have_file = path.empty() && (launch.files.may_be_any || launch.surroundings->is_stored_node);
    const auto object = [&](const char* what, const char* fix, bool is_sure) {
        launch.object({.harm = is_sure ? Objection::Harm::fatal : Objection::Harm::possible,
                       .text = sformat("accelerate has {} machines and {}{}.", options.text("num-machines"), what,
                                       is_sure ? "" : ", unless a default file says otherwise"),
                       .fix = fix});
    };
    // One plain process needs neither before 1.8.
    if (!distributes(options, path) && is_at_least(launch, "accelerate", {1, 8}) != true) return;
    if (options.text("main-process-ip").empty())
        object("no --main_process_ip, so they will never meet", "give every node the first node's address there",
               !may_have_file || options.has("main-process-ip"));
    // From 1.7 torchrun is given a port in any case.
    if (!options.has("main-process-port") &&
        (!distributes(options, path) || is_at_least(launch, "accelerate", {1, 7}) == false))
        object("no --main_process_port, so it will stop", "give every node the same port there", !may_have_file);
    if (!distributes(options, path)) return;
    if (options.count("main-process-port") == 0)
        object("--main_process_port 0, so each will draw a port of its own", "give every node the same port", true);
    if (path.empty() && !options.has("machine-rank"))
        object("no --machine_rank, so it will stop with a TypeError", "give each node its number there",
               !may_have_file);
}

Placement place(Launch& launch, const LauncherOptions& options, const std::string& path) {
    const std::string type = options.text("distributed-type");
    if (!distributes(options, path))
        return {.nodes = 1,
                .local_ranks = 1,
                .source = path.empty() ? "accelerate's one process" : "distributed_type in " + path};
    if (path.empty() && !is_told_to_distribute(options) && !options.has("gpu-ids"))
        launch.reading.fallback = Fallback::one_process;
    Placement placement{.nodes = options.count("num-machines", 1), .node_rank = options.count("machine-rank", 0)};
    const std::optional<int> total = options.count("num-processes", type == "NO" ? std::optional(1) : std::nullopt);
    placement.source =
        sformat("accelerate's {} processes on {}{}", total ? std::to_string(*total) : "default",
                placement.nodes ? counted(static_cast<std::uint64_t>(*placement.nodes), "machine") : "its machines",
                path.empty() ? "" : ", with " + path);
    if (!options.has("num-processes") && !path.empty() && type != "NO")
        launch.refuse_file(path,
                           sformat("Neither {} nor the line gives num_processes, so accelerate will stop.", path));
    placement.rank_for_each_gpu = !options.has("num-processes") && path.empty() && placement.nodes == 1;
    if (!total || !(placement.nodes > 0)) return placement;
    placement.local_ranks = *total / *placement.nodes;
    if (*total % *placement.nodes != 0)
        launch.object({.kind = Objection::Kind::counts,
                       .harm = *placement.local_ranks == 0 ? Objection::Harm::fatal : Objection::Harm::possible,
                       .text = sformat("accelerate's {} processes do not divide among {} machines. It rounds down "
                                       "without a word, and starts {} on each.",
                                       *total, *placement.nodes, *placement.local_ranks),
                       .fix = "make num_processes the whole job's: num_machines times the GPUs of one"});
    return placement;
}

void read(Launch& launch) {
    const LauncherOptions typed = read_launcher_options(launch, grammar);
    LauncherOptions options = typed;
    std::string path = config_path(launch, options);
    const bool gives_shape = options.has("num-processes") && options.has("num-machines");
    const bool is_default_unread =
        !path.empty() && !options.has("config-file") && launch.kind_of(path) == FileKind::other && gives_shape;
    if (is_default_unread) {
        launch.pass_over("accelerate's default file");
        path.clear();
    }
    const std::optional<Config> config = path.empty() ? Config() : launch.read_config(path, "accelerate");
    if (config && !path.empty()) add_config(launch, *config, path = launch.absolute(path), options);
    LaunchStage stage = options.stage(Launcher::accelerate, grammar);
    stage.placement = launch.reading.lost && !gives_shape ? Placement() : place(launch, options, config ? path : "");
    if (config) refuse_contradictions(launch, typed, options, path);
    if (config && !is_default_unread) require_meeting_point(launch, options, path);
    if (!config || is_default_unread) launch.reading.fallback = Fallback::none;
    launch.add_stage(stage);
    if (const std::string gpus = options.text("gpu-ids", "all"); gpus != "all")
        launch.set("CUDA_VISIBLE_DEVICES", gpus);
    if (starts_deepspeed(options) && options.text("deepspeed-multinode-launcher") != "nossh")
        launch.reading.may_start_other_nodes = true;
    note_sizes(launch, options);
    follow_ranks(launch, options);
}

void read_verb(Launch& launch) {
    if (launch.take() == "launch") read(launch);
}

Claim claim(const LaunchStage& stage, const Environment&) {
    const MaybeCount machines = count_in_option(stage, "num-machines");
    // An old snapshot has no placement.
    Claim made = stage.placement ? claim_by_placement(stage)
                                 : Claim{machines, count_in_option(stage, "machine-rank"),
                                         divided(count_in_option(stage, "num-processes"), machines)};
    made.draws_node_ranks = stage.options.contains("rdzv-backend") && stage.options.at("rdzv-backend") != "static";
    return made;
}

std::optional<Rendezvous> meets(const LaunchStage& stage, const Facts&, const Environment&, const Shape& shape) {
    std::optional<Rendezvous> meeting = meeting_by_options(stage, "main-process-ip", "main-process-port", shape);
    if (!meeting) return meeting;
    if (!stage.options.contains("main-process-port")) meeting->port = usual_master_port;
    if (shape.one_node()) meeting->binds_port_here = false; // it takes another if that one is not free
    return meeting;
}

/// It turns P2P and InfiniBand off for RTX 40 GPUs on an old driver.
void adapt_to_node(Facts& facts) {
    if (!facts.job.reading.known() || !facts.nvml.known()) return;
    const std::vector<Gpu>& gpus = facts.nvml->gpus;
    const auto driver = Version::parse(facts.nvml->driver_version.value_or(""));
    if (gpus.size() < 2 || !any(gpus, [](const Gpu& gpu) { return has_text(gpu.name, "RTX 40"); }) || !driver ||
        *driver >= Version{550, 40, 7})
        return;
    for (const char* name : {"NCCL_P2P_DISABLE", "NCCL_IB_DISABLE"}) {
        if (job_environment(facts).contains(name)) continue;
        facts.job.command_variables[name] = "1";
        facts.job.reading->places[name] = "accelerate";
        facts.job.reading->set_by_framework.emplace_back(name);
    }
}

const TraitsEntry traits(LauncherTraits{.launcher = Launcher::accelerate,
                                        .name = "accelerate",
                                        .claim = claim,
                                        .meets = meets,
                                        .adapt_to_node = adapt_to_node});
const LauncherEntry entry({.names = "accelerate accelerate.commands.accelerate_cli",
                           .read = read_verb,
                           .is_launch = [](const std::string& verb) { return verb == "launch"; },
                           .starts_ranks = true});
const LauncherEntry direct_entry({.names = "accelerate-launch accelerate.commands.launch", .read = read});

} // namespace preflight::launcher_accelerate
