// Reads and writes profiles.
#pragma once

#include <functional>

#include "engine/profile.h"
#include "plan/plan.h"

namespace preflight {

inline constexpr int profile_schema = 1;

/// What loading needs from the machine.
struct ProfileSources {
    Strings check_ids;                                             ///< empty to accept any
    std::function<std::string(const std::string& path)> read_file; ///< throws InputError
};

Strings built_in_profile_names();
/// Anything with a '/' or that ends in .toml.
bool is_profile_path(const std::string& name);
/// Throws InputError.
Profile load_profile(const std::string& name_or_path, const ProfileSources& sources);
Profile parse_profile(const std::string& text, const std::string& source, const ProfileSources& sources);
/// TOML that loads again, with nothing left to `extends`.
std::string profile_text(const Profile& profile);

/// By the name that `recognised_as` gives.
const Profile& generic_profile(const std::string& name);
/// The built-in one for a manifest that selects its nodes by labels with these values. Empty if none, or several, fit.
std::string profile_for_machine(const Strings& types);
/// Fills in what no node shows of itself, from the generic profile of the GPUs that this one names.
void add_figures_of_model(Profile& profile);
/// Where the profile names no GPU model, as `auto` does, adds what is known of the GPUs found, but no count.
Profile adapt_to_node(Profile profile, const Facts& facts);

/// Nothing if the profile has no floor, or it was not measured on such a set of GPUs. One of 0 holds for all.
std::optional<double> bandwidth_floor(const Plan& plan, const Profile& profile, int gpus);

} // namespace preflight
