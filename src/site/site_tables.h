// The tables of the site's file: [[nodes]], [[partition]] and [[waiver]].
#pragma once

#include "base/lists.h"
#include "engine/context.h"
#include "site/node_kinds.h"
#include "site/partitions.h"
#include "site/site_file.h"
#include "site/waivers.h"

namespace preflight {

/// A table that is left out.
struct BadTable {
    std::string error; ///< file:line: why
    HostSet hosts;     ///< that it may be about
};

struct SiteTables {
    std::string path;
    std::vector<NodeKind> kinds; ///< with a guess in the place of each bad one
    std::vector<Partition> partitions;
    std::vector<Waiver> waivers;
    std::vector<BadTable> bad;
    std::vector<Waiver> guessed_waivers; ///< all that the bad tables could have let pass; no node is drained for that
};

SiteTables read_site_tables(const SiteFile& file, const Strings& check_ids);

/// With the guesses where a finding would drain the node. A job is still told of what will stop it.
std::vector<Waiver> waivers_under(const ContextPolicy& policy, const SiteTables& tables);

/// For the report on a node.
std::vector<UnreadInput> bad_tables_for(const SiteTables& tables, const std::string& host);

/// Ids in the families that --checks-dir can add to are taken on trust, since another run may load that folder.
inline bool may_be_check(const std::string& id, const Strings& check_ids) {
    return contains(check_ids, id) || (is_check_id(id) && is_one_of(family_of(id), {"site", "known"}));
}

} // namespace preflight
