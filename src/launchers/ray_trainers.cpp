// Trainers that ask Ray for their GPUs. Their keys are in trainer_keys.h.
#include <re2/re2.h>

#include "base/error.h"
#include "job/launcher_traits.h"
#include "launchers/frameworks.h"
#include "launchers/ray_cluster.h"
#include "launchers/trainer_keys.h"

namespace preflight::launcher_ray_trainers {

class Keys {
public:
    /// It beats what was put before.
    void put(std::string_view key, const std::string& value) { values_[plain(key)] = value; }
    void put_under(const Keys& weaker) { values_.insert(weaker.values_.begin(), weaker.values_.end()); }

    bool has(std::string_view key) const { return !is_one_of(text(key), {"", "null", "none"}); }
    std::optional<int> count(std::string_view key) const { return as_count(text(key)); }
    bool is_off(std::string_view key) const { return is_one_of(text(key), {"false", "0"}); }
    bool has_one_on(std::string_view keys) const {
        return any(words(keys), [&](const std::string& key) { return has(key) && !is_off(key); });
    }
    /// Whether a role other than the actor has nodes of its own.
    bool has_other_nodes(std::string_view actors) const {
        return any(values_, [&](const auto& entry) {
            return entry.first.ends_with("-nnodes") && entry.first != plain(actors) && entry.second != "0";
        });
    }

private:
    static std::string plain(std::string_view key) { return join(split(key, "._"), "-"); }
    std::string text(std::string_view key) const {
        const std::string* value = lookup(values_, plain(key));
        return value != nullptr ? lower(*value) : "";
    }

    std::map<std::string, std::string> values_;
};

/// Options, and Hydra's KEY=VALUE, +KEY=VALUE and ++KEY=VALUE.
Keys keys_on_line(const PythonProgram& program) {
    Keys keys;
    for (const LauncherOption& option : program.options.given) keys.put(option.name, option.value);
    for (const std::string& word : program.arguments) {
        const std::size_t start = word.find_first_not_of('+');
        const std::size_t equals = word.find('=');
        if (equals != std::string::npos) keys.put(word.substr(start, equals - start), word.substr(equals + 1));
    }
    return keys;
}

/// With the files that it names as its `defaults`. One that cannot be read gives nothing: it has a dialect of its own.
Keys keys_in_file(const Launch& launch, const std::string& path, int& files_left) {
    Keys keys;
    if (--files_left < 0) return keys;
    try {
        const Config config = parse_config(launch.read_if_there(path).value_or(""), path);
        for (const auto& [key, value] : config) keys.put(key, value.text);
        Strings bases = config.contains("defaults") ? words(config.at("defaults").text, ",") : Strings();
        for (; !bases.empty(); bases.pop_back()) {
            const std::string& base = bases.back();
            keys.put_under(
                keys_in_file(launch, base.starts_with('/') ? base : parent_path(path) + "/" + base, files_left));
        }
        return keys;
    } catch (const InputError&) {
        return {};
    }
}

std::string file_of(const PythonProgram& program) {
    constexpr std::string_view as_override = "config=";
    for (const std::string& word : program.arguments)
        if (word.starts_with(as_override)) return word.substr(as_override.size());
    if (program.options.has("config") || !has_text(program.source, "nemo_rl")) return program.options.text("config");
    // NeMo RL's programs name their default file, in a folder beside them.
    static const RE2 usual(R"re(dirname\(__file__\),\s*("configs"(?:,\s*"[\w.-]+")+))re", RE2::Latin1);
    std::string parts;
    if (!RE2::PartialMatch(program.source, usual, &parts)) return "";
    return parent_path(program.path) + "/" + join(words(parts, "\", \n"), "/");
}

bool is_its_package(const TrainerKeys& trainer, const PythonProgram& program) {
    const auto imports = [&](const char* verb) {
        return has_text(program.source, sformat("{} {}", verb, trainer.package));
    };
    return !trainer.package.empty() &&
           (program.module.starts_with(trainer.package) || imports("import") || imports("from"));
}

const TrainerKeys* trainer_of(const PythonProgram& program, const Keys& line) {
    return first(trainer_keys(), [&](const TrainerKeys& trainer) {
        const bool is_named = line.has(trainer.gpus) || line.has(trainer.nodes);
        if (!trainer.module.empty() && program.module.starts_with(trainer.module)) return true;
        // Its tools for checkpoints take the same file, and no GPU.
        if (is_its_package(trainer, program)) return is_named || has_text(program.source, "init_ray(");
        // OpenRLHF and slime spell the actor's counts alike, and only the first has engines of vLLM.
        if (!trainer.shares.empty() && !trainer.package.empty())
            return is_named && (line.has("vllm.num_engines") || line.has_one_on(trainer.shares));
        return line.has(trainer.gpus) || (is_named && !trainer.shares.empty());
    });
}

/// Whether no file or computed word can have changed the trainer's own defaults.
bool defaults_hold(const TrainerKeys& trainer, const PythonProgram& program) {
    const std::string name = program.options.text("config-name", program.options.text("cn", "ppo_"));
    return !trainer.defaults.empty() && program.module.starts_with(trainer.module) && name.starts_with("ppo_") &&
           file_of(program).empty() && !has_computed_option(program.arguments);
}

struct Request {
    const TrainerKeys& trainer;
    Keys keys;
    bool has_defaults = false;

