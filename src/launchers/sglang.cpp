#include "job/launcher.h"
#include "job/launcher_traits.h"
#include "launchers/frameworks.h"
#include "launchers/installed.h"

namespace preflight::launcher_sglang {

constexpr FrameworkTraits framework{.name = "SGLang", .always_uses_gloo = true};

constexpr Grammar grammar{
    .valued = "tp-size pp-size dp-size nnodes node-rank dist-init-addr base-gpu-id gpu-id-step",
    .aliases = "tp=tp-size tensor-parallel-size=tp-size pp=pp-size pipeline-parallel-size=pp-size "
               "dp=dp-size data-parallel-size=dp-size ep=ep-size expert-parallel-size=ep-size "
               "tensor-parallel=tp-size pipeline-parallel=pp-size data-parallel=dp-size nccl-init-addr=dist-init-addr",
    .abbreviates = true};

void set_own_variables(Launch& launch, const LauncherOptions& options) {
    const bool shares_memory = options.has("enable-symm-mem");
    launch.reading.uses_symmetric_memory = shares_memory;
    const bool wants_nvls = shares_memory || options.has("enable-nccl-nvls");
    const bool has_users =
        launch.variable("NCCL_NVLS_ENABLE") != nullptr || launch.variable("NCCL_CUMEM_ENABLE") != nullptr;
    const bool overwrites = has_users && is_at_least(launch, "sglang", {0, 5, 4}) == false;
    if (wants_nvls || overwrites || launch.variable("NCCL_NVLS_ENABLE") == nullptr)
        set_by_framework(launch, "NCCL_NVLS_ENABLE", wants_nvls ? "1" : "0");
    // Between nodes it depends on whether NVLink joins them, so NCCL's own choice is left to stand.
    if (shares_memory || overwrites ||
        (launch.variable("NCCL_CUMEM_ENABLE") == nullptr && options.count("nnodes", 1) == 1))
        set_by_framework(launch, "NCCL_CUMEM_ENABLE", shares_memory ? "1" : "0");
    const bool is_deterministic = options.has("enable-deterministic-inference") || options.has("rl-on-policy-target");
    if (is_deterministic && options.count("tp-size") > 1) set_by_framework(launch, "NCCL_ALGO", "allreduce:tree");
}

void refuse_options(Launch& launch, const LauncherOptions& options, std::optional<int> replicas) {
    if (options.has("enable-dp-attention") && is_at_least(launch, "sglang", {1}) == true)
        launch.object({.text = "From 1.0, SGLang refuses --enable-dp-attention.",
                       .fix = "give --attn-dp-size N in place of it and of --dp-size N"});
    if (!(options.count("nnodes") > 1)) return;
    if (replicas > 1)
        launch.object({.kind = Objection::Kind::counts,
                       .text = sformat("SGLang refuses {} data-parallel replicas on several nodes.", *replicas),
                       .fix = "start a server for each replica, behind a router"});
    if (!options.has("dist-init-addr") && !options.has("use-ray") && !launch.reading.lost &&
        launch.variable("SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE") == nullptr)
        launch.object({.text = sformat("SGLang has {} nodes and no --dist-init-addr, so each will wait for the others "
                                       "at an address of its own.",
                                       options.text("nnodes")),
                       .fix = "give every node --dist-init-addr HOST:PORT, with the first node's name"});
}

/// It counts among the visible GPUs.
void choose_gpus(Launch& launch, const LauncherOptions& options, std::optional<int> workers) {
    constexpr int most_workers = 64;
    const int base = options.count("base-gpu-id").value_or(0);
    const int step = options.count("gpu-id-step").value_or(1);
    const Strings visible = words(launch.text_of("CUDA_VISIBLE_DEVICES"), ",");
    if (!workers || *workers > most_workers || (base == 0 && step == 1) || !all(visible, is_known)) return;
    Strings chosen;
    for (int i = 0; i < *workers; ++i) {
        const int number = base + i * step;
        const auto ordinal = static_cast<std::size_t>(number);
        if (visible.empty() || ordinal < visible.size())
            chosen.push_back(visible.empty() ? std::to_string(ordinal) : visible[ordinal]);
    }
    launch.set("CUDA_VISIBLE_DEVICES", join(chosen, ","), "SGLang's --base-gpu-id and --gpu-id-step");
}

void read_server(Launch& launch) {
    launch.weigh(Weight::ranks);
    launch.program_is_python = true;
    launch.reading.framework = framework.name;
    const LauncherOptions options = server_options(launch, grammar);
    const auto tp = options.count("tp-size", 1);
    const auto pp = options.count("pp-size", 1);
    const auto replicas = options.has("enable-dp-attention") ? 1 : options.count("dp-size", 1); // which lies inside tp
    const std::optional<int> ranks = product_of({tp, pp, replicas});
    if (ranks)
        note_parallelism(launch, "SGLang",
                         {{"tp", *tp}, {"pp", *pp}, {"dp", *replicas}, {"ep", options.count("ep-size").value_or(1)}},
                         true);
    refuse_options(launch, options, replicas);
    const std::string endpoint = options.text("dist-init-addr");
    const std::size_t colon = endpoint.rfind(':');
    add_server_stage(launch, options, ranks, join(words(endpoint.substr(0, colon), "[]"), ""),
                     endpoint.substr(colon + 1));
    choose_gpus(launch, options, launch.stages.back().placement->local_ranks);
    set_own_variables(launch, options);
    if (ranks != 1) require_second_nccl(launch, "SGLANG_NCCL_SO_PATH");
}

void read_verb(Launch& launch) {
    if (launch.peek() == "serve") read_server(launch);
}

const TraitsEntry traits(framework);
const LauncherEntry
    entry({.names = "sglang", .read = read_verb, .is_launch = [](const std::string& verb) { return verb == "serve"; }});
const LauncherEntry module_entry({.names = "sglang.launch_server sglang_router.launch_server", .read = read_server});

} // namespace preflight::launcher_sglang
