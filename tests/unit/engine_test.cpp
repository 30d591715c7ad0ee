#include <set>

#include "base/built_in.h"
#include "cluster/messages.h"
#include "compare/learn.h"
#include "report/formats.h"
#include "support.h"

namespace preflight {
namespace {

std::string rule_with(const std::string& lines) {
    return "[[rule]]\nid = \"site.x\"\nsummary = \"s\"\nseverity = \"warn\"\neffect = \"e\"\nfix = \"f\"\n" + lines;
}

bool rule_matches(const std::string& lines, const Facts& facts) {
    const Profile profile;
    return parse_rules(rule_with(lines), "f", {"site"}).at(0).matches({facts, make_plan(facts), profile, {}});
}

} // namespace

TEST_CASE("the slots decide at their exact limits") {
    const auto with = [](int communicators, Version release) {
        Facts facts = healthy(release);
        facts.job.nnodes = 1;
        facts.job.communicators = communicators;
        const Report report = judge(facts, criteria_for());
        return name_of(report.verdict()) + " " + alarms(report);
    };
    CHECK(with(64, {2, 29, 7}) == "pass ");
    CHECK(with(65, {2, 29, 7}) == "warn nvls.slots-at-risk");
    CHECK(with(128, {2, 29, 7}) == "warn nvls.slots-at-risk");
    CHECK(with(129, {2, 29, 7}) == "fail nvls.slots-exhausted");
    CHECK(with(129, {2, 28, 9}) == "warn nvls.slots-exhausted");
    CHECK(with(129, {2, 26, 2}) == "fail nvls.slots-exhausted");
    CHECK(with(128, {2, 32, 3}) == "pass ");
}

TEST_CASE("what could not be read is never passed") {
    Facts facts = healthy();
    facts.nvml = Unknown{"it hung"};
    Criteria criteria = criteria_for();
    const Report report = judge(facts, criteria);
    CHECK(first(report.checks, [](const CheckResult& c) { return c.id == "gpu.remap-failed"; })->status ==
          Status::unknown);
    CHECK(report.go());
    criteria.require = {"gpu.remap-failed"};
    CHECK_FALSE(judge(facts, criteria).go());
}

TEST_CASE("a required check must have been made") {
    const auto goes_with = [](const Strings& require, const Strings& skip = {}) {
        Criteria criteria = criteria_for();
        criteria.require = require;
        criteria.skip = skip;
        return judge(healthy(), criteria).go();
    };
    CHECK_FALSE(goes_with({"live"}));
    CHECK_FALSE(goes_with({"cluster.different-nccl"}));
    CHECK_FALSE(goes_with({"gpu.lost"}, {"gpu"}));
    CHECK(goes_with({"nvls"}));
    CHECK(goes_with({"gpu"}, {"gpu.recent-xid"}));
}

TEST_CASE("job-wide advice is withheld unless every node will reach it") {
    Facts facts = healthy({2, 29, 7});
    facts.job.communicators = 192;
    CHECK(combined(judge(facts, criteria_for()).advice.automatic).set.at("NCCL_NVLS_ENABLE") == "0");

    facts.job.communicators = 8;
    facts.trials =
        Trials{.multicast = MulticastTrial{.error = VendorError{"cuMulticastBindMem", 401, "illegal state"}}};
    const Report report = judge(facts, criteria_for());
    CHECK(combined(report.advice.recommended).set.at("NCCL_NVLS_ENABLE") == "0");
    CHECK(combined(report.advice.automatic).empty());
    CHECK(has_text(render_sh(report), "# Do this for the whole job"));
}

TEST_CASE("a line of nccl.conf is masked, since unset cannot cancel it") {
    Facts facts = healthy();
    facts.config_files->conf["/etc/nccl.conf"] = {.lines = {{7, "NCCL_IB_DISABLE", "1"}}};
    const Report report = judge(facts, criteria_for());
    CHECK(has_text(report.findings.at(0).message, "/etc/nccl.conf:7"));
    CHECK(join(shell_commands(combined(report.advice.automatic))).empty());
    CHECK(combined(report.advice.recommended).set.at("NCCL_IB_DISABLE").empty());
}

TEST_CASE("a dead end is never advised") {
    Facts facts = healthy();
    facts.job.nnodes = 1;
    facts.environment["NCCL_IB_DISABLE"] = "true";
    CHECK(join(shell_commands(combined(judge(facts, criteria_for()).advice.automatic))) == "unset NCCL_IB_DISABLE");

    facts = healthy({2, 29, 7});
    facts.job.communicators = 192;
    std::erase(facts.software->resolutions.front().nccl->variables, "NCCL_NVLS_ENABLE");
    CHECK(judge(facts, criteria_for()).advice.recommended.empty());
}

TEST_CASE("a profile changes severities and thresholds") {
    Facts facts = example("misconfigured-container");
    Criteria criteria = criteria_for();
    criteria.profile =
        parse_profile("[limits]\nmemlock_fail = 0\nmemlock_warn = 0\n[severity]\nshm.too-small = \"off\"\n"
                      "\"socket.unreachable-interface\" = \"warn\"",
                      "f", {});
    const Report report = judge(facts, criteria);
    CHECK(alarms(report) == "socket.unreachable-interface env.misspelt");
    CHECK(report.go());
}

TEST_CASE("every built-in profile loads again from its own text") {
    for (const std::string& name : built_in_profile_names()) {
        const std::string text = profile_text(load_profile(name, {}));
        CHECK(profile_text(parse_profile(text, "shown", {})) == text);
    }
}

TEST_CASE("a node passes the profile learned from it, and fails it without an adapter") {
    Facts facts = healthy();
    Criteria criteria = criteria_for();
    criteria.profile = parse_profile(
        profile_text(follow_majority({figures_of(facts, *criteria.catalogue)}, true).profile), "learned", {});
    CHECK(alarms(judge(facts, criteria)).empty());
    facts.devices->adapters.pop_back();
    CHECK(alarms(judge(facts, criteria)) == "rdma.adapter-missing");
}

TEST_CASE("a rule's range and conditions") {
    Facts facts = healthy();
    facts.environment["NCCL_IB_TC"] = "106";
    CHECK(rule_matches("from = \"2.28.9\"\nbelow = \"2.29\"", facts));
    CHECK_FALSE(rule_matches("below = \"2.28.9\"", facts));
    CHECK(rule_matches(
        R"(when = ["gpu has h200", "driver >= 580", "not roce", "NCCL_IB_TC == 106", "NCCL_ALGO != Tree"])", facts));
    CHECK_FALSE(rule_matches(R"(when = ["ranks > 16"])", facts));
    facts.nvml = Unknown{"it hung"};
    CHECK_FALSE(rule_matches(R"(when = ["driver > 1", "one_node"])", facts));
    CHECK_FALSE(attempt([&] { return rule_matches(R"(when = ["driver > 1", "several_nodes"])", facts); }).known());
}

TEST_CASE("a malformed rule names its line and the nearest name") {
    CHECK(refusal_of([] { parse_rules(rule_with("when = [\"nvsl\"]"), "f", {"site"}); }) ==
          "f:7: unknown signal 'nvsl'; did you mean 'nvls'?");
    CHECK(refusal_of([] { parse_rules(rule_with("belwo = \"2\""), "f", {"site"}); }) ==
          "f:7: unknown key 'belwo'; did you mean 'below'?");
    CHECK(
        has_text(refusal_of([] { parse_rules(rule_with("below = \"2\"\nset = { \"A;b\" = \"1\" }"), "f", {"site"}); }),
                 "not the name of a variable"));
}

TEST_CASE("every check has a well-formed id and is caused only by checks that exist") {
    const Rulebook catalogue;
    for (const Check& check : catalogue.checks()) {
        CHECK(is_check_id(check.id));
        CHECK(contains(families(), family_of(check.id)));
        CHECK(refusal_of([&] { catalogue.require_names(check.caused_by, check.id); }) == "it was accepted");
    }
    CHECK(registered_checks().size() +
              count_of(catalogue.rules(), [](const Rule& r) { return r.reported_by.empty(); }) ==
          catalogue.checks().size());
}

TEST_CASE("the leaders of like nodes make one run") {
    const std::vector<int> leaders = {0, 8, 16, 24, 28, 29, 30};
    CHECK(as_runs(leaders).size() == 2);
    CHECK(ranks_in(as_runs(leaders), 31) == leaders);
    CHECK(has_text(refusal_of([&] { ranks_in(as_runs(leaders), 30); }), "outside the job"));
}

TEST_CASE("each known issue has an id of its own") {
    const Rulebook catalogue;
    Strings ids = catalogue.ids();
    for (const Rule& rule : catalogue.rules()) {
        if (rule.reported_by.empty()) continue;
        CHECK(catalogue.find(rule.reported_by) != nullptr);
        ids.push_back(rule.id);
    }
    CHECK(std::set(ids.begin(), ids.end()).size() == ids.size());
}

} // namespace preflight
