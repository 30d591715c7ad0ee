// What holds of every check, tried on its examples.
#include <re2/re2.h>

#include "compare/comparison.h"
#include "unit/checks/blanking.h"
#include "unit/checks/scene.h"

namespace preflight {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr int blank_every = 23; // the sanitizers look for other faults, and are thirty times slower
#else
constexpr int blank_every = 1;
#endif

const std::vector<Example>& all_examples() {
    static const std::vector<Example> examples = [] {
        std::vector<Example> both = known_issue_examples();
        append(both, Examples::all());
        return both;
    }();
    return examples;
}

Criteria criteria_of(const Scene& scene) {
    Criteria criteria = criteria_for();
    criteria.profile = scene.profile;
    return criteria;
}

Outcome outcome_on_node(const Check& check, const Scene& scene) {
    return evaluate(check, {.facts = scene.facts,
                            .plan = make_plan(scene.facts),
                            .profile = adapt_to_node(scene.profile, scene.facts),
                            .known_issues = criteria_for().catalogue->known_issues()});
}

Outcome outcome_of_comparison(const Check& check, const Scene& scene, bool peer_first) {
    Comparison comparison;
    comparison.facts() = scene.exchange;
    for (const bool is_peer : {peer_first, !peer_first}) {
        const Facts& facts = is_peer ? *scene.peer : scene.facts;
        comparison.add(make_digest(unjudged(facts), true, facts.environment.contains("LOCAL_RANK")),
                       is_peer ? "rank 1" : "rank 0");
    }
    Criteria criteria = criteria_of(scene);
    criteria.only = {check.id};
    const Survey result = comparison.findings(criteria);
    Outcome outcome(result.findings);
    outcome.status = first(result.checks, [&](const CheckResult& each) { return each.id == check.id; })->status;
    return outcome;
}

const Check& check_of(const Example& example) {
    const Check* check = criteria_for().catalogue->find(example.id);
    REQUIRE(check != nullptr);
    return *check;
}

Outcome outcome_in(const Scene& scene, const Check& check, bool peer_first = false) {
    return scene.peer ? outcome_of_comparison(check, scene, peer_first) : outcome_on_node(check, scene);
}

std::string summary_of(const Outcome& outcome) {
    return name_of(outcome.status) + join(mapped(outcome.findings, &Finding::message));
}

} // namespace

TEST_CASE("every check has an example") {
    const Strings tried = mapped(all_examples(), &Example::id);
    CHECK(join(filtered(criteria_for().catalogue->ids(),
                        [&](const std::string& id) { return !contains(tried, id); })) == "");
}

TEST_CASE("each check finds its fault, and names the subjects") {
    for (const Example& example : all_examples()) {
        CAPTURE(example.id);
        const Outcome outcome = outcome_in(example.scene(true), check_of(example));
        CAPTURE(outcome.reason);
        CHECK(join(mapped(outcome.findings, [](const Finding& finding) { return name_of(finding.severity); })) ==
              name_of(example.severity));
        CHECK(all(outcome.findings,
                  [](const Finding& finding) { return !finding.subjects.empty() && !finding.fix.empty(); }));
    }
}

TEST_CASE("a finding that says, with no condition, that the job will crash or hang is a failure") {
    const Strings patterns = words(source_file("tests/fixtures/certain-harm.txt"), "\n");
    const RE2 harm("(?i)" + patterns.at(1));
    const RE2 condition("(?i)" + patterns.at(2));
    for (const Example& example : all_examples())
        for (const Finding& finding : outcome_in(example.scene(true), check_of(example)).findings) {
            if (finding.severity != Severity::warn || !RE2::PartialMatch(finding.message, harm)) continue;
            CAPTURE(example.id);
            CAPTURE(finding.message);
            CHECK(RE2::PartialMatch(finding.message + join(finding.evidence), condition));
        }
}

TEST_CASE("each check is quiet on its near miss") {
    for (const Example& example : all_examples()) {
        CAPTURE(example.id);
        const Outcome outcome = outcome_in(example.scene(false), check_of(example));
        CAPTURE(summary_of(outcome) + outcome.reason);
        CHECK(outcome.status != Status::unknown);
        CHECK(all(outcome.findings, [](const Finding& finding) { return !finding.is_alarm() && finding.background; }));
        CHECK((outcome.findings.empty() || example.severity != Severity::info));
    }
}

TEST_CASE("the probes that a check declares are all that it needs") {
    for (const Example& example : all_examples())
        for (const bool fault : {true, false}) {
            CAPTURE(example.id);
            Scene scene = example.scene(fault);
            const std::string with_all = summary_of(outcome_in(scene, check_of(example)));
            Criteria criteria = criteria_of(scene);
            criteria.only = {example.id};
            criteria.live = criteria.compares_nodes = true;
            forget(scene.facts, ProbeSet::all() - probes_needed(criteria), "it was not probed");
            CHECK(summary_of(outcome_in(scene, check_of(example))) == with_all);
        }
}

TEST_CASE("whichever fact is blanked, on either node and in either order, no check that found a fault passes") {
    int blanked = 0;
    for (const Example& example : all_examples()) {
        Scene scene = example.scene(true);
        const Check& check = check_of(example);
        Strings hiding;
        const auto judge_without = [&](const std::string& path) {
            if (++blanked % blank_every != 0) return;
            for (const bool peer_first : {false, true}) {
                if (peer_first && !scene.peer) continue;
                const Status status = outcome_in(scene, check, peer_first).status;
                if (status != Status::found && status != Status::unknown) add_once(hiding, path);
            }
        };
        blank_each_fact(scene.facts, "", judge_without);
        blank_each_fact(scene.peer, "peer", judge_without);
        CAPTURE(example.id);
        CHECK(join(hiding) == "");
    }
    CHECK(blanked > 10'000);
}

TEST_CASE("a check has passed on a job only if each node could look, wherever the blind one comes") {
    const Criteria criteria = criteria_for();
    Facts sound = healthy();
    sound.host = "sound";
    const Report sound_report = judge(sound, criteria);
    each_probed_part([&](Probe probe, auto /*part*/) {
        Facts blind = healthy();
        forget(blind, {probe}, "it hung");
        const Report blind_report = judge(blind, criteria);
        for (const bool blind_first : {true, false}) {
            Comparison comparison;
            for (const bool is_blind : {blind_first, !blind_first})
                comparison.add(
                    is_blind ? make_digest(blind_report, true, false) : make_digest(sound_report, true, false), "");
            const Report job = report_on_job(blind_first ? blind_report : sound_report, comparison, criteria);
            for (const CheckResult& own : blind_report.checks)
                if (own.status == Status::unknown)
                    CHECK(contains(std::array{Status::unknown, Status::found}, status_of(job, own.id)));
        }
    });
}

} // namespace preflight
