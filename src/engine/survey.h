// One pass of the checks over one set of facts.
#pragma once

#include "engine/catalogue.h"
#include "engine/context.h"

namespace preflight {

/// What to judge, and by what standard.
struct Standard {
    const Catalogue* catalogue = nullptr;
    Profile profile;
    Context context = Context::job;
    Strings only;
    Strings skip;
    Strings require;
    bool strict = false;
    bool report_only = false;

    bool selects(const std::string& id) const;
};

struct CheckResult {
    std::string id;
    Status status = Status::passed;
    std::string reason;
};

struct Survey {
    std::vector<CheckResult> checks;
    std::vector<Finding> findings; ///< all of them, causes and consequences alike
};

Survey survey(const Facts& facts, const Plan& plan, const Standard& standard);
/// The cluster family alone.
Survey survey_cluster(const ClusterFacts& cluster, const Standard& standard);

/// One finding for each cause, the worst first. A check whose finding goes is marked with the cause.
void merge_consequences(Survey& result, const Catalogue& catalogue);

std::string name_of(Status status);

} // namespace preflight
