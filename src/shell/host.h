// What the reader of scripts asks of whoever knows the programs that a script starts.
#pragma once

#include <functional>

#include "shell/process.h"

namespace preflight {

/// A program's line, once it is expanded.
struct Invocation {
    Strings words;
    Strings guessed_words;            ///< those that came from a doubtful variable
    std::optional<std::string> input; ///< its here-document
    bool is_substituted = false;      ///< it stands in $( )
    bool is_in_background = false;
    std::optional<Remark> unmodelled; ///< an earlier construct, after which nothing is certain
    std::string broken_line; ///< the place at which a blank follows the backslash that should have continued it
};

/// A part of the script that was not read.
enum class Gap {
    evaluated_output,
    rest,       ///< it goes on, in a way that is not followed
    early_exit, ///< it ends, or loops for ever, before its last command
};

class ShellHost {
public:
    ShellHost() = default;
    ShellHost(const ShellHost&) = delete;
    ShellHost& operator=(const ShellHost&) = delete;
    virtual ~ShellHost() = default;

    /// The output of a command that changes the shell's own software, as `module load` does, or asks about the node.
    virtual std::optional<std::string> run_in_shell(Process& shell, const Strings& line) = 0;
    /// Whether a function of this name only stands for such a command.
    virtual bool is_site_function(const std::string& name) const = 0;
    /// `follow_file` reads it as any other script, and is false if it cannot.
    virtual void source(Process& shell, const Strings& arguments, const std::function<bool()>& follow_file) = 0;
    /// Whether a line that was not run may have set this variable, which seems unset.
    virtual bool may_have_set(const Process& shell, const std::string& name) const = 0;

    /// Gives the program's output, which is most often unknown.
    virtual std::string start(Process& shell, const Invocation& invocation) = 0;
    /// How many of the programs started so far may be the job.
    virtual int candidates() const = 0;
    /// Both ways of an unknown condition started candidates, after the first `earlier` ones.
    virtual void note_choice(const std::string& place, int earlier) = 0;
    virtual void note_gap(const Process& shell, Gap gap, const std::string& why) = 0;
    virtual void object(Objection objection) = 0;
};

} // namespace preflight
