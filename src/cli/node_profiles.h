// Which profile each node is judged against.
#pragma once

#include <mutex>

#include "cli/options.h"
#include "site/profiles.h"

namespace preflight {

struct NodeProfile {
    Profile profile;
    std::optional<RecordedProfile> record; ///< for a snapshot; none if no profile was asked for
};

class NodeProfiles {
public:
    /// Reads every profile that the options and the site's file name, or only those that `host` may need. Throws
    /// InputError for that of the options. A bad one of [[nodes]] troubles only its own nodes.
    NodeProfiles(const Options& options, const ProfileSources& sources, const std::optional<std::string>& host);

    /// For a node of which nothing is known.
    const Profile& usual() const { return usual_.profile; }
    /// It reads no file, and several threads may call it at once. Throws InputError.
    NodeProfile choose(const Facts& facts) const;

private:
    NodeProfile as_written(const Facts& facts) const;
    Profile parsed_once(const RecordedProfile& recorded) const;

    NodeProfile usual_;
    bool recorded_beats_usual_ = false;
    std::vector<NodeKind> kinds_;
    std::map<std::string, Fact<NodeProfile>> of_kinds_; ///< by name or path
    mutable std::mutex guard_;
    mutable std::map<std::string, Profile> recorded_; ///< by name and text
};

} // namespace preflight
