#include "live/trial_plan.h"
#include "plan/speed.h"
#include "report/formats.h"
#include "unit/checks/scene.h"

namespace preflight {
namespace {

Scene job_on(int nodes) {
    Scene scene;
    scene.facts.job = {.nnodes = nodes, .nproc_per_node = 8};
    scene.profile = criteria_for("auto").profile;
    return scene;
}

Report report_for(const Scene& scene) {
    Criteria criteria = criteria_for("auto");
    criteria.profile = scene.profile;
    return judge(scene.facts, criteria);
}

void take_port_down(Scene& scene, std::size_t index) {
    scene.facts.devices->adapters.at(index).ports.front() = {
        .number = 1, .state = PortState::down, .link_layer = LinkLayer::infiniband, .rate = 10};
    scene.facts.verbs->devices.at(index).ports.front().active = false;
}

void require_price(const Scene& scene, const std::string& id, double now, double cured) {
    const auto about = [&](double busbw) { return doctest::Approx(busbw).epsilon(0.04); };
    const Report report = report_for(scene);
    INFO(id, ": ", alarms(report));
    REQUIRE(alarms(report) == id);
    REQUIRE(report.findings.front().price);
    CHECK(*report.plan.busbw == about(now));
    CHECK(report.findings.front().price->now() == about(now));
    CHECK(report.findings.front().price->cured() == about(cured));
}

/// With an all-reduce that ran at this speed, as --live would have planned it.
Scene tried_at(Scene scene, double busbw) {
    const AllReduceRequest request = plan_all_reduce_trial(scene.facts, make_plan(scene.facts), scene.profile);
    const auto gpus = static_cast<int>(request.gpus.size());
    scene.trials().all_reduce = AllReduceTrial{.gpus = gpus,
                                               .bytes = request.bytes,
                                               .nanoseconds = nanoseconds_at(busbw, request.bytes, gpus),
                                               .modelled = request.modelled};
    return scene;
}

/// Commas between quotes stay.
Strings csv_fields(const std::string& line) {
    Strings fields(1);
    bool quoted = false;
    for (const char c : line) {
        if (c == '"')
            quoted = !quoted;
        else if (c == ',' && !quoted)
            fields.emplace_back();
        else
            fields.back() += c;
    }
    return fields;
}

using PublishedRun = std::map<std::string, std::string>;

std::vector<PublishedRun> published_runs() {
    const Strings lines = words(source_file("tests/rig/cases/speed/published.csv"), "\r\n");
    const Strings columns = csv_fields(lines.front());
    std::vector<PublishedRun> runs;
    for (std::size_t line = 1; line < lines.size(); ++line) {
        const Strings fields = csv_fields(lines[line]);
        PublishedRun& run = runs.emplace_back();
        for (std::size_t i = 0; i < columns.size(); ++i) run[columns[i]] = fields.at(i);
    }
    return runs;
}

void keep_nvlinks(Scene& scene, std::size_t count) {
    for (Gpu& gpu : scene.facts.nvml->gpus) gpu.nvlinks->resize(count);
}

/// The run's machine, if it has NVSwitches. A network that its source does not give is the board's usual one.
std::optional<Scene> machine_of(const PublishedRun& run) {
    const std::string& gpu = run.at("gpu");
    const std::string& network = run.at("network");
    const int nodes = std::stoi(run.at("nodes"));
    const bool is_switched = has_text(network, "NVSwitch") || has_text(network, "NVL72") || has_text(network, "EFA") ||
                             gpu == "A100 (DGX)" || gpu == "H100 SXM";
    if (!is_switched) return std::nullopt;
    Scene scene = job_on(nodes);
    scene.facts.job.nproc_per_node = std::min(8, std::stoi(run.at("count")) / nodes);
    if (const std::optional<Version> release = Version::parse(run.at("nccl"))) scene.release(*release);
    if (gpu.starts_with('B') || gpu.starts_with("GB")) scene.make_gpus(gpu, {10});
    if (gpu.starts_with("GB")) scene.join_nvlink_rack();
    if (gpu == "H800") keep_nvlinks(scene, 8);
    if (gpu.starts_with("V100")) {
        scene.make_gpus(gpu, {7});
        keep_nvlinks(scene, 6);
    }
    if (gpu.starts_with("A100")) {
        scene.make_gpus(gpu, {8});
        keep_nvlinks(scene, 12);
        const bool is_p4 = has_text(gpu, "p4de");
        for (Adapter& adapter : scene.facts.devices->adapters) adapter.ports.front().rate = is_p4 ? 100 : 200;
        if (is_p4) scene.set("NCCL_IB_HCA", "=mlx5_0,mlx5_2,mlx5_4,mlx5_6");
    }
    return scene;
}

} // namespace

// The figures are those of NCCL 2.28.9's own estimate.
TEST_CASE("speed: a slow finding has the price of its cure, or of its repair") {
    Scene one_rail = job_on(2);
    one_rail.set("NCCL_IB_HCA", "=mlx5_0");
    require_price(one_rail, "rdma.filter-drops-rail", 66, 461);

    Scene dead_rail = job_on(2);
    take_port_down(dead_rail, 3);
    require_price(dead_rail, "rdma.port-down", 403, 461);

    Scene lost_rail = job_on(2);
    lost_rail.facts.devices->adapters.pop_back();
    lost_rail.facts.verbs->devices.pop_back();
    require_price(lost_rail, "rdma.adapter-missing", 403, 461);

    Scene slow_rail = job_on(2);
    slow_rail.port().rate = 100;
    require_price(slow_rail, "rdma.slow-port", 403, 461);

    Scene staged = job_on(2);
    staged.facts.devices->peer_memory.clear();
    for (VerbsDevice& device : staged.facts.verbs->devices) device.dma_buf = false;
    require_price(staged, "rdma.no-gpudirect", 285, 461);

    Scene flags = job_on(1);
    flags.set("NCCL_PROTO", "LL");
    require_price(flags, "env.forced-protocol", 141, 476);

    Scene links = job_on(1);
    for (std::size_t link = 0; link < 9; ++link) links.gpu().nvlinks->at(link).up = false;
    require_price(links, "topology.nvlink-down", 245, 476);
}

TEST_CASE("speed: rails on the other CPU share the link to it") {
    SpeedInputs node{.gpu = {9}, .nodes = 2, .gpus = 1, .nvlink = 370.8, .rails = {2, {PathType::sys, 16}}};
    const auto busbw = [&] { return modelled_busbw(node, behaviour_of({2, 32, 7}), large_message); };
    CHECK(busbw() == doctest::Approx(15).epsilon(0.01));
    node.rails = {2, {PathType::phb, 16}};
    CHECK(busbw() == doctest::Approx(30).epsilon(0.01));
}

TEST_CASE("speed: the dearer finding comes first") {
    Scene scene = job_on(2);
    scene.set("NCCL_IB_HCA", "=mlx5_0,mlx5_1");
    scene.set("NCCL_DEBUG", "INFO");
    scene.write_conf("NCCL_DEBUG_SUBSYS", "ALL");
    CHECK(alarms(report_for(scene)) == "rdma.filter-drops-rail env.debugging-left-on");

    Scene both = job_on(4);
    both.set("NCCL_IB_HCA", "^=mlx5_7");
    both.facts.devices->peer_memory.clear();
    for (VerbsDevice& device : both.facts.verbs->devices) device.dma_buf = false;
    CHECK(report_for(both).findings.front().id == "rdma.no-gpudirect");
}

TEST_CASE("speed: a note that costs half of it is a warning, with advice, unless the profile says otherwise") {
    Scene scene = job_on(4);
    scene.set("NCCL_ALGO", "allreduce:Tree");
    CHECK(alarms(report_for(scene)).empty());
    CHECK(report_for(scene).findings.front().price);

    scene.make_gpus("NVIDIA B200", {10});
    const Report report = report_for(scene);
    CHECK(alarms(report) == "env.forced-algorithm");
    CHECK(combined(report.advice.recommended).unset == Strings{"NCCL_ALGO"});

    scene.profile.severities["env.forced-algorithm"] = Severity::info;
    CHECK(alarms(report_for(scene)).empty());
}

TEST_CASE("speed: advice that costs speed says how much") {
    Scene scene = job_on(1);
    scene.facts.job.communicators = 192;
    const Report report = report_for(scene);
    REQUIRE(report.advice.recommended.size() == 1);
    CHECK(has_text(cost_of(report.advice.recommended.front().cure), "about 360 GB/s in place of 490 (modelled)"));
}

TEST_CASE("speed: where the model is blind there is no figure") {
    Scene few = job_on(1);
    few.set("NCCL_MAX_NCHANNELS", "2");
    CHECK(alarms(report_for(few)) == "env.few-channels");
    CHECK(!report_for(few).findings.front().price);
    CHECK(!report_for(few).plan.busbw);

    Scene pcie = job_on(1);
    pcie.remove_nvlinks();
    CHECK(!report_for(pcie).plan.busbw);

    Scene hot = job_on(1);
    hot.gpu().slowdowns = Strings{"hardware"};
    const Report report = report_for(hot);
    CHECK(!report.findings.front().price);
    CHECK(
        any(report.plan.lines, [](const auto& line) { return line.second.ends_with("the cost of gpu.slowed-down"); }));
}

TEST_CASE("speed: a trial is judged by the model, or by a floor that the profile sets") {
    Scene scene = job_on(1);
    CHECK(alarms(report_for(tried_at(scene, 440))).empty());
    CHECK(alarms(report_for(tried_at(scene, 360))) == "live.nccl-bandwidth");
    scene.profile.busbw_floor = 450;
    CHECK(alarms(report_for(tried_at(scene, 440))) == "live.nccl-bandwidth");
    scene.profile.busbw_floor = 300;
    CHECK(alarms(report_for(tried_at(scene, 360))).empty());

    Scene without_nvls = job_on(1);
    without_nvls.set("NCCL_NVLS_ENABLE", "0");
    CHECK(alarms(report_for(tried_at(without_nvls, 360))).empty());
    CHECK(alarms(report_for(tried_at(without_nvls, 200))) == "live.nccl-bandwidth");
}

TEST_CASE("speed: a trial's message is sized by time and by free memory") {
    Scene scene = job_on(2);
    const auto mebibytes = [&] {
        return plan_team_part(scene.facts, make_plan(scene.facts), scene.profile).offer.bytes >> 20;
    };
    CHECK(mebibytes() == 2048);
    scene.set("NCCL_IB_HCA", "=mlx5_0");
    CHECK(mebibytes() == 1024);
    scene.gpu().memory = GpuMemory{.total = std::uint64_t{3} << 30};
    CHECK(mebibytes() == 512);
    scene.profile.all_reduce_mib = 7;
    CHECK(mebibytes() == 7);
}

TEST_CASE("speed: no published sound run would draw a warning") {
    int judged = 0;
    for (const PublishedRun& run : published_runs()) {
        const std::optional<Scene> scene = run.at("state") == "sound" ? machine_of(run) : std::nullopt;
        if (!scene) continue;
        INFO(run.at("gpu"), " x ", run.at("count"));
        const auto mebibytes = static_cast<std::uint64_t>(parse_integer(run.at("message_mib")).value_or(8192));
        const Plan plan = make_plan(scene->facts);
        const auto check = [&](const std::string& measured, std::uint64_t bytes) {
            const Fact<double> expected = busbw_for_trial(plan, bytes);
            if (measured.empty() || !expected.known()) return;
            ++judged;
            CHECK(std::stod(measured) >= least_sound_share(std::stoi(run.at("nodes")), bytes) * *expected);
        };
        check(run.at("busbw_gb_s"), mebibytes << 20);
        check(run.at("busbw_at_1gib"), 1 << 30);
    }
    CHECK(judged == 22);
    // Two H100 nodes on a faulty fabric measured 231 GB/s: https://github.com/NVIDIA/nccl/issues/2409
    CHECK(231 < least_sound_share(2, large_message) * *busbw_for_trial(make_plan(job_on(2).facts), large_message));
}

} // namespace preflight