    std::optional<int> nodes() const { return keys.count(trainer.nodes); }
    std::optional<int> gpus() const { return keys.count(trainer.gpus); }
    bool shares_gpus() const {
        if (keys.has_one_on(trainer.apart)) return false;
        return trainer.shares.empty() ? !keys.has_other_nodes(trainer.nodes) : keys.has_one_on(trainer.shares);
    }
};

std::optional<Role> role_of(const Launch& launch, const Request& request, const RoleKeys& spelling) {
    const Keys& keys = request.keys;
    const Strings switches = words(spelling.needs);
    const bool is_off = any(switches, [&](const std::string& key) { return keys.is_off(key); });
    const bool is_on = switches.empty() || keys.has_one_on(spelling.needs);
    if ((is_off && !is_on) || keys.has_one_on(spelling.unless) || keys.is_off(request.trainer.lends))
        return std::nullopt;
    const bool has_own_world = keys.has_one_on(spelling.nodes);
    const std::optional<int> ranks = has_own_world ? product_of({keys.count(spelling.nodes), keys.count(spelling.gpus)})
                                                   : product_of({request.nodes(), request.gpus()});
    std::map<std::string, int> sizes;
    for (const std::string& entry : words(spelling.sizes)) {
        const Strings parts = split(entry, "=");
        const std::string key = std::string(spelling.prefix) + parts.back();
        if (keys.has(key)) sizes[parts.front()] = keys.count(key).value_or(0);
    }
    if (!ranks || sizes.empty()) return std::nullopt;
    if (spelling.sizes == megatron_size_keys && request.has_defaults) give_experts_the_tensor_size(sizes);
    const bool is_whole =
        spelling.is_whole && sizes.contains("dp") && all(sizes, [](const auto& size) { return size.second > 0; });
    if (spelling.is_whole && !is_whole) return std::nullopt;
    return Role{.name = sformat("{}'s {}", request.trainer.name, spelling.name),
                .place = launch.where(),
                .ranks = *ranks,
                .parallelism = parallelism_of(launch, std::string(request.trainer.name), sizes, is_whole),
                .is_sure = is_on && !has_own_world}; // some recipes leave the odd GPUs idle
}

/// Against the cluster that the script has started. Other nodes may yet join it.
void compare_with_head(Launch& launch, const Request& request, std::optional<int> others) {
    const std::optional<int> offered = gpus_offered_by_head(launch);
    if (request.nodes() != 1 || !request.gpus() || !(offered > 0)) return;
    const int wanted = *request.gpus() + others.value_or(0);
    if (wanted <= *offered) return;
    const bool is_sure = *request.gpus() > *offered;
    launch.object({.kind = Objection::Kind::counts,
                   .harm = is_sure ? Objection::Harm::fatal : Objection::Harm::possible,
                   .text = sformat("{} wants {} GPUs and `ray start` offers {}, so it will stop or wait{}.",
                                   request.trainer.name, wanted, *offered, is_sure ? "" : " unless another node joins"),
                   .fix = sformat("raise ray's --num-gpus, or lower {}", request.trainer.gpus)});
}

void place_workers(Launch& launch, const Request& request) {
    const bool shares = request.shares_gpus();
    const std::optional<int> others = shares ? 0 : request.keys.count(request.trainer.other_gpus);
    compare_with_head(launch, request, others);
    Placement placement{.source = sformat("{} and {}", request.trainer.nodes, request.trainer.gpus)};
    if (shares) {
        placement.nodes = request.nodes();
        placement.local_ranks = request.gpus();
    } else if (request.nodes() == 1 && request.gpus() && others &&
               *request.gpus() + *others <= gpus_offered_by_head(launch)) {
        placement.nodes = 1;
        placement.local_ranks = *request.gpus() + *others;
        placement.source += sformat(", with {}", request.trainer.other_gpus);
    } else if (request.nodes() > 1) {
        placement.nodes = request.nodes();
    }
    launch.add_stage({.launcher = Launcher::framework, .placement = placement});
    launch.weigh(Weight::ranks);
    launch.reading.may_start_other_nodes = true;
    if (!placement.nodes || !placement.local_ranks) launch.pass_over("where Ray puts the workers");
    if (request.nodes() > 1 || (launch.variable("RAY_ADDRESS") != nullptr && !launch.server_variables)) {
        // Each node's workers get the variables of its own `ray start`, and the head need have no GPU.
        launch.pass_over("the variables of Ray's workers", Reach::software);
        launch.reading.submits = true;
    }
}

void inspect(Launch& launch, const PythonProgram& program) {
    if (any(launch.stages, [](const LaunchStage& stage) { return !traits_of(stage).is_scheduler; })) return;
    Keys keys = keys_on_line(program);
    const TrainerKeys* trainer = trainer_of(program, keys);
    if (trainer == nullptr) return;
    int files_left = 16;
    if (const std::string path = file_of(program); !path.empty())
        keys.put_under(keys_in_file(launch, launch.absolute(path), files_left));
    const bool has_defaults = defaults_hold(*trainer, program);
    if (has_defaults) keys.put_under(keys_on_line({.arguments = words(trainer->defaults)}));
    if (!keys.has(trainer->nodes) && !keys.has(trainer->gpus)) return;
    if (!launch.guessed_words.empty()) launch.doubts.shape = true;

    const Request request{*trainer, keys, has_defaults};
    for (const RoleKeys& spelling : trainer->roles)
        if (const std::optional<Role> role = role_of(launch, request, spelling)) launch.reading.roles->push_back(*role);
    place_workers(launch, request);
}

const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_ray_trainers
