#include "compare/comparison.h"
#include "support.h"

namespace preflight {
namespace {

Waiver waiver_of(const std::string& id, const Strings& subjects = {}, const std::string& hosts = "*") {
    Waiver waiver{.finding = id, .subjects = subjects, .reason = "known", .until = "2031-03-31", .place = "site:2"};
    waiver.hosts.add(hosts);
    return waiver;
}

Report judged_with(const Facts& facts, const std::vector<Waiver>& all, Criteria criteria = criteria_for("dgx-h200"),
                   const std::string& today = "2031-03-31") {
    const SiteWaivers waivers(all, today);
    criteria.waivers = &waivers;
    return judge(facts, criteria);
}

Report job_judged_with(const std::vector<Facts>& nodes, const std::vector<Waiver>& all) {
    const SiteWaivers waivers(all, "2031-03-31");
    Criteria criteria = criteria_for();
    criteria.waivers = &waivers;
    Comparison comparison;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        Facts facts = nodes[i];
        facts.host = sformat("n{}", i);
        facts.job.node_rank = static_cast<int>(i);
        facts.job.nnodes = static_cast<int>(nodes.size());
        comparison.add(make_digest(judge(facts, criteria), true, false), "");
    }
    return report_on_job(judge(nodes.front(), criteria), comparison, criteria);
}

std::string waived_ids(const Report& report) {
    return join(mapped(report.waived, [](const WaivedFinding& waived) { return waived.finding.id; }), " ");
}

Facts with_ports_down(const std::vector<std::size_t>& adapters) {
    Facts facts = healthy();
    for (const std::size_t i : adapters) facts.devices->adapters.at(i).ports.front().state = PortState::down;
    return facts;
}

Facts with_seven_gpus() {
    Facts facts = healthy();
    facts.devices->gpus.pop_back();
    facts.devices->driven_gpus->pop_back();
    facts.nvml->gpus.pop_back();
    facts.cuda->devices.pop_back();
    return facts;
}

Facts with_driver(const std::string& version) {
    Facts facts = healthy();
    facts.nvml->driver_version = version;
    return facts;
}

/// GPU 1 has a failed remap, and so waits for a reset. The others named only wait for a reset.
Facts with_failed_remap(const std::vector<std::size_t>& others = {}) {
    Facts facts = healthy();
    facts.nvml->gpus.at(1).row_remap->failed = true;
    facts.nvml->gpus.at(1).row_remap->pending = true;
    for (const std::size_t i : others) facts.nvml->gpus.at(i).row_remap->pending = true;
    return facts;
}

} // namespace

TEST_CASE("waivers: one holds through its last day") {
    const Facts facts = with_ports_down({3});
    const Report last_day = judged_with(facts, {waiver_of("rdma.port-down")});
    CHECK(last_day.verdict() == Verdict::pass);
    CHECK(waived_ids(last_day) == "rdma.port-down");
    const Report next_day = judged_with(facts, {waiver_of("rdma.port-down")}, criteria_for("dgx-h200"), "2031-04-01");
    CHECK_FALSE(next_day.go());
    CHECK(next_day.findings.front().message.ends_with("Its waiver ended on 2031-03-31."));
    CHECK(next_day.waived.empty());
}

TEST_CASE("waivers: a renewed one beats the one that ended") {
    Waiver old = waiver_of("rdma.port-down");
    old.until = "2030-01-01";
    CHECK(judged_with(with_ports_down({3}), {old, waiver_of("rdma.port-down"), old}).waived.at(0).until ==
          "2031-03-31");
}

TEST_CASE("waivers: each subject needs one") {
    const Facts facts = with_ports_down({3, 5});
    const Waiver third = waiver_of("rdma.port-down", {"mlx5_3"});
    const Report partly = judged_with(facts, {third});
    CHECK(alarms(partly) == "rdma.port-down");
    CHECK(partly.findings.front().evidence.front() == "the waiver for mlx5_3 (site:2) does not cover mlx5_5:1");
    CHECK(judged_with(facts, {third, waiver_of("rdma.port-down", {"mlx5_5:1"})}).go());
}

TEST_CASE("waivers: the spellings of a subject") {
    for (const char* written : {"3", "gpu 3", "GPU3", "gpu:3"}) {
        CHECK(waiver_of("", {written}).covers(Subject::gpu(3)));
        CHECK(waiver_of("", {written}).covers(Subject::nvlinks_of(3)));
        CHECK_FALSE(waiver_of("", {written}).covers(Subject::gpu(33)));
        CHECK_FALSE(waiver_of("", {written}).covers(Subject::every(Subject::Kind::gpu)));
    }
    CHECK_FALSE(waiver_of("", {"mlx5_1"}).covers(Subject::port("mlx5_10:1")));
    CHECK_FALSE(waiver_of("", {"mlx5_1:2"}).covers(Subject::port("mlx5_1:1")));
}

