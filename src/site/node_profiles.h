// Which profile each node is judged against.
#pragma once

#include <mutex>

#include "site/node_kinds.h"
#include "site/profiles.h"

namespace preflight {

struct NodeProfile {
    Profile profile;
    std::optional<RecordedProfile> record; ///< for a snapshot; none if no profile was asked for
};

/// The profile for a node that is of none of the site's kinds.
struct UsualProfile {
    std::string name;            ///< or path; empty if none was asked for
    bool is_last_resort = false; ///< it is only for snapshots that recorded none
};

class NodeProfiles {
public:
    /// Reads every profile that is named, or only those that `host` may need. Throws InputError for the usual one. A
    /// bad one of [[nodes]] troubles only its own nodes.
    NodeProfiles(const UsualProfile& usual, const std::vector<NodeKind>& kinds, const ProfileSources& sources,
                 const std::optional<std::string>& host);

    /// For a node of which nothing is known.
    const Profile& usual() const { return usual_.profile; }
    /// It reads no file, and several threads may call it at once. Throws InputError.
    NodeProfile choose(const Facts& facts) const;

private:
    NodeProfile as_written(const Facts& facts) const;
    NodeProfile for_unknown_kind(const Facts& facts, const NodeKind* guess) const;
    Profile parsed_once(const RecordedProfile& recorded) const;

    NodeProfile usual_;
    bool recorded_beats_usual_ = false;
    std::vector<NodeKind> kinds_;
    std::map<std::string, Fact<NodeProfile>> of_kinds_; ///< by name or path
    mutable std::mutex guard_;
    mutable std::map<std::string, Profile> recorded_; ///< by name and text
};

} // namespace preflight
