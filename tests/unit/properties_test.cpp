// Seeded properties over random faults and variables.
#include <random>

#include "report/formats.h"
#include "support.h"

namespace preflight {
namespace {

constexpr unsigned property_seeds = 60;

Facts random_job(unsigned seed) {
    std::mt19937 random(seed);
    const auto one_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
    const auto sometimes = [&] { return random() % 5 == 0; };
    Facts facts = healthy(one_of(
        std::vector<Version>{{2, 18, 1}, {2, 22, 3}, {2, 26, 2}, {2, 28, 9}, {2, 29, 7}, {2, 31, 2}, {2, 32, 7}}));
    facts.job.nnodes = one_of(std::vector<std::optional<int>>{1, 2, 64, std::nullopt});
    facts.job.communicators = one_of(std::vector<std::optional<int>>{8, 100, 192, std::nullopt});
    const std::map<std::string, Strings> variables = {{"NCCL_SOCKET_IFNAME", {"^docker", "bond0", "lo", "eth0", ""}},
                                                      {"NCCL_IB_HCA", {"mlx5_0", "none", "^mlx5_1", "=mlx5_2"}},
                                                      {"NCCL_IB_DISABLE", {"1", "true", "0"}},
                                                      {"NCCL_P2P_DISABLE", {"1", "yes"}},
                                                      {"NCCL_ALGO", {"Tree", "Rign", "Ring"}},
                                                      {"NCCL_NVLS_ENABLE", {"0", "1", "on"}},
                                                      {"NCCL_NET", {"IB", "Socket", "gIB"}},
                                                      {"NCCL_DEBGU", {"INFO"}},
                                                      {"NCCL_IB_DISBALE", {"1"}},
                                                      {"NCCL_BUFFSIZE", {"4M"}}};
    for (const auto& [name, values] : variables) {
        if (sometimes()) facts.environment[name] = one_of(values);
        if (random() % 12 == 0) facts.config_files->conf["/etc/nccl.conf"].lines.push_back({1, name, one_of(values)});
    }
    if (sometimes()) facts.system->limits = {{{"memlock", {65536, unlimited}}, {"nofile", {256, 1 << 20}}}};
    if (sometimes()) facts.system->shared_memory = SharedMemory{64 << 20, 64 << 20};
    if (sometimes()) facts.devices->adapters[random() % 8].ports[0].rate = 100;
    if (sometimes()) facts.verbs = Unknown{"it hung"};
    return facts;
}

} // namespace

TEST_CASE("advice never makes a verdict worse, and applying it twice changes nothing") {
    unsigned advised = 0;
    for (unsigned seed = 0; seed < property_seeds; ++seed) {
        CAPTURE(seed);
        const Facts facts = random_job(seed);
        const Report before = judge(facts, standard_for());
        const Report after = judge(with_cure(facts, before.advice.whole()), standard_for());
        CHECK(after.count(Severity::fail) <= before.count(Severity::fail));
        CHECK((before.advice.empty() || alarms(after) != alarms(before) ||
               after.findings.size() < before.findings.size()));
        CHECK(join(shell_commands(after.advice.whole())) == "");
        advised += before.advice.empty() ? 0 : 1;
    }
    CHECK(advised > property_seeds / 2);
}

TEST_CASE("a snapshot's round trip changes no finding") {
    for (unsigned seed = 0; seed < property_seeds; seed += 6) {
        const Facts facts = random_job(seed);
        CHECK(render_json(judge(read_snapshot(write_snapshot(facts), "copy"), standard_for())) ==
              render_json(judge(facts, standard_for())));
    }
}

TEST_CASE("hostile values stay text in every format") {
    for (const std::string hostile : {"x\nexport EVIL=1", "x\r\x1b[2J\a", "\"} 1\nEVIL{a=\"",
                                      "\xff\xc2\x9b"
                                      "2J"}) {
        Facts facts = healthy();
        facts.host = facts.label = hostile;
        facts.environment = {{"NCCL_SOCKET_IFNAME", hostile}, {"NCCL_DEBGU", hostile}, {"NCCL_" + hostile, "1"}};
        const Report report = judge(facts, standard_for());
        for (const std::string& format : format_names())
            for (const std::string& line : split(render(report, format, {.width = 10'000, .verbose = true}), "\n")) {
                CAPTURE(format);
                CHECK(line == printable(line));
                CHECK_FALSE(starts_with_any(line, {"export EVIL", "EVIL"}));
            }
    }
}

} // namespace preflight
