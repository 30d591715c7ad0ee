#include "cluster/team_rounds.h"

#include "compare/pairing.h"

namespace preflight {
namespace {

class Rounds {
public:
    Rounds(const Roster& roster, const RoundsSetting& setting) : roster_(&roster), setting_(&setting) {}

    JobTrial run() {
        const Strings& hosts = roster_->hosts();
        JobTrial trial{.expected = roster_->expected(), .floor = roster_->floor(), .left_out = roster_->left_out()};
        setting_->announce("an all-reduce over " + counted(hosts.size(), "node"));
        const std::vector<TeamTrial> whole = play({hosts}, share_of_whole(hosts.size()));
        if (whole.empty()) throw Unknown{"too little of --cluster-timeout was left, or a rank was lost"};
        trial.whole = whole.front();
        trial.differences = roster_->differences(answers_);

        // A trial that only ran out of time may have met a very slow node.
        const bool is_broken = trial.whole.result != TeamResult::works && setting_->seeks_broken_node &&
                               !any(answers_, [](const auto& answer) { return answer.second.declined; });
        if (hosts.size() == 2 && (is_broken || is_below_floor(trial))) try_each_alone(trial);
        if (hosts.size() > 2 && (is_broken || is_below_floor(trial) || may_be_slow(trial.whole))) try_pairs(trial);
        return trial;
    }

private:
    /// The share of the time that the whole job's all-reduce gets. The rest is for finding the node at fault.
    static double share_of_whole(std::size_t nodes) {
        if (nodes == 1) return 1;
        return nodes == 2 ? 0.65 : 0.45;
    }

    bool is_below_floor(const JobTrial& trial) const {
        return setting_->seeks_slow_node && trial.whole.result == TeamResult::works &&
               trial.whole.bandwidth().bus < trial.floor;
    }

    /// Only a job that runs near its rails' rate is sure to have no slow node.
    bool may_be_slow(const TeamTrial& whole) const {
        constexpr double share_of_line_rate = 0.7;
        const double line_rate = roster_->line_rate();
        return setting_->seeks_slow_node && whole.result == TeamResult::works &&
               (line_rate == 0 || whole.bandwidth().bus < share_of_line_rate * line_rate);
    }

    /// Side by side, within this share of the time that is left, and more for a slow start. Empty if they could not be
    /// tried.
    std::vector<TeamTrial> play(const std::vector<Strings>& teams, double share) {
        constexpr double share_for_trial = 0.85; // the rest is for ending a trial that hangs, and for the answers
        constexpr Seconds shortest_trial{0.5};
        const Seconds left = setting_->end - std::chrono::steady_clock::now();
        const Seconds time = std::min(left, left * share + Seconds(roster_->start_seconds())) * share_for_trial;
        if (time < shortest_trial) return {};
        const Order order{.kind = Order::Kind::all_reduce,
                          .teams = mapped(teams, [&](const Strings& hosts) { return roster_->team_of(hosts); }),
                          .bytes = roster_->bytes(),
                          .milliseconds = in_milliseconds(time)};
        std::optional<std::map<int, SeatAnswer>> answers = setting_->ask(order);
        if (!answers) return {};
        answers_ = std::move(*answers);
        return mapped(teams, [&](const Strings& hosts) { return roster_->outcome(hosts, answers_); });
    }

    void try_each_alone(JobTrial& trial) {
        setting_->announce("an all-reduce on each node alone");
        trial.alone = play(mapped(roster_->hosts(), [](const std::string& host) { return Strings{host}; }), 1);
        trial.out_of_time = trial.alone.empty();
        trial.rounds = trial.out_of_time ? 0 : 1;
    }

    void try_pairs(JobTrial& trial) {
        for (int round = 0; round < most_pair_rounds && !trial.out_of_time; ++round) {
            const std::vector<Strings> pairs = pairs_for_round(round, roster_->hosts(), trial.pairs);
            if (pairs.empty()) return;
            setting_->announce(sformat("{} of nodes, round {} of at most {}", counted(pairs.size(), "pair"), round + 1,
                                       most_pair_rounds));
            const std::vector<TeamTrial> results = play(pairs, 1.0 / (most_pair_rounds - round));
            append(trial.pairs, results);
            trial.out_of_time = results.empty();
            if (!trial.out_of_time) ++trial.rounds;
        }
    }

    const Roster* roster_;
    const RoundsSetting* setting_;
    std::map<int, SeatAnswer> answers_; ///< of the latest round
};

} // namespace

JobTrial try_job_communicator(const Roster& roster, const RoundsSetting& setting) {
    if (roster.hosts().empty()) throw Unknown{roster.left_out()};
    return Rounds(roster, setting).run();
}

} // namespace preflight
