// What the later stages ask of a launcher or a framework, also in a snapshot. Each declares it in its own file.
#pragma once

#include "job/claims.h"
#include "job/rendezvous.h"

namespace preflight {

/// Any of the functions may be null.
struct LauncherTraits {
    Launcher launcher = Launcher::none;
    std::string_view name;
    bool starts_tasks = false; ///< it repeats any command, which may be a launcher of ranks itself
    bool is_scheduler = false; ///< it reaches the nodes without ssh, and what it granted counts last
    bool fits_sizes = false;   ///< its ranks follow from the framework's sizes

    /// What its line says of the job. Null for one whose stage has a placement.
    Claim (*claim)(const LaunchStage&, const Environment&) = nullptr;
    /// What its variables say, where it has started this process or is about to.
    Claim (*inherited_claim)(const Job&, const Environment&) = nullptr;

    /// Whether it starts ranks on other nodes, in a job that may have several.
    bool (*starts_remote_ranks)(const LaunchStage&, const Shape&) = nullptr;
    /// Whether those get the variable as it is set here. Null if they get all.
    bool (*forwards)(const LaunchStage&, const Facts&, const std::string& name) = nullptr;
    /// What the user does so that they get these.
    std::string (*how_to_forward)(const Strings& names) = nullptr;

    /// Where its ranks meet. Null if that is left to MASTER_ADDR.
    std::optional<Rendezvous> (*meets)(const LaunchStage&, const Facts&, const Environment&, const Shape&) = nullptr;
    /// Whether the variables describe a line of its own that has yet to start.
    bool (*is_described)(const Environment&) = nullptr;

    /// For what it changes by the node's hardware, which only the probes can show.
    void (*adapt_to_node)(Facts&) = nullptr;
};

struct FrameworkTraits {
    std::string_view name; ///< as a reading stores it
    bool uses_torch = true;
    bool always_uses_gloo = false;
};

/// One of these at namespace scope adds the traits to the binary.
struct TraitsEntry {
    explicit TraitsEntry(const LauncherTraits& traits);
    explicit TraitsEntry(const FrameworkTraits& traits);
};

/// A scheduler comes last.
const std::vector<LauncherTraits>& all_launcher_traits();
const LauncherTraits& traits_of(const LaunchStage& stage);
const FrameworkTraits& framework_of(const Job& job);
/// For people. A framework that starts its own ranks goes by its name.
std::string launcher_name(const LaunchStage& stage, const Job& job);
/// COMMAND's outermost launcher that has this trait, or null.
const LaunchStage* stage_that(const Job& job, bool LauncherTraits::*trait);

} // namespace preflight
