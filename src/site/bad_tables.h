// What a table that cannot be read may have meant. Each key that is still legible narrows that; any other stands for
// all.
#pragma once

#include "site/site_tables.h"

namespace preflight {

/// Notes the table as bad, with guesses at the waiver or the kind of node that it was to be.
void add_bad_table(const SiteFile::Table& table, const std::string& error, const Strings& check_ids,
                   SiteTables& tables);

} // namespace preflight
