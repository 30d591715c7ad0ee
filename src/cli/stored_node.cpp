#include "cli/stored_node.h"

#include "job/secrets.h"

namespace preflight {

Criteria criteria_for(const Facts& facts, const Setup& setup) {
    Criteria criteria = setup.criteria;
    criteria.profile = setup.profiles.choose(facts).profile;
    return criteria;
}

Judgement judge_snapshot(Facts facts, Criteria criteria, const Setup& setup, const Options& options) {
    withhold_secrets(facts, setup.variables_tested); // an earlier release kept more
    const SiteWaivers waivers = setup.waivers.on_node(facts);
    if (!waivers.empty()) criteria.waivers = &waivers;
    TimeBudget for_site_programs{Seconds(options.timeout)};
    setup.site.consult(facts, criteria, for_site_programs);
    if (!options.apply) return judge_node(std::move(facts), criteria);
    return judge_with_advice(facts, criteria, judge_node(facts, criteria));
}

Report report_on_snapshot(Facts facts, const Setup& setup, const Options& options) {
    const Criteria criteria = criteria_for(facts, setup);
    return report_of(judge_snapshot(std::move(facts), criteria, setup, options), criteria);
}

} // namespace preflight
