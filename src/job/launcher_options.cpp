#include "job/launcher.h"
#include "job/secrets.h"
#include "nccl/variables.h"
#include "shell/stand_in.h"

namespace preflight {
namespace {

bool is_listed(std::string_view list, std::string_view name) {
    return has_text(sformat(" {} ", list), sformat(" {} ", name));
}

std::string long_name(std::string name, const Grammar& grammar) {
    std::replace(name.begin(), name.end(), '_', '-');
    for (const std::string& alias : words(grammar.aliases))
        if (alias.starts_with(name + "=")) return alias.substr(name.size() + 1);
    if (!grammar.abbreviates) return name;
    const Strings meant = filtered(words(sformat("{} {}", grammar.switches, grammar.valued)),
                                   [&](const std::string& option) { return option.starts_with(name); });
    return meant.size() == 1 ? meant.front() : name;
}

bool takes_value(const std::string& name, const Grammar& grammar) {
    return grammar.switches.empty() ? is_listed(grammar.valued, name) : !is_listed(grammar.switches, name);
}

LauncherOption read_option(Launch& launch, const Grammar& grammar) {
    const std::string word = launch.take();
    const bool is_long = word.starts_with("--") || grammar.single_dash_words;
    const std::string body = word.substr(word.starts_with("--") ? 2 : 1);
    const std::size_t end = is_long ? std::min(body.find('='), body.size()) : 1;
    const std::string name = long_name(body.substr(0, end), grammar);
    if (grammar.joins_letters && !is_long && end < body.size() && body[end] != '=' && !takes_value(name, grammar)) {
        launch.words[--launch.next] = "-" + body.substr(end);
        return {name, "1"};
    }
    if (end < body.size()) return {name, body.substr(is_long ? end + 1 : end)};
    if (is_listed(grammar.pairs, name)) {
        const std::string key = launch.take();
        return {name, has_text(key, "=") ? key : key + "=" + launch.take()};
    }
    const bool is_before_number = grammar.operands == 0 && as_count(launch.peek()); // which is no command
    return {name, takes_value(name, grammar) || is_before_number ? launch.take() : "1"};
}

/// Without what may be a secret.
std::string kept_value(const LauncherOption& option) {
    const std::string& value = option.value;
    if (option.name == "export") return exported_names(value);
    if (!is_known(value))
        return is_laid_out(value) || option.name == "rdzv-endpoint"
                   ? value
                   : computed_value; // until the tasks have been compared
    if (option.name == "rdzv-conf")
        return join(filtered(split(value, ","), [](const auto& item) { return item.starts_with("is_host="); }));
    return option.name == "include" ? value : without_credentials(value); // DeepSpeed's a:0@b is no password
}

/// As when a script's variable is unset.
void refuse_missing_value(Launch& launch, const LauncherOption& option) {
    const bool is_count = is_listed("num-machines num-processes machine-rank num-nodes num-gpus", option.name);
    const bool needs_word = is_count || is_listed("main-process-ip main-process-port", option.name);
    if (!(is_count && option.value.empty()) && !(needs_word && option.value.starts_with("--"))) return;
    launch.object(
        {.text = sformat("--{} has no value at {}, so the launcher will refuse the line.", option.name, launch.where()),
         .fix = launch.fix_for_empty_value()});
    launch.lose("the launcher's line is malformed");
}

} // namespace

const std::string* LauncherOptions::find(std::string_view name) const {
    const std::string* value = nullptr;
    for (const LauncherOption& option : given)
        if (option.name == name) value = &option.value;
    return value;
}

std::string LauncherOptions::text(std::string_view name, const std::string& fallback) const {
    const std::string* value = find(name);
    return value != nullptr ? *value : fallback;
}

std::string LauncherOptions::place_of(std::string_view names) const {
    std::string place;
    for (const LauncherOption& option : given)
        if (contains(words(names), option.name)) place = option.place;
    return place;
}

Strings LauncherOptions::every(std::string_view name) const {
    return mapped(filtered(given, [&](const LauncherOption& option) { return option.name == name; }),
                  &LauncherOption::value);
}

std::optional<int> LauncherOptions::count(std::string_view name, std::optional<int> fallback) const {
    const std::string* value = find(name);
    return value != nullptr ? as_count(*value) : fallback;
}

LaunchStage LauncherOptions::stage(Launcher launcher, const Grammar& grammar) const {
    LaunchStage made{launcher};
    for (const LauncherOption& option : given)
        if (is_listed(grammar.kept, option.name)) made.options[option.name] = kept_value(option);
    return made;
}

void refuse_unexpanded(Launch& launch, const std::string& name, const std::string& value) {
    const Strings parts = words(value, "$(){}:\"'");
    if (!launch.inside || launch.reading.lost || !starts_with_any(value, {"$", "\"$"}) || parts.empty() ||
        !is_variable_name(parts.front()))
        return;
    const std::string& variable = parts.front();
    const bool is_kubelets = value.starts_with("$(");
    launch.object(
        {.text = sformat("{} gets the text {}, since nothing expands it, so the launcher will stop.", name,
                         is_kubelets ? sformat("$({})", variable) : "$" + variable),
         .fix = is_kubelets
                    ? sformat("define {} in env, above any entry that uses it. A variable that a controller adds "
                              "comes last, so use that in the command itself",
                              variable)
                    : sformat("write ${0} in a line for `sh -c`, or $({0}) in a pod's command", variable)});
    launch.lose("the launcher's line is malformed");
}

void refuse_service_link(Launch& launch, const std::string& variable, std::string_view reader) {
    const ShellVariable link = launch.variables.get(variable);
    if (link.items.empty() || !link.items.front().starts_with("tcp://")) return;
    launch.object({.harm = link.doubtful ? Objection::Harm::possible : Objection::Harm::fatal,
                   .place = link.place,
                   .text = sformat("A Service called {} makes {} a tcp:// address in each pod of its namespace. {} "
                                   "wants a number there, and will stop.",
                                   lower(variable.substr(0, variable.rfind('_'))), variable, reader),
                   .fix = "give the pod enableServiceLinks: false, or call the Service something else"});
}

std::optional<int> as_count(const std::string& text) {
    constexpr int largest = 1'000'000;
    const auto number = parse_integer(trim(text));
    return number && *number >= 0 && *number <= largest ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

LauncherOptions read_launcher_options(Launch& launch, const Grammar& grammar) {
    LauncherOptions options;
    for (int operands = grammar.operands; !launch.done();) {
        if (launch.peek() == "--") {
            launch.take();
            break;
        }
        if (!launch.at_option()) {
            if (operands-- == 0) break;
            launch.take();
            continue;
        }
        const LauncherOption option = read_option(launch, grammar);
        if (!is_known(option.name)) launch.lose("an option of the launch line is computed");
        if (is_listed(grammar.kept, option.name) && contains(launch.guessed_words, launch.words[launch.next - 1]))
            launch.doubts.shape = true;
        const bool is_each_tasks_own = !launch.stages.empty() && option.name.ends_with("-rank");
        if (is_listed(grammar.kept, option.name) && !is_laid_out(option.value) && !is_each_tasks_own)
            launch.pass_over("the value of --" + option.name);
        if (is_listed(grammar.kept, option.name)) refuse_missing_value(launch, option);
        if (is_listed(grammar.kept, option.name)) refuse_unexpanded(launch, "--" + option.name, option.value);
        options.given.push_back(option);
    }
    return options;
}

LauncherOptions options_among(const Strings& arguments, const Grammar& grammar) {
    const auto is_option = [](const std::string& word) { return word.starts_with('-') && !parse_integer(word); };
    LauncherOptions options;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (!is_option(arguments[i])) continue;
        const std::string body = arguments[i].substr(arguments[i].starts_with("--") ? 2 : 1);
        const std::size_t equals = body.find('=');
        LauncherOption option{long_name(body.substr(0, equals), grammar), "1"};
        if (equals != std::string::npos)
            option.value = body.substr(equals + 1);
        else if (i + 1 < arguments.size() && !is_option(arguments[i + 1]))
            option.value = arguments[i + 1];
        options.given.push_back(option);
    }
    return options;
}

} // namespace preflight
