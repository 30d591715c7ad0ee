// Advice never makes things worse, on this node or across nodes.
#include "compare/comparison.h"
#include "report/formats.h"
#include "unit/random_job.h"
#include "unit/stand_in_files.h"

namespace preflight {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr unsigned pairs_of_nodes = 30;
#else
constexpr unsigned pairs_of_nodes = 1000;
#endif

Criteria applying() {
    Criteria criteria = criteria_for();
    criteria.hands_on_advice = true;
    return criteria;
}

/// What `--apply` does on one node that sees no other.
struct AppliedNode {
    explicit AppliedNode(const Facts& found, const Criteria& criteria = applying())
        : facts_before(found), before(judge(found, criteria)), after(judge_with_advice(found, criteria, before)),
          facts_after(with_cure(found, combined(after.applied))) {}

    std::string changes() const { return join(shell_commands(combined(after.applied))); }

    Facts facts_before;
    Report before;
    Report after;
    Facts facts_after;
};

/// Consequences too, so that curing a cause is not blamed for what it used to hide. A note that its price
/// has raised counts as a note.
Strings findings_of(const Facts& facts) {
    Strings keys;
    for (const Finding& finding : survey(facts, make_plan(facts), criteria_for()).findings)
        for (const Subject& subject : finding.subjects)
            for (int level = 0; level <= static_cast<int>(finding.price ? Severity::info : finding.severity); ++level)
                keys.push_back(sformat("{} on {} at {}", finding.id, subject.name, level));
    return keys;
}

Strings disagreements(const Facts& a, const Facts& b, bool in_variables_only) {
    Comparison comparison;
    for (const Facts* node : {&a, &b}) comparison.add(make_digest(unjudged(*node), true, false), "");
    Strings keys;
    for (const Finding& finding : comparison.findings(criteria_for()).findings)
        if (!in_variables_only || finding.id == "cluster.different-variables")
            keys.push_back(finding.subjects.front().name);
    return keys;
}

std::string gained(const Strings& before, const Strings& after) {
    return join(filtered(after, [&](const std::string& key) { return !contains(before, key); }));
}

Facts with_too_many_communicators(const std::string& command = "") {
    Facts facts = healthy({2, 29, 7});
    facts.job = launch_line_of(command).job;
    if (command.empty()) facts.job.nnodes = 2;
    facts.job.communicators = 192;
    return facts;
}

} // namespace

TEST_CASE("on random pairs of nodes, --apply brings no new finding and no new disagreement") {
    unsigned changed = 0;
    for (unsigned seed = 0; seed < pairs_of_nodes; ++seed) {
        CAPTURE(seed);
        RandomJob job(seed);
        const AppliedNode a(job.node());
        const AppliedNode b(job.node());
        CAPTURE(a.changes() + " | " + b.changes());
        for (const AppliedNode* node : {&a, &b}) {
            CHECK(gained(findings_of(node->facts_before), findings_of(node->facts_after)) == "");
            CHECK((node->after.go() || !node->before.go()));
        }
        if (a.facts_before.job.nnodes == 1 || !a.after.go() || !b.after.go()) continue;
        changed += a.after.applied.empty() ? 0 : 1;
        // A node that could not start had no network or release to compare: what shows once it can is no new thing.
        const bool could_not_start = !a.before.go() || !b.before.go();
        CHECK(gained(disagreements(a.facts_before, b.facts_before, could_not_start),
                     disagreements(a.facts_after, b.facts_after, could_not_start)) == "");
    }
    CHECK(changed > pairs_of_nodes / 10);
}

TEST_CASE("a node without the fault makes the job-wide change too") {
    Facts facts = with_too_many_communicators();
    facts.cuda->devices.at(1).multicast = false;
    const AppliedNode node(facts);
    CHECK(alarms(node.before) == "");
    CHECK(node.changes() == "export NCCL_NVLS_ENABLE=0");
}

TEST_CASE("a launcher of other nodes gets only the changes that it passes on") {
    const auto changes_before = [](const char* command) {
        return AppliedNode(with_too_many_communicators(command)).changes();
    };
    for (const char* command : {"srun -N2 python t.py", "srun -N2 --export=ALL,A=1 python t.py", "mpirun -np 8 ./a.out",
                                "mpirun -H a:8,b:8 -x NCCL_NVLS_ENABLE ./a.out", "deepspeed --hostfile h t.py"})
        CHECK_MESSAGE(changes_before(command) == "export NCCL_NVLS_ENABLE=0", std::string(command));
    for (const char* command :
         {"srun -N2 --export=NONE python t.py", "mpirun -H a:8,b:8 ./a.out", "mpirun --hostfile h ./a.out",
          "env -i python t.py", "env -u NCCL_NVLS_ENABLE python t.py"})
        CHECK_MESSAGE(changes_before(command) == "", std::string(command));
}

TEST_CASE("this node's own interface is not handed to the other nodes") {
    Scene scene;
    scene.write_conf("NCCL_SOCKET_IFNAME", "bond0");
    CHECK(AppliedNode(scene.facts).changes() == "export NCCL_SOCKET_IFNAME=eth");
    scene.facts.job.launch = {{Launcher::srun}};
    CHECK(AppliedNode(scene.facts).changes() == "");
}

TEST_CASE("a kept variable is left alone, and each change says why") {
    const AppliedNode node(with_too_many_communicators());
    CHECK(has_text(render_text(node.after, {}), "applied: export NCCL_NVLS_ENABLE=0  # for nvls.slots-exhausted; large "
                                                "all-reduces get slower"));
    CHECK(has_text(render_text(node.after, {}), "(modelled)\n  because: 192 communicators"));
    Criteria criteria = applying();
    criteria.keep = {"NCCL_NVLS_ENABLE"};
    const AppliedNode kept(with_too_many_communicators(), criteria);
    CHECK(kept.before.advice.recommended.empty());
    CHECK_FALSE(kept.after.go());
}

TEST_CASE("a finding on one variable does not excuse a new one on another") {
    Scene scene;
    scene.write_conf("NCCL_IB_TIMEOUT", "22s");
    scene.set("NCCL_BUFSIZE", "4M");
    CHECK_FALSE(combined(judge(scene.facts, criteria_for()).advice.recommended).set.contains("NCCL_BUFFSIZE"));
}

} // namespace preflight
