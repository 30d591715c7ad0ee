// The interpreter: commands are in shell.cpp, and conditions and loops in control.cpp.
// Expansion, assignment and the builtins are functions that are given it.
#pragma once

#include <list>

#include "shell/script.h"
#include "shell/state.h"

namespace preflight {

/// A simple command, once it is expanded.
struct Call {
    std::string name;
    Strings arguments;
    const Syntax* syntax = nullptr;
    Strings guessed_words;                 ///< those that came from a doubtful variable
    std::map<std::string, Strings> arrays; ///< the items of each NAME=( ) among the arguments of `declare`

    /// The arguments that do not start with a dash.
    Strings operands() const;
    /// The command that starts at this argument.
    Call from(std::size_t argument) const;
};

struct Diversion;

class Shell {
public:
    using Step = std::function<void()>;

    Shell(const ShellScript& followed, Process inherited, ShellHost& its_host);
    ScriptEnd follow();

    const ShellScript& script;
    ShellHost& host;
    ShellState state;
    std::string file;           ///< that is being read, as it was named
    bool guessed = false;       ///< an expansion has read a doubtful variable
    bool asks_if_empty = false; ///< the word that is being expanded follows a test's -z or -n
    int loops = 0;              ///< that `break` can leave
    int returnable = 0;         ///< functions and sourced files that are running
    int substitutions = 0;
    Truth status_of_substitution; ///< the last one's, which an assignment passes on
    /// What the pipe before it gives to the command that is being read.
    struct Piped {
        const Syntax* command = nullptr;
        std::string text;
    } piped;

    Process& process() { return state.process; }
    /// Ends the whole reading once the effort is used up.
    void spend(std::size_t effort = 1);
    /// The default for any construct whose effect is not known: no later launch is understood.
    void give_up(const std::string& construct);
    /// dash would stop at it, or take it for something else.
    void needs_bash(const std::string& construct);
    void print(const std::string& text);

    void run(const Syntax& node);
    /// `path` is empty for text that is no file's.
    void run_text(const std::string& text, const std::string& path);
    void run_sourced(const std::string& text, const std::string& path);
    /// A builtin or a program, whatever functions there are.
    void run_without_functions(const Call& call);
    void dispatch(const Call& call);
    /// Returns its output.
    std::string in_subshell(const Step& step);
    /// Follows both, and merges what they leave.
    void either(const Step& one, const Step& other);
    /// Parses a here-document, and keeps it while `use` expands it. False if it is malformed.
    bool with_here_document(std::string text, const std::function<void(const Syntax&)>& use);

private:
    using Kind = Syntax::Kind;

    struct TooLong {};
    /// Bounds the depth of the reader's own stack.
    class Nested {
    public:
        explicit Nested(Shell& shell);
        Nested(const Nested&) = delete;
        Nested& operator=(const Nested&) = delete;
        ~Nested() { --*depth_; }

    private:
        int* depth_;
    };
    struct Text {
        std::string text;
        ParsedScript parsed;
    };

    void run_start_up();
    void run_lines(const Syntax& list);
    void run_command(const Syntax& command);
    Call expanded(const Syntax& command);
    void redirected(const Syntax& command, bool prints_known_text, const Step& step);
    void diverted(const Diversion& diversion, bool prints_known_text, const Step& step);
    void call_function(const std::vector<ShellFunction>& definitions, std::size_t from, const Call& call);
    void start_program(const Call& call);
    void add_not_reached(const Syntax& node, std::vector<WrittenCommand>& commands) const;

    void run_list_item(const Syntax& list, std::size_t index);
    void run_compound(const Syntax& node);
    void run_chain(const Syntax& chain, std::size_t from);
    void run_pipeline(const Syntax& pipeline);
    /// Empty where lines are not counted.
    std::string place_of(int line);
    void run_if(const Syntax& clause, std::size_t from);
    void run_case(const Syntax& clause, const std::string& word, std::size_t from);
    void run_case_item(const Syntax& clause, const std::string& word, std::size_t index);
    void run_for(const Syntax& loop);
    void run_counted_loop(const Syntax& loop);
    void repeat(const std::function<Truth(bool is_counting)>& goes_on, const Step& round, const Step& advance = {});
    void choose(Truth truth, const Step& if_so, const Step& if_not);
    void run_tested(const Syntax& condition);
    void end_on_failure(const Syntax& command);
    bool is_read_past(const Syntax& guard, const Step& step);
    void set_aside(ShellState branch);
    void rejoin(Flow flow, std::size_t from);

    std::string whole_path_; ///< of the file whose lines are counted; empty in `eval`
    std::list<Text> texts_;
    std::vector<ShellState> escaped_; ///< branches that have left for the end of a loop, a function or a subshell
    std::set<const Syntax*> reached_; ///< simple commands
    int depth_ = 0;
    int subshells_ = 0;
    int backgrounds_ = 0;
    int tests_ = 0;    ///< conditions that are running, in which `set -e` ends nothing
    int captures_ = 0; ///< of output, by a substitution or a file
};

/// Starts the name of the variable in which bash exports a function.
inline constexpr std::string_view exported_function = "BASH_FUNC_";

} // namespace preflight
