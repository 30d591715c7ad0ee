// The parts of the job's real communicator that need no process.
#include "cluster/team_rounds.h"
#include "compare/pairing.h"
#include "live/nccl_log.h"
#include "live/pattern.h"
#include "unit/support.h"

namespace preflight {
namespace {

std::string host_number(int number) { return sformat("n{:04}", number); }

/// A job with one process a node. A team that holds a bad node hangs, or runs at a third of the speed.
JobTrial rounds_with(int nodes, const std::vector<int>& bad, bool hangs) {
    Roster roster;
    for (int rank = 0; rank < nodes; ++rank)
        roster.add(rank, host_number(rank), TeamOffer{.gpus = {"a", "b"}, .bytes = 1 << 20});
    const auto ask = [&](const Order& order) {
        std::map<int, SeatAnswer> answers;
        for (const Team& team : order.teams) {
            const std::vector<int> ranks = ranks_in(team.front().ranks, nodes);
            const bool is_spoilt = any(ranks, [&](int rank) { return contains(bad, rank); });
            const SeatAnswer answer{.result = is_spoilt && hangs ? TeamResult::hung : TeamResult::works,
                                    .nanoseconds = is_spoilt ? 3000U : 1000U};
            for (const int rank : ranks) REQUIRE(answers.emplace(rank, answer).second); // in one team only
        }
        return answers;
    };
    return try_job_communicator(roster, {.end = deadline_in(1000), .ask = ask, .announce = [](const std::string&) {}});
}

void require_named(int nodes, const std::vector<int>& bad) {
    CAPTURE(nodes);
    for (const bool hangs : {true, false}) {
        const JobTrial trial = rounds_with(nodes, bad, hangs);
        const PairVerdicts verdicts(trial.pairs);
        REQUIRE(join(hangs ? verdicts.broken_nodes() : verdicts.slow_nodes()) == join(mapped(bad, host_number)));
        REQUIRE(trial.rounds <= most_pair_rounds);
    }
}

std::string as_log(const Strings& messages) {
    return "h:1:1 [0] NCCL INFO " + join(messages, "\nh:1:2 [0] NCCL INFO ");
}

} // namespace

TEST_CASE("job trial: three rounds name any one node, in a job of any size") {
    for (int nodes = 3; nodes <= 12; ++nodes)
        for (int bad = 0; bad < nodes; ++bad) require_named(nodes, {bad});
    require_named(1001, {0, 17, 18, 19, 1000});
}

TEST_CASE("job trial: any two nodes of eight or nine are named, and no other") {
    for (const int nodes : {8, 9})
        for (int one = 0; one < nodes; ++one)
            for (int other = one + 1; other < nodes; ++other) require_named(nodes, {one, other});
}

TEST_CASE("job trial: a fault that all nodes have is no node's") {
    require_named(6, {});
    CHECK(PairVerdicts(rounds_with(4, {0, 1, 2, 3}, true).pairs).broken_nodes().empty());
}

TEST_CASE("job trial: a job near its rails' rate makes no pairs") {
    Roster roster;
    for (int rank = 0; rank < 4; ++rank)
        roster.add(rank, host_number(rank),
                   TeamOffer{.gpus = {"a"}, .bytes = 1 << 20, .rails = {"x", "y"}, .rail_rate = 400});
    CHECK(roster.line_rate() == 50);                             // one GPU drives one rail
    for (const std::uint64_t nanoseconds : {40'000U, 50'000U}) { // busbw 39 and 31 GB/s
        const auto ask = [&](const Order& /*order*/) {
            const SeatAnswer answer{.result = TeamResult::works, .nanoseconds = nanoseconds};
            return std::map<int, SeatAnswer>{{0, answer}, {1, answer}, {2, answer}, {3, answer}};
        };
        const RoundsSetting setting{.end = deadline_in(1000), .ask = ask, .announce = [](const std::string&) {}};
        CHECK(try_job_communicator(roster, setting).rounds == (nanoseconds == 40'000 ? 0 : 2));
    }
}

TEST_CASE("job trial: the floor follows the model, and a profile's holds as far as the rails reach") {
    const auto floor_with = [](int modelled, std::optional<int> of_profile) {
        TeamOffer offer{.gpus = {"a"}, .local_ranks = 1, .bytes = 1 << 30, .rails = {"x"}, .rail_rate = 400};
        offer.busbw = 1000 * modelled;
        offer.floor = of_profile;
        Roster roster;
        for (int rank = 0; rank < 2; ++rank) roster.add(rank, host_number(rank), offer);
        return roster.floor();
    };
    CHECK(floor_with(40, {}) == doctest::Approx(28));
    CHECK(floor_with(40, 300) == doctest::Approx(28));
    CHECK(floor_with(40, 10) == 10);
    CHECK(floor_with(0, {}) == 0);
    CHECK(floor_with(0, 300) == 12.5);
}

TEST_CASE("job trial: the sum of the pattern is exact as a float, however many ranks add to it") {
    for (const int ranks : {1, 8, 400, 100'000}) {
        const Pattern pattern(ranks, 251);
        std::vector<float> sum(251);
        for (int rank = 0; rank < ranks; ++rank)
            std::ranges::transform(sum, pattern.of_rank(rank), sum.begin(), std::plus());
        CHECK(sum == pattern.sum());
        CHECK(sum[0] != sum[1]);
    }
}

TEST_CASE("job trial: NCCL's ways to list its adapters") {
    const auto adapters = [](const std::string& list) {
        return join(choices_in(as_log({"NET/IB : Using " + list, "Using network IB"})).adapters);
    };
    const std::string end = " [RO]; OOB eth0:10.0.0.1<0>";
    CHECK(adapters("[0]mlx5_1:1/IB [1]mlx5_0:1/RoCE" + end) == "mlx5_0, mlx5_1");
    CHECK(adapters("[0]mlx5_0+mlx5_1:1/IB" + end) == "mlx5_0, mlx5_1");
    CHECK(adapters("[0]={[0] mlx5_0:1/IB, [1] mlx5_1:1/IB}" + end) == "mlx5_0, mlx5_1");
    CHECK(adapters("[0]mlx5_0:1/IB [1]mlx5_0_dma:1/IB" + end) == "mlx5_0");
    CHECK(adapters("[0]mlx5_0:1/IB [1]ml") == "");
}

TEST_CASE("job trial: a plugin's own lines are not taken for NCCL's") {
    const NcclChoices chosen =
        choices_in(as_log({"NET/IB : Using [0]mlx5_0:1/IB/SHARP [RO]; OOB ib0:10.0.0.1<0>", "Using network IBext_v8",
                           "Channel 00/0 : 0[0] -> 8[0] via NET/IBext_v8/0"}));
    CHECK(chosen.network == "plugin");
    CHECK(chosen.adapters.empty());
    CHECK(!chosen.gpudirect);
}

} // namespace preflight
