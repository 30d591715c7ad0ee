#include "base/error.h"
#include "job/launcher.h"
#include "launchers/ray_cluster.h"
#include "shell/stand_in.h"

namespace preflight::launcher_ray {

constexpr Grammar grammar{.switches = "no-wait verbose v"};

/// Nothing if it cannot be read beforehand.
std::optional<Config> runtime_environment(const Launch& launch, const LauncherOptions& options) {
    try {
        if (options.has("runtime-env-json"))
            return parse_config(
                join(split(without_stand_ins(options.text("runtime-env-json")), unknown_part), computed_value),
                "line.json");
        if (!options.has("runtime-env")) return Config();
        const std::optional<std::string> text = launch.read_if_there(options.text("runtime-env"));
        return text ? std::optional(parse_config(*text, options.text("runtime-env"))) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

void enter_runtime_environment(Launch& launch, const LauncherOptions& options) {
    constexpr std::string_view table = "env_vars.";
    const std::optional<Config> config = runtime_environment(launch, options);
    const auto keeps_software = [](const auto& entry) {
        return starts_with_any(entry.first, {"env_vars", "working_dir", "excludes", "py_modules", "config"});
    };
    if (!config || !all(*config, keeps_software)) launch.pass_over("Ray's runtime environment", Reach::software);
    for (const auto& [key, value] : config.value_or(Config()))
        if (key.starts_with(table))
            launch.set(key.substr(table.size()), has_text(value.text, computed_value) ? unknown_part : value.text);
    if (options.has("working-dir")) launch.folder = launch.absolute(options.text("working-dir"));
}

/// The job gets the variables of `ray start`, and none of those of this line.
void submit(Launch& launch) {
    const LauncherOptions options = read_launcher_options(launch, grammar);
    launch.weigh(Weight::python);
    launch.reading.may_start_other_nodes = true;
    if (launch.server_variables)
        launch.variables = *launch.server_variables;
    else
        launch.lose_before(launch.next, "ray sends the job to a cluster that was started elsewhere");
    enter_runtime_environment(launch, options);
    follow(launch);
    if (launch.stages.empty()) launch.pass_over("where Ray puts the workers");
    weigh_as_tasks(launch);
}

void start_head(Launch& launch) {
    Variables variables = launch.variables;
    const LauncherOptions options = options_among(launch.words);
    if (const auto gpus = options.count("num-gpus"); gpus && launch.guessed_words.empty()) offer_gpus(variables, *gpus);
    launch.server_variables = std::make_shared<const Variables>(variables);
}

void read(Launch& launch) {
    const std::string verb = launch.take();
    if (verb == "job" && launch.take() == "submit") return submit(launch);
    if (!is_one_of(verb, {"start", "symmetric-run", "submit", "exec", "up"})) return launch.weigh(Weight::tool);
    if (verb == "start" && contains(launch.words, "--head") && launch.stages.empty() && !launch.reading.lost)
        start_head(launch);
    launch.weigh(is_one_of(verb, {"start", "up"}) ? Weight::own_program : Weight::python);
    launch.lose("what ray starts is not followed");
}

const LauncherEntry entry({.names = "ray", .read = read});

} // namespace preflight::launcher_ray
