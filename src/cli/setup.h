// Loads what the options name.
#pragma once

#include "cli/options.h"

namespace preflight {

/// The profile that the options name, else the one recorded in the snapshot, else `auto`.
Profile choose_profile(const Options& options, const Catalogue& catalogue,
                       const std::optional<RecordedProfile>& recorded = std::nullopt);
/// The options' standard, whose names it checks against the catalogue.
Standard make_standard(const Options& options, const Catalogue& catalogue, const Profile& profile);

/// A profile, rule or settings file. In a prolog it must be one that no other user can write.
std::string read_settings_file(const std::string& path, Context context);

/// The first in the file.
Facts load_snapshot(const std::string& path, const Options& options);

} // namespace preflight
