#include "shell/state.h"

#include "base/lists.h"

namespace preflight {
namespace {

ShellFunctions either_functions(ShellFunctions ours, const ShellFunctions& theirs) {
    for (auto& [name, definitions] : ours)
        if (!theirs.contains(name)) add_once(definitions, {});
    for (const auto& [name, definitions] : theirs) {
        std::vector<ShellFunction>& known = ours.try_emplace(name, 1).first->second;
        for (const ShellFunction& definition : definitions) add_once(known, definition);
    }
    return ours;
}

/// A variable that is local in only one branch has an unknown value once the function has returned.
void merge_hidden(std::map<std::string, ShellVariable>& ours, const std::map<std::string, ShellVariable>& theirs) {
    const ShellVariable unknown{.items = {unknown_words}, .assigned = true, .exported = Exported::perhaps};
    for (const auto& [name, variable] : theirs) ours.try_emplace(name, unknown);
    for (auto& [name, variable] : ours)
        if (const ShellVariable* other = lookup(theirs, name); other == nullptr || *other != variable)
            variable = unknown;
}

} // namespace

Truth ShellState::option(const std::string& name) const {
    const Truth* given = lookup(options, name);
    return given != nullptr ? *given : false;
}

void ShellState::define(const std::string& name, const std::vector<ShellFunction>& definitions) {
    auto changed = std::make_shared<ShellFunctions>(*functions);
    changed->erase(name);
    if (!definitions.empty()) changed->emplace(name, definitions);
    functions = std::move(changed);
}

bool ShellState::merge(const ShellState& other) {
    const bool has_other_values = process.merge(other.process);
    const Strings earlier_arguments = arguments;
    const auto earlier_options = options;
    arguments = common_items(arguments, other.arguments);
    if (status != other.status) status.reset();
    if (output != other.output) output = unknown_part;
    for (const auto& [name, value] : other.options) options.try_emplace(name, false);
    for (auto& [name, value] : options)
        if (value != other.option(name)) value.reset();
    if (functions != other.functions)
        functions = std::make_shared<ShellFunctions>(either_functions(*functions, *other.functions));
    for (std::size_t i = 0; i < std::min(hidden_by_locals.size(), other.hidden_by_locals.size()); ++i)
        merge_hidden(hidden_by_locals[i], other.hidden_by_locals[i]);
    if (folder_stack != other.folder_stack) folder_stack = {unknown_part};
    for (const std::string& name : other.aliases) add_once(aliases, name);
    if (missing_variable != other.missing_variable) missing_variable.clear();
    if (!unmodelled) unmodelled = other.unmodelled;
    return has_other_values || arguments != earlier_arguments || options != earlier_options;
}

} // namespace preflight