TEST_CASE("waivers: a cause takes its own consequences along, and no other") {
    const std::vector<Waiver> cause = {waiver_of("gpu.remap-failed", {"gpu 1"})};
    const Report alone = judged_with(with_failed_remap(), cause);
    CHECK(alarms(alone).empty());
    CHECK(alone.waived.at(0).finding.evidence.back().starts_with("waived with it: gpu.needs-reset: "));
    CHECK(alarms(judged_with(with_failed_remap({4}), cause)) == "gpu.needs-reset");
    CHECK(alarms(judged_with(with_failed_remap(), {waiver_of("gpu.needs-reset")})) == "gpu.remap-failed");
}

TEST_CASE("waivers: skipping a waived cause does not bring back its consequences") {
    Criteria criteria = criteria_for();
    criteria.skip = {"gpu.remap-failed"};
    const Report covered = judged_with(with_failed_remap(), {waiver_of("gpu.remap-failed")}, criteria);
    CHECK(alarms(covered).empty());
    CHECK(waived_ids(covered) == "gpu.remap-failed");
    CHECK(alarms(judged_with(with_failed_remap(), {waiver_of("gpu.remap-failed", {"7"})}, criteria)) ==
          "gpu.needs-reset");
}

TEST_CASE("waivers: a job that cannot live with the node's fault is told") {
    const Facts facts = with_seven_gpus();
    REQUIRE(alarms(judge(facts, criteria_for())) == "gpu.missing");
    const Report report = judged_with(facts, {waiver_of("gpu.missing")}, criteria_for());
    CHECK(alarms(report) == "binding.too-many-ranks");
    CHECK(waived_ids(report) == "gpu.missing");
}

TEST_CASE("waivers: a failure on another subject is not waived with its likely cause") {
    Facts facts = with_seven_gpus();
    facts.devices->nvswitches = 3;
    Criteria criteria = criteria_for();
    criteria.context = Context::prolog;
    REQUIRE(alarms(judge(facts, criteria)) == "gpu.missing");
    CHECK(alarms(judged_with(facts, {waiver_of("gpu.missing")}, criteria)) == "topology.nvswitch-missing");
}

TEST_CASE("waivers: a required check that could not look is not waived") {
    Facts facts = healthy();
    facts.logs = Unknown{"it needs root"};
    Criteria criteria = criteria_for();
    criteria.require = {"gpu.recent-xid"};
    CHECK(alarms(judged_with(facts, {waiver_of("gpu.recent-xid")}, criteria)) == "gpu.recent-xid");
    criteria.skip = criteria.require;
    CHECK(alarms(judged_with(facts, {waiver_of("gpu.recent-xid")}, criteria)) == "gpu.recent-xid");
}

TEST_CASE("waivers: a waived finding gives no advice, and its neighbour still does") {
    Facts facts = healthy();
    facts.environment["NCCL_P2P_DISABLE"] = "1";
    facts.environment["NCCL_SOCKET_IFNAME"] = "bond9";
    Criteria criteria = criteria_for();
    criteria.hands_on_advice = true;
    REQUIRE(contains(combined(judge(facts, criteria).advice.recommended).variables(), "NCCL_P2P_DISABLE"));
    const Advice advice = judged_with(facts, {waiver_of("env.slow-switch", {"NCCL_P2P_DISABLE"})}, criteria).advice;
    CHECK(combined(advice.recommended).variables() == Strings{"NCCL_SOCKET_IFNAME"});
    CHECK_FALSE(contains(combined(advice.automatic).variables(), "NCCL_P2P_DISABLE"));
}

TEST_CASE("waivers: a node with one of its own stays in step with the job's others") {
    Facts facts = example("too-many-communicators");
    facts.job.nnodes = 2;
    Criteria criteria = criteria_for();
    criteria.hands_on_advice = true;
    const Report report = judged_with(facts, {waiver_of("nvls.slots-exhausted", {}, facts.host)}, criteria);
    CHECK(report.advice.recommended.empty());
    CHECK(combined(report.advice.automatic).variables() == Strings{"NCCL_NVLS_ENABLE"});
}

TEST_CASE("waivers: a difference goes only if the nodes without a waiver are alike") {
    const Facts usual = healthy();
    const Facts newer = with_driver("590.44.01");
    const auto on = [](const std::string& hosts) { return waiver_of("cluster.different-driver", {}, hosts); };
    CHECK(waived_ids(job_judged_with({usual, newer}, {on("n1")})) == "cluster.different-driver");
    CHECK(alarms(job_judged_with({newer, newer, usual}, {on("n[0-1]")})).empty());
    const Report partly = job_judged_with({usual, usual, usual, newer, newer}, {on("n3")});
    CHECK(alarms(partly) == "cluster.different-driver");
    CHECK(partly.findings.front().nodes == Strings{"n4"});
}

TEST_CASE("waivers: a waived port explains a difference in rails and none in drivers") {
    Facts odd = with_ports_down({3});
    odd.verbs->devices.at(3).ports.front().active = false;
    odd.nvml->driver_version = std::string("590.44.01");
    REQUIRE(has_text(alarms(job_judged_with({healthy(), odd}, {})), "cluster.different-adapters"));
    CHECK(alarms(job_judged_with({healthy(), odd}, {waiver_of("rdma.port-down")})) == "cluster.different-driver");
}

} // namespace preflight
