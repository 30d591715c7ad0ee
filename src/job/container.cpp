#include "job/container.h"

#include "job/launcher.h"
#include "nccl/variables.h"
#include "shell/script.h"

namespace preflight {
namespace {

/// Of `export NAME="VALUE" # remark`. A value that names a variable is unknown.
std::string without_shell_syntax(std::string line) {
    if (line.starts_with("export ")) line = trim(line.substr(line.find(' ')));
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) return line;
    std::string value = trim(line.substr(equals + 1));
    const bool is_literal = value.starts_with('\'');
    if (is_literal || value.starts_with('"'))
        value = value.substr(1, value.find(value.front(), 1) - 1);
    else
        value = trim(value.substr(0, value.find(" #")));
    return sformat("{}={}", trim(line.substr(0, equals)), !is_literal && has_text(value, "$") ? unknown_part : value);
}

} // namespace

void enter_container(Launch& launch, ContainerSpec spec, std::vector<Mount> mounts) {
    if (spec.place.empty()) spec.place = launch.where();
    spec.is_tried_on_snapshot = launch.surroundings->is_stored_node;
    const bool has_hosts_gpus = spec.gpus.given == Given::yes && !spec.gpus.count;
    launch.inside = Inside{.mounts = std::move(mounts), .has_hosts_gpus = has_hosts_gpus, .gpus = spec.gpus.count};
    if (spec.has_own_limits) {
        launch.limits.clear();
        launch.has_all_gpus = true; // a daemon starts it, outside the scheduler's reach
    }
    launch.reading.container = std::optional(std::move(spec));
    launch.variables.put("PATH", {.items = {unknown_part}});
    launch.variables.cast_doubt(Reach::software);
    launch.doubts.variables = true;
}

void follow_in_container(Launch& launch) {
    if (launch.done() || launch.at_option()) {
        launch.take_rest();
        const bool has_gpus = (*launch.reading.container)->gpus.given != Given::no;
        launch.weigh(has_gpus ? Weight::python : Weight::own_program);
        return launch.lose("the image decides what runs");
    }
    follow(launch);
    if (launch.weight == Weight::tool) launch.weigh(Weight::own_program);
}

Strings entrypoint_of(const std::string& image) {
    return has_text(image, "vllm-openai") ? Strings{"vllm", "serve"} : Strings();
}

std::vector<Mount> mounts_in(const Launch& launch, const Strings& binds) {
    std::vector<Mount> mounts;
    for (const std::string& bind : binds) {
        const Strings parts = split(bind, ":");
        const std::string& target = parts.size() > 1 && parts[1].starts_with('/') ? parts[1] : parts.front();
        const Mount mount{.inside = launch.absolute(target), .outside = launch.absolute(parts.front())};
        if (!parts.front().empty() && is_known(mount.inside) && is_known(mount.outside)) mounts.push_back(mount);
    }
    return mounts;
}

void pass_variable(Launch& launch, const Process& caller, const std::string& item, const std::string& place) {
    const std::string name = item.substr(0, item.find('='));
    if (!is_known(name)) return launch.pass_over("a computed variable of the container", Reach::software);
    if (name != item) {
        if (place.empty()) return launch.assign(item);
        return launch.set(name, item.substr(name.size() + 1), place);
    }
    if (name.ends_with('*')) {
        for (const std::string& other : caller.variables.names())
            if (other.starts_with(name.substr(0, name.size() - 1)) && is_variable_name(other))
                pass_variable(launch, caller, other);
        return;
    }
    ShellVariable variable = caller.variables.get(name);
    if (variable.items.empty()) return;
    // What a launcher gives each task is not the job's one value.
    variable.assigned = variable.assigned || (launch.cleared && is_known(variable.items.front()));
    launch.variables.put(name, variable);
}

void pass_variables_in_file(Launch& launch, const Process& caller, const std::string& path, bool takes_quotes) {
    std::optional<std::string> text = caller.read_if_there(path);
    if (!text) return launch.pass_over("a file of the container's variables", Reach::software);
    if (text->starts_with(byte_order_mark)) text->erase(0, byte_order_mark.size());
    int number = 0;
    for (const std::string& written : split(*text, "\n")) {
        ++number;
        std::string line = trim(written);
        if (line.empty() || line.starts_with('#')) continue;
        if (takes_quotes) line = without_shell_syntax(line);
        pass_variable(launch, caller, line, sformat("{}:{}", caller.absolute(path), number));
    }
}

} // namespace preflight
