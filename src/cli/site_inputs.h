// Reads the site's files for `site/`, which touches nothing itself, and runs the site's executables.
#pragma once

#include "cli/options.h"
#include "os/deadline.h"
#include "site/profiles.h"
#include "site/site_checks.h"
#include "site/site_tables.h"

namespace preflight {

class SiteInputs {
public:
    /// Adds the checks of --checks-dir to the catalogue, and tells of each bad table. Throws InputError.
    SiteInputs(const Options& options, Rulebook& catalogue, TimeBudget& budget);

    const SiteTables& tables() const { return tables_; }
    /// Runs the selected executables on the facts and puts their answers into the catalogue. It notes in the facts the
    /// files and tables that could not be used.
    void consult(Facts& facts, const Criteria& criteria, TimeBudget& budget) const;

private:
    Rulebook* catalogue_;
    SiteChecks checks_;
    SiteTables tables_;
};

/// The site's file, a profile or rules. Throws InputError.
std::string read_settings_file(const std::string& path, const ContextPolicy& policy, TimeBudget& budget);

} // namespace preflight
