#pragma once

#include "shell/process.h"
#include "shell/syntax.h"

namespace preflight {

enum class Flow {
    onward,
    next_round,
    leaves_loop,
    returns,
    abandons_line, ///< after an error in an expansion or an assignment, bash goes on with the script's next line
    exits,
};

struct ShellFunction {
    const Syntax* body = nullptr; ///< null for the branch that did not define it
    std::string file;

    bool operator==(const ShellFunction&) const = default;
};
/// A name has several definitions after a branch that only running would settle.
using ShellFunctions = std::map<std::string, std::vector<ShellFunction>>;

/// All that a subshell or a branch has its own copy of.
struct ShellState {
    Process process;
    Strings arguments;
    Flow flow = Flow::onward;
    int loops_to_leave = 0; ///< beyond the innermost, as after `break 2`
    Truth status = true;
    std::string output;                   ///< for a command substitution
    std::map<std::string, Truth> options; ///< of `set -o` and `shopt`
    std::shared_ptr<const ShellFunctions> functions = std::make_shared<ShellFunctions>();
    std::vector<std::map<std::string, ShellVariable>> hidden_by_locals; ///< for each function that is running
    Strings folder_stack;
    Strings aliases;
    std::optional<Remark> unmodelled; ///< the first construct whose effect is not known at all
    std::string missing_variable;     ///< for which the shell has stopped

    Truth option(const std::string& name) const;
    void leave(Flow how, Truth with_status) {
        flow = how;
        status = with_status;
    }
    void stop_for(const std::string& variable) {
        if (flow != Flow::exits) missing_variable = variable;
        leave(Flow::exits, false);
    }
    /// Without definitions it is removed.
    void define(const std::string& name, const std::vector<ShellFunction>& definitions);
    /// Either may be what the script does, so whatever differs becomes unknown. True if that changes a value.
    bool merge(const ShellState& other);
};

} // namespace preflight
