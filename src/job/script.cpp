// Which of a script's commands is the job.
#include "job/script.h"

#include "job/launcher.h"
#include "job/shape.h"
#include "job/site_software.h"
#include "job/unknown_programs.h"
#include "shell/script.h"

namespace preflight {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

bool may_span_nodes(const Launch& launch) {
    return launch.reading.lost || launch.reading.script->others_may_span_nodes || launch.doubts.shape ||
           !plan_shape({.launch = launch.stages}, {}).one_node();
}

class LaunchFinder : public ShellHost {
public:
    /// `outer` has led to the script.
    explicit LaunchFinder(Launch outer) : outer_(std::move(outer)) {
        outer_.input.reset();
        outer_.weight = Weight::none;
    }

    Launch find(const ShellScript& script) {
        const ScriptEnd end = follow_shell(script, outer_, *this);
        const WrittenCommand* missed =
            first(end.not_reached, [](const WrittenCommand& command) { return is_launch_at(command.words, 0); });
        if (missed != nullptr && (!best_ || best_->weight <= Weight::tool)) {
            Process there = end.shell;
            there.place = sformat("{}:{}", outer_.absolute(script.path), missed->line);
            offer_unknown(there, Weight::tool, "no way to this launch was found, with these arguments and variables");
        }
        Launch chosen = best_ ? std::move(*best_) : started_by(end.shell);
        for (const Objection& objection : objections_) chosen.object(objection);
        if (has_unread_rest_ || any(others_, &OtherLaunch::may_span_nodes))
            chosen.reading.script->others_may_span_nodes = true;
        for (const OtherLaunch& other : others_) {
            if (!other.starts_ranks || other.place == chosen_place_) continue;
            chosen.reading.may_start_other_nodes = true;
            add_once(chosen.not_run, {other.place, "another launch"});
        }
        return chosen;
    }

    std::optional<std::string> run_in_shell(Process& shell, const Strings& line) override {
        return choose_software(shell, line);
    }

    bool is_site_function(const std::string& name) const override { return is_software_function(name); }

    void source(Process& shell, const Strings& arguments, const std::function<bool()>& follow_file) override {
        if (!source_software(shell, arguments, follow_file))
            offer_unknown(shell, Weight::tool, "it reads a file that could not be read beforehand");
    }

    bool may_have_set(const Process& shell, const std::string& name) const override {
        return may_have_been_set(shell, name);
    }

    void start(Process& shell, const Invocation& invocation) override {
        const std::string& name = invocation.words.front();
        if (is_one_of(invocation.words.back(), {"--help", "--version"})) return;
        Launch started = started_by(shell);
        started.input = invocation.input;
        started.words = invocation.words;
        started.guessed_words = invocation.guessed_words;
        if (invocation.unmodelled && !started.reading.lost) started.reading.lost = invocation.unmodelled;
        follow(started);
        shell.server_variables = started.server_variables;
        if (has_text(name, no_break_space) && is_launch_at(words(join(invocation.words, " "), " \xc2\xa0"), 0)) {
            started.weigh(Weight::hidden);
            started.refuse_file(
                shell.where(),
                sformat("A no-break space follows the command's name at {}, so the shell will not find it.",
                        shell.where()),
                "type a plain space there");
        }
        if (started.weight > Weight::tool && invocation.broken_line != 0) object_to_broken_line(shell, invocation);
        const bool may_be_function =
            started.weight == Weight::tool && shell.doubts.limits && shell.find_executable(name).empty();
        if (may_be_function) {
            started.weigh(Weight::own_program);
            started.lose("the command comes from a file that was not read");
        }
        if (!invocation.is_substituted || started.weight >= Weight::tasks) offer(std::move(started), shell.where());
    }

    int candidates() const override { return candidates_; }

    void note_choice(const std::string& place, int earlier) override {
        if (best_candidate_ > earlier && !best_->reading.lost)
            best_->reading.lost = Remark{place, "only running it would show which of its launches is made"};
    }

    void note_gap(const Process& shell, Gap gap, const std::string& why) override {
        if (gap == Gap::early_exit && best_ && best_->weight >= Weight::python) return;
        if (gap == Gap::rest) has_unread_rest_ = true;
        if (gap == Gap::rest && !has_launched()) best_.reset(); // what came before may only prepare the job
        offer_unknown(shell, gap == Gap::rest ? Weight::hidden : Weight::python, why);
    }

    void object(Objection objection) override { objections_.push_back(std::move(objection)); }

private:
    struct OtherLaunch {
        std::string place;
        bool starts_ranks = false;
        bool may_span_nodes = false;
    };

