// Files, and simple commands.
#include "shell/shell.h"

#include <utility>

#include "base/lists.h"
#include "shell/assignment.h"
#include "shell/builtins.h"
#include "shell/expansion.h"
#include "shell/input.h"
#include "shell/redirection.h"

namespace preflight {
namespace {

bool is_assignment(const Syntax& word) {
    return word.kind == Syntax::Kind::word && word.parts.front().kind == Syntax::Kind::assignee;
}

/// The line on which a blank follows the backslash that should have continued the command, or 0.
int broken_line_of(const Syntax& command) {
    const Syntax* broken = first(command.parts, [&](const Syntax& word) {
        if (word.kind != Syntax::Kind::word) return false;
        const bool is_last = &word == &command.parts.back();
        return word.text.starts_with("\\ #") || (is_last && is_one_of(word.parts.back().text, {"\\ ", "\\\t"}));
    });
    return broken != nullptr ? broken->parts.back().line : 0;
}

bool share_a_line(const Syntax& one, const Syntax& next) {
    const std::string_view between(one.text.end(), next.text.begin());
    return between.find('\n') == std::string_view::npos;
}

/// Shells and their releases differ on whether an assignment before a command lasts if the command declares or changes
/// that variable. In dash it lasts before a special builtin.
bool may_outlast(Shell& shell, const Call& call, const std::string& name, const Variables& given) {
    if (is_declaration(call.name) && contains(call.arguments, name)) return true;
    if (shell.script.is_dash && (is_declaration(call.name) || is_one_of(call.name, {":", ".", "eval", "set", "shift"})))
        return true;
    return shell.process().variables.get(name).items != given.get(name).items;
}

/// Returns the variable as it was. What stands in for it is no array and no integer, and its value is not modelled
/// then.
ShellVariable hide_for_one_command(Process& process, const std::string& name) {
    ShellVariable outer = process.variables.get(name);
    if ((outer.attributes.is_array != false || outer.attributes.is_integer) && outer.attributes.is_read_only == false)
        process.variables.put(name, {.items = {unknown_words}, .attributes = {.is_opaque = true}});
    return outer;
}

Objection objection_to_file(const std::string& place, std::string text, std::string fix) {
    return {.kind = Objection::Kind::file,
            .harm = Objection::Harm::possible,
            .place = place,
            .text = std::move(text),
            .fix = std::move(fix)};
}

void object_to_encoding(ShellHost& host, const std::string& text, const std::string& path) {
    if (has_text(text, "\r\n"))
        host.object(objection_to_file(path,
                                      path + " has CRLF line ends. The shell keeps the carriage return in the last "
                                             "word of each line, and joins no continued lines.",
                                      "convert it with dos2unix"));
    if (!text.starts_with(byte_order_mark)) return;
    const std::string first_line = trim(text.substr(0, text.find('\n')).substr(byte_order_mark.size()));
    if (!first_line.empty() && !first_line.starts_with('#'))
        host.object(objection_to_file(
            path, path + " starts with a byte-order mark, so the shell will not find the command on its first line.",
            "convert it with dos2unix"));
}

} // namespace

std::string why_not_a_script(std::string_view text) {
    if (starts_with_any(text, {"\xff\xfe", "\xfe\xff"})) return "is saved as UTF-16";
    if (text.substr(0, text.find('\n')).find('\0') != std::string_view::npos) return "has NUL bytes, as UTF-16 does";
    const bool has_bare_returns = std::ranges::count(text, '\r') > 2 * std::ranges::count(text, '\n');
    return has_bare_returns && has_text(trim(text), "\r") ? "has only carriage returns for line ends" : "";
}

Strings Call::operands() const {
    return filtered(arguments, [](const std::string& word) { return !word.starts_with('-'); });
}

Call Call::from(std::size_t argument) const {
    Call inner = *this;
    inner.name = arguments[argument];
    inner.arguments.erase(inner.arguments.begin(), inner.arguments.begin() + static_cast<std::ptrdiff_t>(argument) + 1);
    return inner;
}

Shell::Nested::Nested(Shell& shell) : depth_(&shell.depth_) {
    constexpr int deepest = 128;
    if (*depth_ == deepest) throw TooLong{};
    ++*depth_;
}

Shell::Shell(const ShellScript& followed, Process inherited, ShellHost& its_host)
    : script(followed), host(its_host), state{.process = std::move(inherited), .arguments = followed.arguments} {
    process().variables.put("IFS", {.items = {" \t\n"}, .exported = Exported::no});
    state.options["braceexpand"] = !script.is_dash;
    state.options["expand_aliases"] = script.is_dash;
}

void Shell::spend(std::size_t effort) {
    process().ledger->effort_left -= static_cast<std::int64_t>(effort);
    if (process().ledger->effort_left < 0) throw TooLong{};
}

void Shell::give_up(const std::string& construct) {
    if (!state.unmodelled) state.unmodelled = Remark{process().where(), construct + " is not followed"};
    state.status.reset();
    state.output = unknown_part;
}

void Shell::needs_bash(const std::string& construct) {
    if (script.is_dash) give_up(sformat("what dash makes of bash's {}", construct));
}

void Shell::print(const std::string& text) {
    if (captures_ == 0) return;
    state.output += text;
    spend(state.output.size() / 4096);
}

void Shell::run_start_up() {
    if (!script.options.empty()) run_builtin(*this, {.name = "set", .arguments = script.options});
    for (const std::string& name : process().variables.names()) {
        if (!name.starts_with(exported_function)) continue;
        // Those that the tool itself inherits start with the brackets, and are a site's `module` and the like.
        const std::string definition = process().text_of(name);
        if (!definition.starts_with('(') && is_known(definition)) run_text(definition, "");
    }
    if (const std::string path = process().text_of("BASH_ENV"); !path.empty() && !script.is_dash)
        run_builtin(*this, {.name = ".", .arguments = {path}});
}

ScriptEnd Shell::follow() {
    ScriptEnd end{.shell = process()};
    try {
        run_start_up();
        const auto earlier_texts = std::ssize(texts_);
        run_text(script.text, script.path);
        spend(); // a script that this one started may have used up the effort
        if (!script.path.empty())
            add_not_reached(std::next(texts_.begin(), earlier_texts)->parsed.commands, end.not_reached);
    } catch (const TooLong&) {
        host.note_gap(end.shell, Gap::rest, "the script loops or nests further than it is followed");
        return end;
    }
    if (state.flow == Flow::exits && state.status == false && !script.path.empty())
        host.note_gap(process(), Gap::early_exit, "the script ends there, before it launches anything");
    if (state.unmodelled && host.candidates() == 0) {
        process().place = state.unmodelled->place;
        host.note_gap(process(), Gap::rest, state.unmodelled->text);
    }
    if (!state.unmodelled) end.missing_variable = state.missing_variable;
    end.shell = std::move(process());
    return end;
}

void Shell::add_not_reached(const Syntax& node, std::vector<WrittenCommand>& commands) const {
    if (node.kind != Kind::command) {
        for (const Syntax& part : node.parts) add_not_reached(part, commands);
        return;
    }
    if (reached_.contains(&node)) return;
    Strings& line = commands.emplace_back(WrittenCommand{.line = node.line}).words;
    for (const Syntax& word : node.parts)
        if (word.kind == Kind::word && (!line.empty() || !is_assignment(word))) line.emplace_back(word.text);
}

void Shell::run_text(const std::string& text, const std::string& path) {
    const Nested nested(*this);
    spend(1 + text.size() / 64);
    Text& kept = texts_.emplace_back(Text{text});
    kept.parsed = parse_script(kept.text);
    const std::string outer_file = std::exchange(file, path.empty() ? file : path);
    const std::string outer_path = std::exchange(whole_path_, path.empty() ? "" : process().absolute(path));
    if (!path.empty()) object_to_encoding(host, text, whole_path_);
    if (kept.parsed.commands.parts.empty()) state.status = true;
    run_lines(kept.parsed.commands);
    if (const int line = kept.parsed.error_line; line != 0 && state.flow == Flow::onward) {
        if (!path.empty()) process().place = place_of(line);
        const std::string place = process().where();
        Objection objection = objection_to_file(
            place, sformat("The shell syntax at {} cannot be parsed. If it is wrong, the script stops there.", place),
            "see what `bash -n` says of it");
        objection.ends_reading = true;
        host.object(objection);
        host.note_gap(process(), Gap::rest, "the rest cannot be parsed");
        give_up("what cannot be parsed");
    }
    file = outer_file;
    whole_path_ = outer_path;
}

std::string Shell::place_of(int line) {
    return whole_path_.empty() || line == 0 ? "" : process().surroundings->place_of(whole_path_, line);
}

void Shell::run_lines(const Syntax& list) {
    const std::size_t escapes = escaped_.size();
    for (std::size_t i = 0; i < list.parts.size(); ++i) {
        if (state.flow == Flow::exits) {
            if (!whole_path_.empty() && subshells_ == 0)
                host.note_gap(process(), Gap::early_exit, "the script ends there, before it launches anything");
            return;
        }
        run_list_item(list, i);
        const bool ends_line = i + 1 == list.parts.size() || !share_a_line(list.parts[i], list.parts[i + 1]);
        if (ends_line && subshells_ == 0) rejoin(Flow::abandons_line, escapes);
    }
}

void Shell::run_sourced(const std::string& text, const std::string& path) {
    const std::size_t escapes = escaped_.size();
    ++returnable;
    run_text(text, path);
    --returnable;
    rejoin(Flow::returns, escapes);
}

bool Shell::with_here_document(std::string text, const std::function<void(const Syntax&)>& use) {
    Text& kept = texts_.emplace_back(Text{std::move(text)});
    kept.parsed = parse_here_document(kept.text);
    if (kept.parsed.error_line != 0) return false;
    kept.parsed.commands.kind = Kind::double_quoted;
    const std::string outer_path = std::exchange(whole_path_, ""); // its lines have numbers of their own
    use(kept.parsed.commands);
    whole_path_ = outer_path;
    return true;
}

void Shell::redirected(const Syntax& command, bool prints_known_text, const Step& step) {
    const Diversion diversion = diversion_of(*this, command);
    if (state.flow != Flow::onward) return;
    if (!diversion.may_fail) return diverted(diversion, prints_known_text, step);
    either([&] { diverted(diversion, prints_known_text, step); }, [&] { state.status = false; });
}

void Shell::diverted(const Diversion& diversion, bool prints_known_text, const Step& step) {
    if (!diversion.is_diverted && !diversion.is_unknown) return step();
    const std::size_t escapes = escaped_.size();
    const std::string earlier = std::exchange(state.output, "");
    const int captures = prints_known_text ? 1 : 0;
    captures_ += captures;
    step();
    captures_ -= captures;
    if (prints_known_text && !guessed && !diversion.file.empty())
        process().note_written(diversion.file, diversion.earlier_text + state.output);
    state.output = earlier + (diversion.is_unknown && captures_ > 0 ? unknown_part : "");
    for (std::size_t i = escapes; i < escaped_.size(); ++i) escaped_[i].output = state.output;
}

/// The arguments of `export` and its like are expanded as assignments are, and all before the first is made.
Call Shell::expanded(const Syntax& command) {
    Call call{.syntax = &command};
    Strings line;
    bool declares = false;
    for (const Syntax& word : command.parts) {
        if (word.kind != Kind::word || (line.empty() && is_assignment(word))) continue;
        if (line.empty()) declares = is_declaration(word.text);
        guessed = false;
        Strings fields;
        if (declares && is_assignment(word)) {
            const std::string target(word.parts.front().text);
            if (const Syntax* array = word.find(Kind::array)) {
                call.arrays[target] = items_of_array(*this, *array);
                fields = {target};
            } else {
                fields = declared_words(*this, word);
            }
        } else {
            asks_if_empty =
                line.size() > 1 && is_one_of(line.front(), {"[", "test"}) && is_one_of(line.back(), {"-z", "-n"});
            fields = fields_of(*this, word);
            asks_if_empty = false;
        }
        append(line, fields);
        if (guessed) append(call.guessed_words, fields);
    }
    if (line.empty()) return {};
    call.name = line.front();
    call.arguments.assign(line.begin() + 1, line.end());
    return call;
}

void Shell::run_command(const Syntax& command) {
    reached_.insert(&command);
    status_of_substitution = true;
    const Call call = expanded(command);
    const bool only_assigns = call.syntax == nullptr;
    std::map<std::string, ShellVariable> before; // an assignment before a command lasts only as long as that
    for (const Syntax& word : command.parts) {
        if (word.kind != Kind::word) continue;
        if (!is_assignment(word) || state.flow != Flow::onward) break;
        const std::string name = assigned_name(word.text);
        if (!only_assigns) before.try_emplace(name, hide_for_one_command(process(), name));
        if (assign(*this, word)) {
            if (!only_assigns) set_exported(*this, name, true);
        } else if (only_assigns) {
            state.leave(Flow::abandons_line, false);
        }
    }
    if (only_assigns && state.flow == Flow::onward) state.status = status_of_substitution;
    const std::size_t escapes = escaped_.size();
    guessed = !call.guessed_words.empty();
    const Variables given = before.empty() ? Variables() : process().variables;
    redirected(command, is_one_of(call.name, {"", ":", "cat", "echo", "scontrol"}), [&] {
        if (!only_assigns) dispatch(call);
    });
    for (auto& [name, variable] : before) {
        if (may_outlast(*this, call, name, given))
            variable = {
                .items = {unknown_words}, .assigned = true, .place = process().place, .exported = Exported::perhaps};
        process().variables.put(name, variable);
        for (std::size_t i = escapes; i < escaped_.size(); ++i) escaped_[i].process.variables.put(name, variable);
    }
}

void Shell::dispatch(const Call& call) {
    if (state.option("expand_aliases") != false && contains(state.aliases, call.name)) give_up("an alias");
    const auto functions = state.functions; // the function may redefine itself
    const auto* definitions = host.is_site_function(call.name) ? nullptr : lookup(*functions, call.name);
    if (definitions != nullptr) return call_function(*definitions, 0, call);
    run_without_functions(call);
}

void Shell::run_without_functions(const Call& call) {
    const Nested nested(*this);
    if (run_builtin(*this, call)) return;
    Strings line = {call.name};
    append(line, call.arguments);
    if (const std::optional<std::string> output = host.run_in_shell(process(), line)) {
        state.status = true;
        print(*output);
    } else if (call.name.starts_with(byte_order_mark)) { // bash finds no such command, and goes on
        state.status = false;
    } else if (!run_utility(*this, call)) {
        start_program(call);
    }
}

void Shell::call_function(const std::vector<ShellFunction>& definitions, std::size_t from, const Call& call) {
    const ShellFunction& function = definitions[from];
    const auto run_it = [&] {
        if (function.body == nullptr) return run_without_functions(call);
        const Strings outer_arguments = std::exchange(state.arguments, call.arguments);
        const std::string outer_path = std::exchange(whole_path_, function.file);
        const int outer_loops = std::exchange(loops, 0);
        const std::size_t escapes = escaped_.size();
        state.hidden_by_locals.emplace_back();
        ++returnable;
        run(*function.body);
        --returnable;
        rejoin(Flow::returns, escapes);
        const auto unwind = [&](ShellState& branch) {
            for (const auto& [name, variable] : branch.hidden_by_locals.back())
                branch.process.variables.put(name, variable);
            branch.hidden_by_locals.pop_back();
            branch.arguments = outer_arguments;
        };
        unwind(state);
        std::for_each(escaped_.begin() + static_cast<std::ptrdiff_t>(escapes), escaped_.end(), unwind);
        loops = outer_loops;
        whole_path_ = outer_path;
    };
    if (from + 1 == definitions.size()) return run_it();
    choose(std::nullopt, run_it, [&] { call_function(definitions, from + 1, call); });
}

void Shell::start_program(const Call& call) {
    spend(4);
    Invocation invocation{.words = {call.name},
                          .guessed_words = call.guessed_words,
                          .input = input_of(*this, *call.syntax),
                          .is_substituted = substitutions > 0,
                          .is_in_background = backgrounds_ > 0,
                          .unmodelled = state.unmodelled,
                          .broken_line = place_of(broken_line_of(*call.syntax))};
    append(invocation.words, call.arguments);
    const std::string output = host.start(process(), invocation);
    process().files.may_be_any = true;
    state.status.reset();
    print(output);
}

ScriptEnd follow_shell(const ShellScript& script, Process process, ShellHost& host) {
    return Shell(script, std::move(process), host).follow();
}

} // namespace preflight
