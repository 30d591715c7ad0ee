#include "launchers/front_ends.h"

namespace preflight::launcher_llama_factory {

constexpr const char* module = "llamafactory.launcher";

bool is_on(const Launch& launch, const std::string& name) {
    return is_one_of(lower(launch.text_of(name)), {"1", "y", "true"});
}

/// With an id for the job, the nodes meet by c10d.
Strings elastic_options(const Launch& launch) {
    Strings options = {"--rdzv-backend=c10d",
                       sformat("--rdzv-endpoint={}:{}", launch.text_of("MASTER_ADDR", "127.0.0.1"),
                               launch.text_of("MASTER_PORT", "0"))};
    if (launch.variable("MIN_NNODES") != nullptr && launch.variable("MAX_NNODES") != nullptr)
        options.push_back(sformat("--nnodes={}:{}", launch.text_of("MIN_NNODES"), launch.text_of("MAX_NNODES")));
    return options;
}

/// Without MASTER_PORT each node draws a port of its own.
void require_port(Launch& launch) {
    const bool is_elastic = launch.variable("RDZV_ID") != nullptr && launch.variable("MAX_NNODES") != nullptr;
    const std::optional<int> nodes = as_count(launch.text_of(is_elastic ? "MIN_NNODES" : "NNODES"));
    if (!(nodes > 1) || launch.variable("MASTER_PORT") != nullptr) return;
    launch.object({.harm = launch.doubts.variables ? Objection::Harm::possible : Objection::Harm::fatal,
                   .text = sformat("Without MASTER_PORT, LLaMA-Factory draws another port on each of its {} nodes, so "
                                   "they will wait for each other until they time out.",
                                   *nodes),
                   .fix = "export the same MASTER_PORT on every node"});
}

void read(Launch& launch) {
    const std::string verb = launch.take();
    const bool trains = verb == "train" || (is_on(launch, "USE_V1") && is_one_of(verb, {"sft", "dpo", "rm"}));
    if (!trains && !is_one_of(verb, {"api", "chat", "export", "webchat", "webui"})) return launch.weigh(Weight::tool);
    const Strings arguments = launch.take_rest();
    const bool is_forced = is_on(launch, "FORCE_TORCHRUN") || (is_on(launch, "USE_MCA") && !is_on(launch, "USE_V1"));
    const bool has_other_means = is_on(launch, "USE_RAY") || is_on(launch, "USE_KT");
    if (!trains || (has_other_means && !is_forced)) return follow_module(launch, module, arguments);
    Strings options = words("--nnodes=1 --node-rank=0 --nproc-per-node=gpu --master-addr=127.0.0.1 --master-port=0");
    append(options, torchrun_options_from_variables(launch));
    if (launch.variable("RDZV_ID") != nullptr) append(options, elastic_options(launch));
    require_port(launch);
    if (!is_forced) launch.reading.fallback = Fallback::one_process;
    hand_over(launch, "torchrun", options, module, arguments);
}

const LauncherEntry entry({.names = "llamafactory-cli lmf llamafactory.cli", .read = read});

} // namespace preflight::launcher_llama_factory
