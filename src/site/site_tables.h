// The tables of the site's file: [[nodes]] and [[waiver]]. Its plain keys are options.
#pragma once

#include "base/toml.h"
#include "site/node_kinds.h"
#include "site/waivers.h"

namespace preflight {

struct SiteTables {
    std::vector<NodeKind> kinds;
    std::vector<Waiver> waivers;
};

inline Strings site_table_names() { return {"nodes", "waiver"}; }

/// A profile's path is relative to `folder`. `options` are the plain keys, which are easily put below a table by
/// mistake. Throws InputError, which names the line.
SiteTables read_site_tables(const TomlValue& file, const std::string& folder, const Strings& options);

} // namespace preflight
