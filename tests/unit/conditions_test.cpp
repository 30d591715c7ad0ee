// A rule matches as its writer meant, or says that it cannot.
#include "unit/checks/scene.h"

namespace preflight {
namespace {

std::string status_of_rule(const std::string& lines) {
    Scene scene;
    scene.set("NCCL_DEBUG", "TRACE");
    scene.set("NCCL_IB_TC", "0x6a");
    scene.set("NCCL_BUFFSIZE", "8388608");
    const std::string text =
        "[[rule]]\nid = 'site.x'\nsummary = 's'\nseverity = 'fail'\neffect = 'e'\nfix = 'f'\n" + lines;
    const Rule rule = parse_rules(text, "f", {"site"}).at(0);
    const Check check = check_for(rule);
    return name_of(
        evaluate(check,
                 {.facts = scene.facts, .plan = make_plan(scene.facts), .profile = scene.profile, .known_issues = {}})
            .status);
}

std::string status_when(const std::string& condition) { return status_of_rule(sformat("when = [\"{}\"]", condition)); }

} // namespace

TEST_CASE("a condition is read in the ways that people write one") {
    for (const std::string condition :
         {"NCCL_DEBUG=TRACE", "NCCL_DEBUG == 'TRACE'", "NCCL_IB_TC!=5", "NCCL_IB_TC == 106", "NCCL_BUFFSIZE>4194304",
          "p2p == true", "roce == false", "NCCL_DEBUG == INFO or NCCL_DEBUG == TRACE", "p2p and not roce",
          "gpu has NVIDIA H200"})
        CHECK_MESSAGE(status_when(condition) == "found", condition);
    for (const std::string condition :
         {"NCCL_DEBUG=INFO", "NCCL_IB_TC!=106", "p2p && roce", "roce or efa", "NCCL_IB_SL > 3"})
        CHECK_MESSAGE(status_when(condition) == "passed", condition);
}

TEST_CASE("a rule that can never match is unknown") {
    for (const std::string condition :
         {"transport == infiniband", "nccl_debug == TRACE", "NCCL_DEBUG == INFO or TRACE", "gpu > 5",
          "one_node and several_nodes", "roce and not roce", "ranks == 8 and ranks > 8"})
        CHECK_MESSAGE(status_when(condition) == "unknown", condition);
    CHECK(status_of_rule("from = '2.30'\nbelow = '2.20'") == "unknown");
}

} // namespace preflight
