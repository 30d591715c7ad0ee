#pragma once

#include "engine/criteria.h"
#include "report/formats.h"
#include "site/node_profiles.h"
#include "site/site_file.h"

namespace preflight {

inline constexpr const char* site_file = "/etc/ncclpreflight.toml";
inline constexpr double default_timeout = 30;

struct Subcommand;

struct OutputFile {
    Format format = Format::text;
    std::string path;
};

/// What was asked for, checked and typed.
struct Options {
    const Subcommand* subcommand = nullptr;
    Strings line;     ///< as typed, with the word COMMAND in place of it
    Strings operands; ///< after its name
    Strings command;
    Strings snapshots;
    Strings hosts; ///< all that the site has
    Strings check_folders;
    Strings also_skipped; ///< beside `--skip`, wherever that comes from
    UsualProfile profile;
    bool profile_is_for_all = false; ///< the user named it, so the site's kinds of node do not count
    SiteFile site;
    std::string program;
    std::string request; ///< all that was asked for, as one text
    Job job;
    Criteria criteria; ///< without its catalogue and profile, which are loaded later
    Format format = Format::text;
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

    Strings without_effect; ///< options that were typed, and that this command does not use

    bool is_check() const;
    bool writes(Format wanted) const;
    bool starts_command() const { return is_check() && !command.empty() && !dry_run; }
};

/// Where an option that is not typed may come from, besides NCCLPREFLIGHT_<OPTION>.
struct Defaults {
    std::optional<std::string> site_file_text;
    bool is_prolog = false; ///< Slurm says so
};

/// Without `defaults`, the command line alone. Throws InputError, which names where the bad value came from.
Options read_options(const Strings& line, const std::optional<Defaults>& defaults = std::nullopt);

/// What a site's file alone asks for. Throws InputError for a mistake above its first table.
Options options_in_site_file(const std::string& text, const std::string& path);

/// Of a switch that is given a value.
std::optional<bool> truth_of(const std::string& text);

/// NCCLPREFLIGHT_NPROC_PER_NODE
inline std::string variable_for_option(const std::string& name) {
    return "NCCLPREFLIGHT_" + upper(join(split(name, "-"), "_"));
}

} // namespace preflight
