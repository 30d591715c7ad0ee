#include "cli/stored_node.h"

#include "job/secrets.h"

namespace preflight {

Report judge_snapshot(Facts facts, const Setup& setup, const Options& options) {
    const Profile profile = setup.profiles.choose(facts).profile;
    return judge_snapshot(std::move(facts), profile, setup, options);
}

Report judge_snapshot(Facts facts, const Profile& profile, const Setup& setup, const Options& options) {
    withhold_secrets(facts, setup.variables_tested); // an earlier release kept more
    Criteria criteria = setup.criteria;
    criteria.profile = profile;
    const SiteWaivers waivers = setup.waivers.on_node(facts);
    if (!waivers.empty()) criteria.waivers = &waivers;
    TimeBudget for_site_programs{Seconds(options.timeout)};
    setup.site.consult(facts, criteria, for_site_programs);
    if (!options.apply) return report_of(judge_node(std::move(facts), criteria), criteria);
    return report_of(judge_with_advice(facts, criteria, judge_node(facts, criteria)), criteria);
}

} // namespace preflight
