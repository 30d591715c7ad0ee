// Waived findings in the formats for operators.
#include "report/fleet_formats.h"
#include "unit/checks/scene.h"

namespace preflight {
namespace {

Report with_dead_port_waived(Scene& scene) {
    scene.port().state = PortState::down;
    scene.verbs_port().active = false;
    Report report = judge(scene.facts, criteria_for());
    REQUIRE(alarms(report) == "rdma.port-down");
    report.waived = {{*first(report.findings, &Finding::is_alarm), "a <cable> is on order", "2031-03-31"}};
    std::erase_if(report.findings, std::mem_fn(&Finding::is_alarm));
    return report;
}

void check_shows_waiver(const std::string& page, const std::string& metrics) {
    CHECK(has_text(page, "<b>WAIVED</b> rdma.port-down"));
    CHECK(has_text(page, "Until 2031-03-31:</span> a &lt;cable&gt; is on order"));
    const std::string labels = R"({host="node07",context="job",id="rdma.port-down",severity="warn",owner="node")";
    CHECK(has_text(metrics, "ncclpreflight_waived_findings" + labels + R"(,until="2031-03-31"} 1)"));
    CHECK_FALSE(has_text(metrics, "ncclpreflight_findings" + labels));
}

} // namespace

TEST_CASE("a waived finding is shown as such on a node's page and in its metrics") {
    Scene scene;
    const Report report = with_dead_port_waived(scene);
    check_shows_waiver(render_html(report, {}), render_prometheus(report));
}

TEST_CASE("a waived finding makes no node of a fleet odd, and nor does the difference that it causes") {
    Scene scene;
    FleetGatherer gatherer;
    const Report sound = judge(scene.facts, criteria_for());
    for (const char* host : {"node01", "node02"}) {
        NodeRecord record = make_record(sound, {});
        record.totals.host = host;
        gatherer.add(record);
    }
    const Report waived = with_dead_port_waived(scene);
    gatherer.add(make_record(waived, {}));
    const Fleet fleet = std::move(gatherer).conclude(criteria_for(), {});

    CHECK(fleet.standing() == Standing::pass);
    REQUIRE(fleet.nodes.back().differences.size() == 1);
    CHECK(fleet.nodes.back().differences.front().waived);
    CHECK(has_text(render_fleet_text(fleet, {}), "rdma.port-down on node07, until 2031-03-31: a <cable> is on order"));
    CHECK(has_text(render_fleet_json(fleet), R"("reason":"a <cable> is on order","until":"2031-03-31")"));
    check_shows_waiver(render_fleet_html(fleet, {}), render_fleet_prometheus(fleet));
}

} // namespace preflight
