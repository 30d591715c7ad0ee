// Lists, conditions and loops. Where a condition is unknown, both ways are followed.
#include <utility>

#include "base/lists.h"
#include "shell/assignment.h"
#include "shell/conditions.h"
#include "shell/expansion.h"
#include "shell/shell.h"

namespace preflight {
namespace {

bool go_the_same_way(const ShellState& one, const ShellState& other) {
    return one.flow == other.flow && one.loops_to_leave == other.loops_to_leave;
}

Truth matches_item(Shell& shell, const Syntax& item, const std::string& word) {
    Truth matches = false;
    for (const Syntax& part : item.parts) {
        if (part.kind != Syntax::Kind::word) continue;
        const Truth by_this = matches_pattern(shell.state, pattern_of(shell, part), word);
        if (by_this == true) return true;
        if (!by_this) matches.reset();
    }
    return matches;
}

} // namespace

void Shell::run(const Syntax& node) {
    if (state.flow != Flow::onward) return;
    const Nested nested(*this);
    switch (node.kind) {
    case Kind::list:
        for (std::size_t i = 0; i < node.parts.size(); ++i) run_list_item(node, i);
        return;
    case Kind::chain: return run_chain(node, 0);
    case Kind::pipeline: return run_pipeline(node);
    case Kind::function:
        spend(1 + state.functions->size() / 64);
        state.define(std::string(node.parts.front().text), {{&node.parts.back(), whole_path_}});
        state.status = true;
        return;
    default: break;
    }
    spend();
    if (!whole_path_.empty()) process().place = place_of(node.line);
    if (node.kind == Kind::command) {
        run_command(node);
        return end_on_failure(node);
    }
    const Syntax& compound = node.parts.front();
    redirected(node, false, [&] { run_compound(compound); });
    if (compound.kind == Kind::subshell || compound.kind == Kind::test || compound.kind == Kind::arithmetic)
        end_on_failure(node);
}

void Shell::run_tested(const Syntax& condition) {
    ++tests_;
    run(condition);
    --tests_;
}

/// For `set -e`. If the caller is not known, most failures may be for want of a variable that it will give.
void Shell::end_on_failure(const Syntax& command) {
    if (state.flow != Flow::onward || state.status != false || tests_ > 0 || state.option("errexit") != true) return;
    const bool needs_no_caller = starts_with_any(command.text, {"((", "let ", "false"});
    if (process().surroundings->knows_caller || needs_no_caller) state.leave(Flow::exits, false);
}

void Shell::run_list_item(const Syntax& list, std::size_t index) {
    const Syntax& item = list.parts[index];
    if (item.kind == Kind::background || state.flow != Flow::onward) return;
    if (index + 1 == list.parts.size() || list.parts[index + 1].kind != Kind::background) return run(item);
    ++backgrounds_;
    if (!in_subshell([&] { run(item); }).empty()) print(unknown_part);
    --backgrounds_;
    state.status = true;
}

void Shell::run_compound(const Syntax& node) {
    const auto holds = [&](bool) {
        run_tested(node.parts.front());
        return node.kind == Kind::while_loop ? state.status : negated(state.status);
    };
    switch (node.kind) {
    case Kind::group: return run(node.parts.front());
    case Kind::subshell: return print(in_subshell([&] { run(node.parts.front()); }));
    case Kind::if_clause: return run_if(node, 0);
    case Kind::case_clause: return run_case(node, text_of(*this, node.parts.front()), 1);
    case Kind::for_loop: return run_for(node);
    case Kind::counted_loop: return run_counted_loop(node);
    case Kind::while_loop:
    case Kind::until_loop: return repeat(holds, [&] { run(node.parts.back()); });
    case Kind::test:
        needs_bash("[[ ]]");
        state.status = evaluate_double_brackets(*this, node);
        return;
    case Kind::arithmetic:
        needs_bash("(( ))");
        guessed = false;
        state.status = calculate(*this, expression_of(*this, node)).truth();
        return;
    default: give_up("this kind of command");
    }
}

void Shell::run_chain(const Syntax& chain, std::size_t from) {
    const auto run_link = [&](const Syntax& link) { &link == &chain.parts.back() ? run(link) : run_tested(link); };
    if (from == 0) run_link(chain.parts[from++]);
    for (; from + 1 < chain.parts.size() && state.flow == Flow::onward; from += 2) {
        if (!state.status) {
            const auto go_on_after = [&](bool status) {
                state.status = status;
                run_chain(chain, from);
            };
            return either([&] { go_on_after(true); }, [&] { go_on_after(false); });
        }
        if (*state.status != (chain.parts[from].text == "&&")) continue;
        if (is_read_past(chain, [&] { run_link(chain.parts[from + 1]); })) state.status = negated(state.status);
    }
}

void Shell::run_pipeline(const Syntax& pipeline) {
    const bool negates = pipeline.parts.front().kind == Kind::symbol;
    if (pipeline.parts.size() == (negates ? 2U : 1U)) {
        negates ? run_tested(pipeline.parts.back()) : run(pipeline.parts.back());
    } else {
        const Truth before = state.status;
        const Piped outer = std::exchange(piped, {});
        std::optional<std::string> output;
        bool is_guessed = false;
        for (const Syntax& part : pipeline.parts) {
            if (part.kind == Kind::symbol) continue;
            state.status = before;
            if (output) piped = {&part, *output};
            output = in_subshell([&] { run(part); });
            is_guessed = is_guessed || guessed;
        }
        piped = outer;
        guessed = is_guessed;
        state.status.reset();
        print(output.value_or(""));
    }
    if (negates && state.flow == Flow::onward) state.status = negated(state.status);
}

void Shell::run_if(const Syntax& clause, std::size_t from) {
    if (from >= clause.parts.size()) {
        state.status = true;
        return;
    }
    if (from + 1 == clause.parts.size()) return run(clause.parts[from]);
    run_tested(clause.parts[from]);
    if (state.flow != Flow::onward) return;
    spend();
    const Step if_so = [&] { run(clause.parts[from + 1]); };
    const Step if_not = [&] { run_if(clause, from + 2); };
    const Truth truth = state.status;
    if (!truth) return choose(truth, if_so, if_not);
    if (is_read_past(clause.parts[from], *truth ? if_so : if_not)) choose(!*truth, if_so, if_not);
}

/// Whoever starts the job will see to a guard that ends the script, by giving the variables that it names. True if the
/// step has been taken back for that reason.
bool Shell::is_read_past(const Syntax& guard, const Step& step) {
    if (process().surroundings->knows_caller || subshells_ > 0 || host.candidates() > 0) {
        step();
        return false;
    }
    spend();
    ShellState before = state;
    step();
    const bool is_one_tasks_end = process().is_launched && state.status != false;
    if (state.flow != Flow::exits || !state.missing_variable.empty() || host.candidates() > 0 || is_one_tasks_end)
        return false;
    state = std::move(before);
    for (const std::string& name : words(guard.text, " \t\n$\"'{}[]():-+=!|&;")) {
        ShellVariable variable = process().variables.get(name);
        if (variable.items != Strings{""}) continue;
        variable.items = {unknown_words};
        process().variables.put(name, variable);
    }
    return true;
}

void Shell::run_case(const Syntax& clause, const std::string& word, std::size_t from) {
    for (; from < clause.parts.size(); ++from) {
        const Truth matches = matches_item(*this, clause.parts[from], word);
        if (matches == false) continue;
        return choose(
            matches, [&] { run_case_item(clause, word, from); }, [&] { run_case(clause, word, from + 1); });
    }
    if (state.flow == Flow::onward && state.status != true) state.status.reset(); // an item before ;;& may have run
}

void Shell::run_case_item(const Syntax& clause, const std::string& word, std::size_t index) {
    const Nested nested(*this);
    const Syntax& item = clause.parts[index];
    const Syntax& commands = *item.find(Kind::list);
    if (commands.parts.empty()) state.status = true;
    run(commands);
    if (state.flow != Flow::onward || index + 1 == clause.parts.size()) return;
    if (item.parts.back().text == ";&") run_case_item(clause, word, index + 1);
    if (item.parts.back().text == ";;&") run_case(clause, word, index + 1);
}

void Shell::run_for(const Syntax& loop) {
    Strings items = state.arguments;
    guessed = false;
    if (const Syntax* list = loop.find(Kind::array)) {
        items.clear();
        for (const Syntax& word : list->parts) append(items, fields_of(*this, word));
    }
    const bool are_guessed = guessed;
    const std::string name(loop.parts.front().text);
    std::size_t next = 0;
    std::string item;
    repeat(
        [&](bool is_counting) -> Truth {
            item = unknown_part;
            if (!is_counting) return std::nullopt;
            if (next == items.size()) return false;
            if (!is_one_word(items[next])) return std::nullopt;
            item = items[next++];
            return true;
        },
        [&] {
            guessed = are_guessed;
            if (!is_known(item) && process().variables.get(name).attributes.is_integer)
                give_up("a loop that may give an integer variable no number");
            if (!store(*this, name, item)) give_up("a loop over a read-only variable");
            run(loop.parts.back());
        });
}

void Shell::run_counted_loop(const Syntax& loop) {
    needs_bash("for (( ))");
    // bash expands each of the three anew whenever it needs it.
    const auto part = [&](std::size_t index) {
        guessed = false;
        Strings parts = split(expression_of(*this, loop.parts.front()), ";");
        parts.resize(3);
        return trim(parts[index]).empty() ? Truth(true) : calculate(*this, parts[index]).truth();
    };
    part(0);
    repeat([&](bool) { return part(1); }, [&] { run(loop.parts.back()); }, [&] { part(2); });
}

/// Rounds are followed one by one while their number is known and small. From then on each is merged with those before
/// it, until another changes nothing, so that whatever the loop changes is unknown.
void Shell::repeat(const std::function<Truth(bool is_counting)>& goes_on, const Step& round, const Step& advance) {
    constexpr int most_rounds = 512;
    constexpr int most_candidates = 16;
    constexpr std::size_t most_escapes = 8;
    constexpr int most_merges = 16;
    const std::size_t escapes = escaped_.size();
    const int candidates = host.candidates();
    ++loops;
    std::optional<ShellState> merged;
    for (int rounds = 0, merges = 0; state.flow == Flow::onward; ++rounds) {
        spend();
        const Truth truth = goes_on(!merged);
        rejoin(Flow::next_round, escapes);
        if (truth == false || state.flow != Flow::onward) break;
        if (!truth) {
            escaped_.push_back(state);
            escaped_.back().flow = Flow::leaves_loop;
        }
        round();
        rejoin(Flow::next_round, escapes);
        if (state.flow != Flow::onward) break;
        if (advance) advance();
        if (!merged) {
            if (!truth || rounds > most_rounds || host.candidates() - candidates > most_candidates ||
                escaped_.size() - escapes > most_escapes)
                merged = state;
            continue;
        }
        spend(4);
        const bool has_changed = merged->merge(state);
        state = *merged;
        if (has_changed && ++merges < most_merges) continue;
        if (has_changed) {
            give_up("this loop");
            break;
        }
        // Every way out has been set aside by now.
        if (escaped_.size() == escapes && subshells_ == 0)
            host.note_gap(process(), Gap::early_exit, "the script loops there, before it launches anything");
        state.leave(Flow::exits, std::nullopt);
    }
    --loops;
    rejoin(Flow::leaves_loop, escapes);
    if (state.loops_to_leave > 0) --state.loops_to_leave;
    for (std::size_t i = escapes; i < escaped_.size(); ++i)
        if (escaped_[i].loops_to_leave > 0) --escaped_[i].loops_to_leave;
    if (state.flow == Flow::onward) state.status.reset();
}

void Shell::either(const Step& one, const Step& other) {
    const Nested nested(*this);
    spend(4 + (process().not_run.size() + process().files.paths.size()) / 64);
    ShellState branch = state;
    one();
    std::swap(branch, state);
    other();
    if (go_the_same_way(branch, state)) {
        state.merge(branch);
        return;
    }
    if (state.flow == Flow::exits || branch.flow == Flow::onward) std::swap(branch, state);
    set_aside(std::move(branch));
}

void Shell::choose(Truth truth, const Step& if_so, const Step& if_not) {
    if (truth) return *truth ? if_so() : if_not();
    const std::string place = process().where();
    const int before = host.candidates();
    int between = 0;
    either(if_so, [&] {
        between = host.candidates();
        if_not();
    });
    if (before < between && between < host.candidates()) host.note_choice(place, before);
}

/// A branch that ends the whole script says nothing about what follows.
void Shell::set_aside(ShellState branch) {
    if (branch.flow != Flow::exits || subshells_ > 0) escaped_.push_back(std::move(branch));
}

/// Takes in the branches that left for this point, from the `from`th on.
void Shell::rejoin(Flow flow, std::size_t from) {
    const auto arrives = [&](const ShellState& branch) { return branch.flow == flow && branch.loops_to_leave == 0; };
    if (arrives(state)) state.flow = Flow::onward;
    for (std::size_t i = escaped_.size(); i-- > from;) {
        if (!arrives(escaped_[i])) continue;
        ShellState branch = std::move(escaped_[i]);
        escaped_.erase(escaped_.begin() + static_cast<std::ptrdiff_t>(i));
        branch.flow = Flow::onward;
        if (state.flow == Flow::onward) {
            state.merge(branch);
        } else {
            std::swap(state, branch);
            set_aside(std::move(branch));
        }
    }
}

std::string Shell::in_subshell(const Step& step) {
    spend(2);
    ShellState outer = state;
    const std::size_t escapes = escaped_.size();
    state.output.clear();
    ++subshells_;
    ++captures_;
    step();
    --captures_;
    --subshells_;
    for (; escaped_.size() > escapes; escaped_.pop_back()) state.merge(escaped_.back());
    ShellState inner = std::exchange(state, std::move(outer));
    state.status = inner.unmodelled ? std::nullopt : inner.status;
    process().files = std::move(inner.process.files);
    process().server_variables = inner.process.server_variables;
    return inner.unmodelled ? unknown_part : inner.output;
}

} // namespace preflight
