#include "cli/last_resort.h"

#include <csignal>

#include <unistd.h>

#include "cli/commands.h"
#include "cli/exec.h"
#include "os/files.h"

namespace preflight {
namespace {

/// Made ready beforehand, since the heap may be broken by the time that it is needed.
struct Rescue {
    pid_t process = 0;
    sigset_t signal_mask{};
    Strings command;
    std::vector<char*> arguments;
};
Rescue rescue;

void on_crash(int signal_number) {
    if (getpid() != rescue.process) { // a probe's child: its crash is a finding
        std::signal(signal_number, SIG_DFL);
        std::raise(signal_number);
        return;
    }
    write_all(STDERR_FILENO, "ncclpreflight: crashed; that says nothing about the node, so the job goes on\n");
    if (rescue.command.empty()) _exit(0);
    sigprocmask(SIG_SETMASK, &rescue.signal_mask, nullptr);
    execvp(rescue.arguments.front(), rescue.arguments.data());
    _exit(status_of_failed_exec());
}

} // namespace

WrittenOptions::WrittenOptions(Strings line, Environment environment) : environment_(std::move(environment)) {
    const auto divider = std::find(line.begin(), line.end(), "--");
    own_words_.assign(line.begin(), divider);
    if (divider != line.end()) command_.assign(divider + 1, line.end());
}

bool WrittenOptions::was_typed(const std::string& name) const {
    return contains(own_words_, "--" + name) || contains(own_words_, "--" + join(split(name, "-"), "_"));
}

std::string WrittenOptions::value_of(const std::string& name) const {
    std::string value = variable_text(environment_, variable_for_option(name));
    for (std::size_t i = 0; i < own_words_.size(); ++i) {
        if (own_words_[i] == "--" + name && i + 1 < own_words_.size()) value = own_words_[i + 1];
        if (own_words_[i].starts_with("--" + name + "=")) value = split(own_words_[i], "=").back();
    }
    if (!value.empty()) return value;
    bool in_long_text = false; // such as a waiver's reason
    for (const std::string& row : split(site_file_text_, "\n")) {
        const bool is_prose = in_long_text;
        for (const char* quotes : {R"(""")", "'''"})
            if (has_text(row, quotes) && row.find(quotes) == row.rfind(quotes)) in_long_text = !in_long_text;
        if (is_prose) continue;
        const Strings parts = words(row, " \t\r=\"'#\xef\xbb\xbf");
        const bool is_comment = trim(row).starts_with('#');
        if (!is_comment && parts.size() > 1 && join(split(parts[0], "_"), "-") == name) return parts[1];
    }
    return "";
}

bool WrittenOptions::is_on(const std::string& name) const {
    return was_typed(name) || truth_of(value_of(name)).value_or(false);
}

const ContextPolicy& WrittenOptions::policy() const {
    if (variable_text(environment_, "SLURM_SCRIPT_CONTEXT") == "prolog_slurmd") return policy_of(Context::prolog);
    return policy_of(value_named<Context>(value_of("context")).value_or(Context::job));
}

bool WrittenOptions::only_reports() const { return is_on("report-only") && !was_typed("strict"); }

bool WrittenOptions::is_evaluated_by_shell() const {
    return command().empty() && value_named<Format>(value_of("format")) == Format::sh;
}

double WrittenOptions::timeout() const {
    const double seconds = std::strtod(value_of("timeout").c_str(), nullptr);
    return seconds > 0 ? std::min(seconds, default_timeout) : default_timeout;
}

Strings WrittenOptions::command() const {
    const auto only_reads_it = [&](const Subcommand& other) {
        return other.reads_command && !other.name.empty() && contains(own_words_, other.name);
    };
    return is_on("dry-run") || any(subcommands(), only_reads_it) ? Strings() : command_;
}

void survive_crashes(Strings command) {
    static std::array<char, 1 << 16> spare_stack; // the crash may be an overflow of the usual one
    const stack_t stack{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
    sigaltstack(&stack, nullptr);
    rescue.process = getpid();
    rescue.command = std::move(command);
    rescue.arguments = argument_vector(rescue.command);
    sigprocmask(SIG_BLOCK, nullptr, &rescue.signal_mask);
    struct sigaction action {};
    action.sa_handler = on_crash;
    action.sa_flags = SA_ONSTACK;
    for (const int signal_number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL})
        sigaction(signal_number, &action, nullptr);
}

} // namespace preflight
