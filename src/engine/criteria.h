#pragma once

#include "engine/catalogue.h"
#include "engine/context.h"
#include "engine/waivers.h"

namespace preflight {

class AdviceCache;

using JobTraits = std::map<Aspect, Fact<std::string>>;

/// What to judge, and how strictly.
struct Criteria {
    const Catalogue* catalogue = nullptr;
    const Waivers* waivers = nullptr; ///< null if the site has none
    /// The traits in which a job's nodes should be alike. Advice for one node must not make it the odd one.
    JobTraits (*traits_of)(const Facts&, const Plan&) = nullptr;
    Profile profile;
    Context context = Context::job;
    Strings only;
    Strings skip;
    Strings require;
    Strings keep; ///< variables that advice must leave alone
    bool strict = false;
    bool report_only = false;
    bool live = false;
    bool compares_nodes = false; ///< the cluster checks will be made once this node's are
    const AdviceCache* advice_cache = nullptr;
    bool gives_advice = true;
    bool hands_on_advice = false; ///< it will be applied or exported, and not only shown
    bool changes_nothing = false; ///< not even that advice which it could act on

    const ContextPolicy& policy() const { return policy_of(context); }
    bool selects(const Check& check) const;
    /// False if there is no such check.
    bool selects(const std::string& id) const;
    /// Whether a check that needs it is selected, and may be judged in this context.
    bool wants(TrialKind trial) const;
    /// Whether `probes_needed` must know the catalogue. If not, the probes can start while that loads.
    bool narrows_probes() const { return !hands_on_advice && !(only.empty() && skip.empty()); }
};

/// Those that the selected checks need, and those from which every report takes its plan.
ProbeSet probes_needed(const Criteria& criteria);

} // namespace preflight
