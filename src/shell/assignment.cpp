#include "shell/assignment.h"

#include "base/lists.h"
#include "nccl/variables.h"
#include "shell/expansion.h"
#include "shell/parameters.h"
#include "shell/stand_in.h"

namespace preflight {
namespace {

bool refuses_change(Shell& shell, const std::string& name) {
    const Truth is_read_only = shell.process().variables.get(name).attributes.is_read_only;
    if (!is_read_only) shell.give_up("a change to a variable that may be read-only");
    return is_read_only == true;
}

bool put_items(Shell& shell, const std::string& name, Strings items, bool is_array) {
    shell.spend(join(items, " ").size() / 256);
    if (refuses_change(shell, name)) return false;
    Process& process = shell.process();
    ShellVariable variable = process.variables.get(name);
    if (const std::string& target = variable.attributes.refers_to; !target.empty()) {
        if (!is_variable_name(target) || !process.variables.get(target).attributes.refers_to.empty())
            shell.give_up("an assignment through this reference");
        else
            forget(shell, target);
        return true;
    }
    if (const Truth exports_all = shell.state.option("allexport"); exports_all != false)
        variable.exported = std::max(variable.exported, exports_all ? Exported::yes : Exported::perhaps);
    variable.items = variable.attributes.is_opaque ? Strings{unknown_words} : std::move(items);
    if (is_array) variable.attributes.is_array = true;
    variable.assigned = true;
    variable.place = process.place;
    variable.doubtful = shell.guessed;
    process.variables.put(name, std::move(variable));
    return true;
}

/// `target` is NAME=, NAME+= or NAME[INDEX]=.
bool assign_text(Shell& shell, std::string_view target, const std::string& value) {
    const std::string name = assigned_name(target);
    if (has_text(target, "[")) return put_items(shell, name, {unknown_words}, true);
    if (!target.ends_with("+=")) return store(shell, name, value);
    shell.needs_bash("+=");
    const Strings items = values_of(shell, name);
    const std::string old_value = items.empty() ? "" : items.front();
    if (shell.process().variables.get(name).attributes.is_integer)
        return store(shell, name, sformat("{}+({})", old_value, value.empty() ? "0" : value));
    return store(shell, name, old_value + value);
}

bool assign_items(Shell& shell, std::string_view target, const Strings& added) {
    shell.needs_bash("arrays");
    const std::string name = assigned_name(target);
    Strings items = target.ends_with("+=") ? values_of(shell, name) : Strings();
    append(items, added);
    return store_array(shell, name, items);
}

/// One run of `declare` or one of its like.
class Declaration {
public:
    Declaration(Shell& shell, const Call& call) : shell_(&shell), call_(&call) {
        if (call.name == "export") given_ = "x";
        if (call.name == "readonly") given_ = "r";
    }

    void run() {
        if (is_one_of(call_->name, {"declare", "typeset"})) shell_->needs_bash(call_->name);
        const bool is_in_function = !shell_->state.hidden_by_locals.empty();
        shell_->state.status = call_->name != "local" || is_in_function;
        if (shell_->state.status == false) return;
        auto word = call_->arguments.begin();
        for (; word != call_->arguments.end() && word->size() > 1 && starts_with_any(*word, {"-", "+"}); ++word)
            if (*word != "--") (word->starts_with('-') ? given_ : taken_) += word->substr(1);
        const Strings operands(word, call_->arguments.end());
        if (call_->name == "export" && has('n')) {
            drop(given_, [](char letter) { return letter == 'x' || letter == 'n'; });
            taken_ += 'x';
        }
        if (has('f') && has('x')) return export_functions(operands);
        if (operands.empty() || has('f') || has('F') || has('p')) {
            shell_->state.status.reset();
            return shell_->print(unknown_part);
        }
        if (given_.find_first_not_of("aAgilnrux") != std::string::npos ||
            taken_.find_first_not_of('x') != std::string::npos || contains(operands, "-"))
            return shell_->give_up("this option of " + call_->name);
        is_local_ = is_in_function && !is_one_of(call_->name, {"export", "readonly"}) && !has('g');
        for (const std::string& operand : operands) declare(operand);
    }

private:
    bool has(char letter) const { return given_.find(letter) != std::string::npos; }

