#pragma once

#include "engine/criteria.h"
#include "report/formats.h"
#include "site/site_tables.h"

namespace preflight {

inline constexpr const char* site_file = "/etc/ncclpreflight.toml";
inline constexpr double default_timeout = 30;

struct OutputFile {
    Format format = Format::text;
    std::string path;
};

/// What was asked for, checked and typed.
struct Options {
    Strings operands;
    Strings command;
    Strings snapshots;
    Strings check_folders;
    std::string profile;                 ///< empty if none was asked for
    bool profile_is_last_resort = false; ///< it is only for snapshots that recorded none
    SiteTables site;                     ///< without its kinds of node if the user has named a profile
    std::string program;
    std::string request; ///< all that was asked for, as one text
    Job job;
    Criteria criteria; ///< without its catalogue and profile, which are loaded later
    Format format = Format::text;
    bool markdown = false; ///< for `list`, in place of a format
    std::vector<OutputFile> outputs;
    int node_fault_exit = 1;
    int job_fault_exit = 1;
    double timeout = default_timeout;
    double cluster_timeout = 120;
    bool apply = false;
    bool cluster = false;
    bool running = false;
    bool allow_faults = false;
    bool dry_run = false;
    bool dry_run_is_default = false; ///< whoever typed the line may not know of it
    bool quiet = false;
    bool verbose = false;
    bool help = false;
    bool version = false;

    bool starts_command() const { return !command.empty() && !dry_run; }
};

/// Where an option that is not typed may come from, besides NCCLPREFLIGHT_<OPTION>.
struct Defaults {
    std::optional<std::string> site_file_text;
    bool is_prolog = false; ///< Slurm says so
};

/// Without `defaults`, the command line alone. Throws InputError, which names where the bad value came from.
Options read_options(const Strings& line, const std::optional<Defaults>& defaults = std::nullopt);

std::string help_text(std::size_t width);

/// NCCLPREFLIGHT_NPROC_PER_NODE
inline std::string variable_for_option(const std::string& name) {
    return "NCCLPREFLIGHT_" + upper(join(split(name, "-"), "_"));
}

} // namespace preflight
