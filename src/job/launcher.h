// All that a file of src/launchers needs.
#pragma once

#include "base/lists.h"
#include "job/launch.h"

namespace preflight {

/// How a command line is written. Each list holds names without their dashes, with '-' for '_', separated by spaces.
struct Grammar {
    std::string_view switches;      ///< options without a value. With `valued` empty, all others take one
    std::string_view valued;        ///< options with a value. With `switches` empty, no other takes one
    std::string_view pairs;         ///< options with a name and a value, as two words or as NAME=VALUE
    std::string_view aliases;       ///< short=long
    std::string_view kept;          ///< the options that shape the job
    int operands = 0;               ///< words before the command, such as `timeout`'s duration
    bool abbreviates = false;       ///< a unique prefix names an option
    bool single_dash_words = false; ///< -np is one option, not -n with the value p
    bool joins_letters = false;     ///< -dp 80 is -d -p 80
};

struct LauncherOption {
    std::string name;
    std::string value; ///< "1" for a switch
    std::string place; ///< if it has a line of its own
};

struct LauncherOptions {
    std::vector<LauncherOption> given;

    /// The last one wins. Null if there is none.
    const std::string* find(std::string_view name) const;
    bool has(std::string_view name) const { return find(name) != nullptr; }
    std::string text(std::string_view name, const std::string& fallback = "") const;
    /// Of the last that has one of these names. Empty if it has no line of its own.
    std::string place_of(std::string_view names) const;
    Strings every(std::string_view name) const;
    /// `fallback` if it is not given, and nothing if it is no count.
    std::optional<int> count(std::string_view name, std::optional<int> fallback = std::nullopt) const;
    /// With the grammar's kept options.
    LaunchStage stage(Launcher launcher, const Grammar& grammar) const;
};

/// Reads up to the command that follows.
LauncherOptions read_launcher_options(Launch& launch, const Grammar& grammar);
/// A program's own options, wherever they stand among its arguments. Each takes the next word unless that is an option.
LauncherOptions options_among(const Strings& arguments, const Grammar& grammar = {});
/// Objects to a value that still names a variable, as where a container starts its command with no shell.
void refuse_unexpanded(Launch& launch, const std::string& name, const std::string& value);
/// Objects if Kubernetes has put a Service's URL into the variable, where `reader` wants a port.
void refuse_service_link(Launch& launch, const std::string& variable, std::string_view reader);
std::optional<int> as_count(const std::string& text);

/// A Python program that the ranks run.
struct PythonProgram {
    std::string path;   ///< for a module, where it would lie in the working folder
    std::string module; ///< empty for a file
    std::string source; ///< without its comments; empty if it could not be read
    Strings arguments;
    LauncherOptions options;
};

/// One of these at namespace scope adds a wrapper, a launcher or a framework to the binary.
struct LauncherEntry {
    struct Hooks {
        std::string_view names; ///< of its executables and Python modules. One that ends in * is a prefix
        /// Called with its name taken from the line. It calls `follow` if another command comes after its options.
        void (*read)(Launch&) = nullptr;
        /// Called for each Python program, for a framework that shows only in the source or the arguments.
        void (*inspect)(Launch&, const PythonProgram&) = nullptr;
        /// Called with the text of each shell script, before that is followed.
        void (*inspect_script)(Launch&, const std::string& text) = nullptr;
        /// Whether its name, with this word after it, plainly starts a job, even among another program's arguments.
        bool (*is_launch)(const std::string& next_word) = nullptr;
        bool starts_ranks = false;
    };

    explicit LauncherEntry(Hooks hooks) { all().push_back(hooks); }
    static std::vector<Hooks>& all();
    /// Null if it launches nothing.
    static const Hooks* named(const std::string& name);
};

/// For `is_launch`, where the name alone says so.
inline bool whatever_follows(const std::string&) { return true; }

/// Reads the command that starts at the next word.
void follow(Launch& launch);
/// The same behind a launcher that runs a script or a module with its own Python, unless it is told not to.
void follow_ranks(Launch& launch, const LauncherOptions& options);
/// The next word is a Python file, or a module.
void follow_python(Launch& launch, bool is_module);
/// Once the command behind srun or mpirun has been read: `srun mkdir` is not the job.
void weigh_as_tasks(Launch& launch);
bool is_python_name(const std::string& path);
/// Whether the word is the name of a Python, or of something that is known to start a command.
bool starts_a_job(const std::string& word);

} // namespace preflight