    /// As bash does it: each becomes a variable, from which the next shell defines it.
    void export_functions(const Strings& names) {
        for (const std::string& name : names) {
            const auto* definitions = lookup(*shell_->state.functions, name);
            if (definitions == nullptr) continue;
            if (definitions->size() > 1) return shell_->give_up("a function that has several definitions");
            const std::string_view body = definitions->front().body->text;
            shell_->spend(body.size() / 64);
            shell_->process().variables.put(sformat("{}{}", exported_function, name),
                                            {.items = {sformat("{}() {}", name, body)}});
        }
    }

    void change(const std::string& name, const std::function<void(ShellVariable&)>& how) {
        ShellVariable variable = shell_->process().variables.get(name);
        how(variable);
        shell_->process().variables.put(name, std::move(variable));
    }

    /// A new local variable starts without a value, and is exported if the one that it hides is.
    void make_local(const std::string& name, bool gets_value) {
        Process& process = shell_->process();
        const ShellVariable outer = process.variables.get(name);
        if (!shell_->state.hidden_by_locals.back().try_emplace(name, outer).second) return;
        // Until it has a value, programs still get the outer one.
        const bool shows_outer = !gets_value && outer.exported != Exported::no;
        process.variables.put(name, {.items = shows_outer ? Strings{unknown_words} : Strings(),
                                     .assigned = true,
                                     .place = process.place,
                                     .exported = outer.exported});
    }

    void declare(const std::string& operand) {
        const std::string name = assigned_name(operand);
        if (!is_known(name)) return shell_->process().pass_over(call_->name, Reach::anything);
        const std::size_t equals = operand.find('=');
        const bool gets_value = equals != std::string::npos;
        const bool is_read_only = (gets_value || is_local_) && refuses_change(*shell_, name);
        if (!is_variable_name(name) || is_read_only) {
            shell_->state.status = false;
            if (is_read_only && call_->name == "export") set_exported(*shell_, name, has('x'));
            if (is_read_only && call_->arrays.contains(operand)) shell_->give_up("a change to a read-only array");
            return;
        }
        const auto hides_it = [&](const auto& hidden) { return hidden.contains(name); };
        if (has('g') && any(shell_->state.hidden_by_locals, hides_it)) return shell_->give_up("declare -g of a local");
        if (is_local_) make_local(name, gets_value);
        const std::string value = gets_value ? operand.substr(equals + 1) : "";
        change(name, [&](ShellVariable& variable) {
            Attributes& attributes = variable.attributes;
            const bool parses_value = (has('a') || attributes.is_array != false) && value.starts_with('(');
            if (has('a') || has('A')) attributes.is_array = true;
            variable.assigned = variable.assigned || attributes.is_array != false; // programs get no array
            attributes.is_integer = attributes.is_integer || has('i');
            attributes.is_opaque = attributes.is_opaque || has('A') || has('l') || has('u') || parses_value;
            if (!has('n')) return;
            attributes.refers_to = value.empty() ? unknown_part : value;
            variable.items = {unknown_words};
        });
        shell_->guessed = contains(call_->guessed_words, operand);
        if (const Strings* items = lookup(call_->arrays, operand))
            assign_items(*shell_, operand, *items);
        else if (gets_value && !has('n'))
            assign_text(*shell_, operand.substr(0, equals + 1), value);
        if (has('x') || !taken_.empty()) set_exported(*shell_, name, has('x'));
        if (has('r')) change(name, [](ShellVariable& variable) { variable.attributes.is_read_only = true; });
    }