    bool has_launched() const { return best_ && best_->weight == Weight::ranks; }

    Launch started_by(const Process& shell) const {
        Launch started = outer_;
        static_cast<Process&>(started) = shell;
        started.variables = shell.variables.for_program();
        started.words.clear();
        started.next = 0;
        return started;
    }

    void object_to_broken_line(const Process& shell, const Invocation& invocation) {
        const std::string place =
            sformat("{}:{}", shell.place.substr(0, shell.place.rfind(':')), invocation.broken_line);
        object(
            {.kind = Objection::Kind::file,
             .harm = Objection::Harm::possible,
             .place = place,
             .text = sformat(
                 "A blank follows the backslash at {}, so the command ends there, without the lines below it.", place),
             .fix = "end the line with the backslash"});
    }

    /// The first launcher is the first to meet the node. Of plain programs, those that prepare come before the job.
    void offer(Launch started, const std::string& place) {
        const Weight weight = started.weight;
        if (weight == Weight::none) return;
        if (weight >= Weight::python) ++candidates_;
        if (best_ && (weight < best_->weight || has_launched())) return note_other(started, place);
        if (best_) note_other(*best_, chosen_place_);
        best_ = std::move(started);
        best_candidate_ = weight >= Weight::python ? candidates_ : 0;
        chosen_place_ = place;
    }

    void note_other(const Launch& launch, const std::string& place) {
        const bool is_lost_launch = launch.weight >= Weight::python && launch.reading.lost;
        if (launch.weight >= Weight::tasks || is_lost_launch)
            others_.push_back({place, launch.weight == Weight::ranks, may_span_nodes(launch)});
    }

    void offer_unknown(const Process& shell, Weight weight, const std::string& why) {
        Launch started = started_by(shell);
        started.weight = weight;
        started.lose(why);
        offer(std::move(started), shell.where());
    }

    Launch outer_;
    std::optional<Launch> best_;
    std::string chosen_place_;
    int candidates_ = 0; ///< Python programs and launchers
    int best_candidate_ = 0;
    std::vector<OtherLaunch> others_;
    bool has_unread_rest_ = false;
    std::vector<Objection> objections_; ///< to the script itself
};

/// Of a first line such as `#!/bin/bash -eu`.
ShellStart shell_named_in(const std::string& text) {
    ShellStart start;
    if (!text.starts_with("#!")) return start;
    for (const std::string& word : words(text.substr(2, text.find('\n') - 2))) {
        if (start.program.empty() && is_one_of(base_name(word), {"bash", "sh", "dash"}))
            start.program = word;
        else if (!start.program.empty() && !word.starts_with("--") && !is_one_of(word, {"-", "-l"}))
            start.options.push_back(word);
    }
    for (std::string& option : start.options)
        if (option.starts_with('-')) std::erase(option, 'l');
    return start;
}

bool is_dash(const Launch& launch, const std::string& program) {
    if (base_name(program) != "sh") return base_name(program) == "dash";
    const std::string path = launch.surroundings->is_stored_node ? "" : launch.find_executable(program);
    return !path.empty() && base_name(launch.surroundings->resolved(path)) == "dash";
}

void follow_text(Launch& launch, ShellScript script, const ShellStart& start) {
    script.arguments = launch.take_rest();
    script.options = start.options;
    script.is_dash = is_dash(launch, start.program);
    const Weight before = launch.weight;
    launch = LaunchFinder(launch).find(script);
    launch.weigh(before);
}

} // namespace

void follow_script(Launch& launch, const std::string& path, const std::optional<ShellStart>& start) {
    const std::optional<std::string> text = launch.read_needed(path, "the shell");
    if (!text) return launch.weigh(Weight::python);
    if (const std::string why = why_not_a_script(*text); !why.empty()) {
        launch.weigh(Weight::hidden);
        return launch.refuse_file(
            launch.absolute(path),
            sformat("{} {}, so the shell will not find its commands.", launch.absolute(path), why),
            "save it as UTF-8 with Unix line ends");
    }
    for (const LauncherEntry::Hooks& hooks : LauncherEntry::all())
        if (hooks.inspect_script != nullptr) hooks.inspect_script(launch, *text);
    follow_text(launch, {.text = *text, .path = path, .name = path}, start.value_or(shell_named_in(*text)));
}

void follow_shell_line(Launch& launch, const std::string& text, const ShellStart& start) {
    follow_text(launch, {.text = text, .name = launch.done() ? launch.program : launch.take()}, start);
}

} // namespace preflight
