// Loads what the options name. Each function throws InputError.
#pragma once

#include "cli/site_inputs.h"
#include "probe/launch_share.h"

namespace preflight {

/// The checks and the criteria of one run.
struct Setup {
    /// With `host`, it serves no other node.
    Setup(const Options& options, TimeBudget& budget, const std::optional<std::string>& host = std::nullopt);
    Setup(const Setup&) = delete;
    Setup& operator=(const Setup&) = delete;

    Rulebook catalogue;
    SiteInputs site;
    NodeProfiles profiles;
    SiteWaivers waivers;
    Strings variables_tested; ///< by rules, so their values are not withheld
    Criteria criteria;        ///< it points to the catalogue and the waivers
};

/// As a waiver's last day is written. In UTC, so that every node agrees and no user's TZ has a say.
std::string todays_date();

/// For the commands that judge nothing, and so must not stumble over a default profile or selection.
Options without_criteria(Options options, const std::string& profile = "");

/// This node's facts, as far as the selected checks need them, with the trials if --live asks for them. Fills `setup`
/// if it is empty, where possible while the probes run, and gives its criteria this node's profile.
Facts look_at_node(const Options& options, std::optional<Setup>& setup, TimeBudget& budget,
                   const LaunchShare& share = {});

} // namespace preflight