    Shell* shell_;
    const Call* call_;
    std::string given_; ///< the letters after -
    std::string taken_; ///< and those after +
    bool is_local_ = false;
};

void unset_variable(Shell& shell, const std::string& operand) {
    const std::string name = assigned_name(operand);
    Process& process = shell.process();
    if (!is_known(name)) return process.pass_over("unset", Reach::anything);
    if (!is_variable_name(name)) return;
    const Attributes attributes = process.variables.get(name).attributes;
    const auto& hidden = shell.state.hidden_by_locals;
    const bool is_callers_local = !hidden.empty() && !hidden.back().contains(name) &&
                                  any(hidden, [&](const auto& locals) { return locals.contains(name); });
    if (is_callers_local) return shell.give_up("unset of a caller's local variable");
    if (refuses_change(shell, name))
        shell.state.status = false;
    else if (name != operand || !attributes.refers_to.empty() || attributes.is_opaque)
        forget(shell, name);
    else
        process.unset(name);
}

} // namespace

std::string assigned_name(std::string_view text) { return std::string(text.substr(0, text.find_first_of("+=["))); }

bool store(Shell& shell, const std::string& name, const std::string& value) {
    ShellVariable variable = shell.process().variables.get(name);
    std::string text = as_one_word(value);
    if (variable.attributes.is_integer && std::to_string(parse_integer(text).value_or(0)) != text) {
        const Calculation result = calculate(shell, text);
        if (result.is_wrong) shell.give_up("an integer variable that gets no number");
        text = result.value ? std::to_string(*result.value) : unknown_part;
    }
    // Of an array it is the first item.
    if (variable.attributes.is_array == false || variable.items.empty()) return put_items(shell, name, {text}, false);
    if (is_one_word(variable.items.front())) variable.items.front() = text;
    return put_items(shell, name, std::move(variable.items), false);
}

bool store_array(Shell& shell, const std::string& name, Strings items) {
    if (shell.process().variables.get(name).attributes.is_integer) items = {unknown_words};
    return put_items(shell, name, std::move(items), true);
}

bool assign(Shell& shell, const Syntax& word) {
    const std::string_view target = word.parts.front().text;
    shell.guessed = false;
    if (const Syntax* array = word.find(Syntax::Kind::array)) {
        const Strings items = items_of_array(shell, *array);
        return shell.state.flow != Flow::onward || assign_items(shell, target, items);
    }
    if (has_text(target, "++") || has_text(target, "--")) // as in list[i++]=
        for (const std::string& name : filtered(words(target, "[]+-=$(){}"), is_variable_name)) forget(shell, name);
    const std::string value = assigned_text(shell, word);
    return shell.state.flow != Flow::onward || assign_text(shell, target, value);
}

void forget(Shell& shell, const std::string& target) {
    const std::string name = assigned_name(target);
    if (!is_known(name)) shell.process().pass_over("an assignment to a computed name", Reach::anything);
    if (is_variable_name(name)) put_items(shell, name, {unknown_words}, false);
}

void set_exported(Shell& shell, const std::string& name, bool is_exported) {
    ShellVariable variable = shell.process().variables.get(name);
    if (!variable.attributes.refers_to.empty()) return shell.give_up("exporting through a reference");
    variable.exported = is_exported ? Exported::yes : Exported::no;
    if (!is_exported) {
        variable.assigned = true;
        variable.place = shell.process().place;
    }
    shell.process().variables.put(name, std::move(variable));
}

Strings items_of_array(Shell& shell, const Syntax& array) {
    Strings items;
    for (const Syntax& word : array.parts) {
        if (word.text.starts_with('[') && has_text(word.text, "=")) return {unknown_words}; // [INDEX]=VALUE
        append(items, fields_of(shell, word));
    }
    return items;
}

Calculation calculate(Shell& shell, const std::string& expression) {
    const auto get = [&](const std::string& name) {
        const Strings values = values_of(shell, name);
        if (shell.state.option("nounset") != false) shell.process().ledger->required.insert(name);
        return values.empty() ? "" : values.front();
    };
    const auto set = [&](const std::string& name, ShellNumber value) {
        return store(shell, name, value ? std::to_string(*value) : unknown_part);
    };
    Calculation result =
        evaluate_arithmetic(without_stand_ins(expression), {get, set, [&](const auto& name) { forget(shell, name); }});
    if (shell.guessed) result.is_wrong = false;
    return result;
}

void perhaps_calculate(Shell& shell, const std::string& expression) {
    if (has_text(expression, "=") || has_text(expression, "++") || has_text(expression, "--"))
        shell.either([&] { calculate(shell, expression); }, [] {});
}

bool is_declaration(std::string_view name) {
    return is_one_of(name, {"export", "declare", "typeset", "local", "readonly"});
}

void run_declaration(Shell& shell, const Call& call) { Declaration(shell, call).run(); }

void run_unset(Shell& shell, const Call& call) {
    if (contains(call.arguments, "-n")) return shell.give_up("unset -n");
    for (const std::string& operand : call.operands()) {
        const bool is_function = contains(call.arguments, "-f") ||
                                 (!contains(call.arguments, "-v") && shell.process().variable(operand) == nullptr &&
                                  shell.state.functions->contains(operand));
        if (is_function)
            shell.state.define(operand, {});
        else
            unset_variable(shell, operand);
    }
}

} // namespace preflight
