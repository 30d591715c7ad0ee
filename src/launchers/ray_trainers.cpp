// verl, OpenRLHF and slime ask Ray for their GPUs.
#include "job/launcher.h"
#include "job/launcher_traits.h"

namespace preflight::launcher_ray_trainers {

struct Request {
    std::optional<int> nodes;
    std::optional<int> gpus_on_each;
    bool is_whole = false; ///< the other roles share the actor's GPUs
    std::string source;
};

/// Hydra's KEY=VALUE, +KEY=VALUE and ++KEY=VALUE.
LauncherOptions overrides_among(const Strings& arguments) {
    LauncherOptions overrides;
    for (const std::string& word : arguments) {
        const std::size_t start = word.find_first_not_of('+');
        const std::size_t equals = word.find('=');
        if (equals != std::string::npos)
            overrides.given.push_back({word.substr(start, equals - start), word.substr(equals + 1)});
    }
    return overrides;
}

std::optional<Request> request_of(const PythonProgram& program) {
    if (const LauncherOptions verl = overrides_among(program.arguments); verl.has("trainer.n_gpus_per_node")) {
        const auto has_own_nodes = [](const LauncherOption& role) {
            return role.name.ends_with(".nnodes") && role.name != "trainer.nnodes" && role.value != "0";
        };
        return Request{verl.count("trainer.nnodes"), verl.count("trainer.n_gpus_per_node"),
                       !any(verl.given, has_own_nodes), "trainer.nnodes and trainer.n_gpus_per_node"};
    }
    const LauncherOptions& options = program.options;
    const bool shares_gpus =
        options.has("colocate") || options.has("colocate-all-models") || options.has("train.colocate-all");
    for (const std::string actor : {"actor-", "actor."})
        if (options.has(actor + "num-gpus-per-node"))
            return Request{options.count(actor + "num-nodes", 1), options.count(actor + "num-gpus-per-node"),
                           shares_gpus, "the actor's nodes and GPUs"};
    return std::nullopt;
}

void inspect(Launch& launch, const PythonProgram& program) {
    const std::optional<Request> request = request_of(program);
    if (!request || any(launch.stages, [](const LaunchStage& stage) { return !traits_of(stage).is_scheduler; })) return;
    Placement placement{.source = request->source};
    if (request->is_whole || request->nodes > 1) placement.nodes = request->nodes;
    if (request->is_whole) placement.local_ranks = request->gpus_on_each;
    launch.add_stage({.launcher = Launcher::framework, .placement = placement});
    launch.weigh(Weight::ranks);
    launch.reading.may_start_other_nodes = true;
    if (!launch.guessed_words.empty()) launch.doubts.shape = true;
    if (!placement.nodes || !placement.local_ranks) launch.pass_over("where Ray puts the workers");
    if (request->nodes > 1 || (launch.variable("RAY_ADDRESS") != nullptr && !launch.server_variables)) {
        // Each node's workers get the variables of its own `ray start`, and the head need have no GPU.
        launch.pass_over("the variables of Ray's workers", Reach::software);
        launch.reading.submits = true;
    }
}

const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_ray_trainers
