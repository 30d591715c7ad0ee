#include "cli/stored_node.h"

#include "job/secrets.h"

namespace preflight {

Report judge_snapshot(Facts& facts, const Setup& setup, const Options& options) {
    return judge_snapshot(facts, setup.profiles.choose(facts).profile, setup, options);
}

Report judge_snapshot(Facts& facts, const Profile& profile, const Setup& setup, const Options& options) {
    withhold_secrets(facts, setup.variables_tested); // an earlier release kept more
    Criteria criteria = setup.criteria;
    criteria.profile = profile;
    const SiteWaivers waivers = setup.waivers.on_node(facts);
    if (!waivers.empty()) criteria.waivers = &waivers;
    TimeBudget for_site_programs{Seconds(options.timeout)};
    setup.site.consult(facts, criteria, for_site_programs);
    Judgement judgement = judge_node(facts, criteria);
    if (options.apply) judgement = judge_with_advice(facts, criteria, judgement);
    return report_of(std::move(judgement), criteria);
}

} // namespace preflight
