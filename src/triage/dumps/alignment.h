// Lays the dumps of each process group side by side, and finds where they part.
#pragma once

#include "triage/dumps/dumps.h"

namespace preflight::triage {

/// A dump, with its rank if that is known.
struct Member {
    const Dump* dump = nullptr;
    int rank = no_number;
};

struct Entrant {
    const Member* member = nullptr;
    const Entry* entry = nullptr;
};

/// The first collective of a group on which the ranks disagree.
struct Mismatch {
    std::string difference; ///< "kind", "size" or "type"
    std::vector<Entrant> usual;
    std::vector<Entrant> odd; ///< empty if the sizes of an all-to-all do not add up, which is no one's fault alone
};

/// A call that some ranks are in and cannot finish.
struct Wait {
    std::vector<Entrant> entrants;
    std::vector<const Member*> behind; ///< their dumps show that they never entered it
    std::vector<int> absent;           ///< ranks of the group that have no dump
    bool members_known = true;
};

struct Alignment {
    std::vector<Mismatch> mismatches;
    std::vector<Wait> waits;
    /// Those that are still in a collective which others have completed, and so wait for no one.
    std::map<const Member*, const Entry*> overtaken;
};

/// It points into the members. `job_size` is the least that is known.
Alignment align(const Dumps& dumps, const std::vector<Member>& members, int job_size);

} // namespace preflight::triage
