// Advice that was found for one node serves another only if it is proved there too.
#include "engine/advice_cache.h"
#include "report/formats.h"
#include "unit/support.h"

namespace preflight {
namespace {

std::string advice_in(const Report& report) { return join(shell_commands(combined(report.advice.recommended))); }

Report judge_after(const Report& earlier, const Facts& facts) {
    AdviceCache advice_cache;
    advice_cache.add(earlier.findings, earlier.advice);
    Criteria criteria = criteria_for();
    criteria.advice_cache = &advice_cache;
    return judge(facts, criteria);
}

} // namespace

TEST_CASE("a node with the same faults gets the same advice from the cache") {
    const Facts facts = example("misconfigured-container");
    const Report alone = judge(facts, criteria_for());
    REQUIRE(alone.advice.recommended.size() > 1);
    CHECK(advice_in(judge_after(alone, facts)) == advice_in(alone));
}

TEST_CASE("cached advice that does not hold on a node is not given") {
    Facts facts = healthy();
    facts.environment["NCCL_SOCKET_IFNAME"] = "bond0";
    const Report alone = judge(facts, criteria_for());
    REQUIRE(alone.advice.recommended.size() == 1);
    for (const Cure& wrong : {Cure{.set = {{"NCCL_SOCKET_IFNAME", "bond1"}}},
                              Cure{.set = {{"NCCL_IB_HCA", "none"}}, .unset = {"NCCL_SOCKET_IFNAME"}}}) {
        Report earlier = alone;
        earlier.advice.recommended.front().cure = wrong;
        CHECK(advice_in(judge_after(earlier, facts)) == advice_in(alone));
    }
}

} // namespace preflight
