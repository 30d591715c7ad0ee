// The rules and executables of --checks-dir.
#pragma once

#include "cli/options.h"
#include "os/deadline.h"
#include "site/rulebook.h"

namespace preflight {

class SiteChecks {
public:
    /// Adds them to the catalogue, where the executables have not yet run. Throws InputError.
    SiteChecks(const Options& options, Rulebook& catalogue, TimeBudget& budget);

    /// Runs the selected executables on the facts and puts their answers into the catalogue. It notes in the facts the
    /// files that look like checks and could not be used.
    void consult(Facts& facts, const Criteria& criteria, TimeBudget& budget) const;

private:
    Rulebook* catalogue_;
    Strings programs_;
    std::vector<UnreadInput> unread_;
};

/// A profile or rule file. It may block.
std::string read_settings_file(const std::string& path, const ContextPolicy& policy);

} // namespace preflight
