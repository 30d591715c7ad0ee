#include "job/launcher.h"
#include "job/launcher_traits.h"
#include "launchers/frameworks.h"
#include "launchers/installed.h"
#include "launchers/ray_cluster.h"

namespace preflight::launcher_vllm {

constexpr FrameworkTraits framework{.name = "vLLM", .always_uses_gloo = true};

constexpr Grammar grammar{
    .valued = "tensor-parallel-size pipeline-parallel-size nnodes node-rank distributed-executor-backend",
    .aliases = "tp=tensor-parallel-size pp=pipeline-parallel-size dp=data-parallel-size "
               "pcp=prefill-context-parallel-size dpl=data-parallel-size-local "
               "dpn=data-parallel-rank dpe=data-parallel-external-lb dpb=data-parallel-backend "
               "ep=enable-expert-parallel n=nnodes r=node-rank",
    .abbreviates = true};

void set_own_variables(Launch& launch) {
    if (launch.variable("NCCL_ASYNC_ERROR_HANDLING") != nullptr) launch.unset("NCCL_ASYNC_ERROR_HANDLING");
    if (!(as_count(launch.text_of("VLLM_BATCH_INVARIANT")) > 0)) return;
    for (const auto& [name, value] :
         Environment{{"NCCL_NVLS_ENABLE", "0"}, {"NCCL_MIN_NCHANNELS", "1"}, {"NCCL_MAX_NCHANNELS", "1"}})
        set_by_framework(launch, name, value);
    for (const char* name : {"NCCL_ALGO", "NCCL_PROTO"}) launch.unset(name); // it puts sound values in their place
}

void read_server(Launch& launch) {
    launch.weigh(Weight::ranks);
    launch.program_is_python = true;
    launch.reading.framework = framework.name;
    const LauncherOptions options = server_options(launch, grammar);
    const auto tp = options.count("tensor-parallel-size", 1);
    const auto pp = options.count("pipeline-parallel-size", 1);
    const auto cp = options.count("prefill-context-parallel-size", 1);
    const auto dp = options.count("data-parallel-size", 1);
    const std::optional<int> ranks = product_of({tp, pp, cp, dp});
    if (ranks) {
        std::map<std::string, int> sizes = {{"tp", *tp}, {"pp", *pp}, {"cp", *cp}, {"dp", *dp}};
        if (options.has("enable-expert-parallel")) sizes["ep"] = *ranks / *pp;
        note_parallelism(launch, "vLLM", sizes, true);
    }
    const std::string backend = options.text("distributed-executor-backend");
    const bool is_one_replica = options.has("data-parallel-rank") || options.has("data-parallel-external-lb");
    if (backend == "ray" || options.text("data-parallel-backend") == "ray") {
        if (options.count("nnodes") > 1)
            launch.object({.text = "vLLM refuses --nnodes together with Ray.",
                           .fix = "leave out --nnodes, and Ray spreads the workers"});
        launch.pass_over("where Ray puts the workers");
        launch.reading.may_start_other_nodes = true;
    } else if (!options.has("nnodes") && (is_one_replica || options.count("data-parallel-size-local", dp) != dp)) {
        // The other replicas have lines of their own, here or elsewhere.
        launch.add_stage(
            {.launcher = Launcher::framework,
             .placement = Placement{.local_ranks = product_of(
                                        {tp, pp, cp, is_one_replica ? 1 : options.count("data-parallel-size-local")}),
                                    .ranks = ranks,
                                    .source = "vLLM's local replicas"}});
    } else if (backend != "external_launcher") {
        add_server_stage(launch, options, ranks,
                         options.count("nnodes") > 1 ? options.text("master-addr", "127.0.0.1") : "",
                         options.text("master-port", "29501"));
        if (backend.empty() && !options.has("nnodes") && dp == 1 && may_find_ray_cluster(launch) &&
            is_at_least(launch, "vllm", {0, 13}) != true)
            launch.reading.fallback = Fallback::ray;
    }
    if (options.has("device-ids") && launch.variable("CUDA_VISIBLE_DEVICES") == nullptr)
        launch.set("CUDA_VISIBLE_DEVICES", options.text("device-ids"));
    refuse_service_link(launch, "VLLM_PORT", "vLLM");
    set_own_variables(launch);
    if (ranks != 1) require_second_nccl(launch, "VLLM_NCCL_SO_PATH");
}

void read_verb(Launch& launch) {
    if (launch.peek() == "serve") read_server(launch);
}

const TraitsEntry traits(framework);
const LauncherEntry entry({.names = "vllm vllm.entrypoints.cli.main",
                           .read = read_verb,
                           .is_launch = [](const std::string& verb) { return verb == "serve"; }});
const LauncherEntry module_entry({.names = "vllm.entrypoints.openai.api_server vllm.entrypoints.api_server dynamo.vllm",
                                  .read = read_server});

} // namespace preflight::launcher_vllm
