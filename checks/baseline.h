// What a site has pinned in its profile.
#pragma once

#include "base/glob.h"
#include "compare/counters.h"
#include "engine/check.h"

namespace preflight {

inline bool is_pinned(const std::string& version, const Strings& pinned) {
    return contains(pinned, version) ||
           any(pinned, [&](const std::string& glob) { return matches_glob(lower(glob), lower(version)); });
}

/// "profile site has 580.65.06 or 580.95.05"
inline std::string pinned_text(const Input& in, const Strings& pinned) {
    return sformat("profile {} has {}", in.profile.name, join(pinned, " or "));
}

/// Those of one aspect for which the profile has a ceiling.
inline std::vector<const Counter*> counters_with_ceiling(const Input& in, Aspect aspect) {
    std::vector<const Counter*> counters;
    for (const Counter* counter : all_counters)
        if (counter->aspect == aspect && in.profile.*counter->ceiling) counters.push_back(counter);
    return counters;
}

inline bool is_above_ceiling(const Input& in, const Counter& counter, std::uint64_t count) {
    return count > static_cast<std::uint64_t>(*(in.profile.*counter.ceiling));
}

/// "more than the 7 remapped rows that profile site allows"
inline std::string ceiling_text(const Input& in, const Counter& counter) {
    return sformat("more than the {} that profile {} allows",
                   counted(static_cast<std::uint64_t>(*(in.profile.*counter.ceiling)), counter.noun), in.profile.name);
}

} // namespace preflight
