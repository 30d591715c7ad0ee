#include "engine/criteria.h"

namespace preflight {

bool Criteria::selects(const Check& check) const {
    return !check.is_among(skip) && (only.empty() || check.is_among(only) || check.is_among(require));
}

bool Criteria::selects(const std::string& id) const {
    const Check* check = catalogue->find(id);
    return check != nullptr && selects(*check);
}

bool Criteria::wants(TrialKind trial) const {
    return any(catalogue->checks(), [&](const Check& check) {
        return check.trial == trial && selects(check) && policy().judges(check.scope);
    });
}

ProbeSet probes_needed(const Criteria& criteria) {
    const ContextPolicy& policy = criteria.policy();
    // Advice that is acted on is proved against every check, selected or not.
    if (!criteria.narrows_probes()) return policy.probes;
    ProbeSet needed = need::variables + need::system;
    for (const Check& check : criteria.catalogue->checks()) {
        if (!criteria.selects(check) || !policy.judges(check.scope)) continue;
        if ((is_live_check(check.id) && !criteria.live) || (is_cluster_check(check.id) && !criteria.compares_nodes))
            continue;
        needed = needed + check.needs + check.may_read;
        for (const Precondition& precondition : check.applies) needed = needed + precondition.needs;
    }
    return needed - (ProbeSet::all() - policy.probes);
}

} // namespace preflight
