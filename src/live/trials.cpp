#include "live/trials.h"

#include "base/lists.h"
#include "live/all_reduce.h"
#include "live/ladder.h"
#include "live/peer_copy.h"
#include "live/recovery.h"
#include "live/shared_value.h"
#include "live/slow_start.h"
#include "live/trial_child.h"

namespace preflight {
namespace {

/// Each trial throws Unknown, with the reason, if it is not made.
class Runner {
public:
    Runner(const Facts& all_facts, const Criteria& criteria, const TrialOptions& options)
        : facts_(facts_for_trials(all_facts, criteria.context)), plan_(make_plan(facts_)), criteria_(&criteria),
          options_(&options), slow_start_(slow_start_of(facts_, plan_)) {
        if (!facts_.probe_failures.empty()) obstacle_ = unfinished;
    }

    MulticastTrial multicast() {
        require(TrialKind::multicast);
        const MulticastRequest request = plan_multicast_trial(facts_, plan_);
        const auto trial =
            run("a multicast bind", facts_.job, &Trials::multicast, [&] { return try_multicast(request); });
        if (killed_) obstacle_ = unfinished; // the switches may be stuck too, and NVML would not show it
        return *trial;
    }

    CopyTrial copies() {
        require(TrialKind::peer_copy);
        const CopyRequest request = plan_copy_trial(plan_);
        const SharedValue<CopyUnderWay> under_way;
        CopyTrial trial = *run("copies between the GPUs", facts_.job, &Trials::copies,
                               [&] { return try_copies(request, *under_way); });
        if (trial.failure.empty()) return trial;
        if (under_way->is_set)
            return {.copies = {{.from = under_way->from, .to = under_way->to, .failure = trial.failure}}};
        if (killed_) obstacle_ = unfinished; // it was not P2P that hung, so no variable would help
        return trial;
    }

    AllReduceTrial all_reduce(const Trials& so_far) {
        if (killed_ && has_bad_copy(so_far, plan_)) throw Unknown{"a copy between the GPUs hung, and so would this"};
        require(TrialKind::all_reduce);
        return all_reduce_of("an all-reduce", facts_);
    }

    Ladder ladder(const Trials& so_far) {
        const bool has_failed = so_far.all_reduce.known() && !so_far.all_reduce->worked();
        if (!has_failed && !has_bad_copy(so_far, plan_)) throw Unknown{"no cure was needed"};
        Ladder ladder;
        try {
            plan_all_reduce_trial(facts_, plan_, criteria_->profile); // it says why, if no all-reduce can be made
            for (CureTrial& cure : cures_to_try(facts_, plan_, so_far, *criteria_)) {
                require(TrialKind::all_reduce);
                if (has_passed(options_->last_cure_starts))
                    throw Unknown{"the other nodes would not wait; try --live without --cluster"};
                cure.all_reduce = all_reduce_of("an all-reduce with " + cure.text(), facts_with(facts_, cure));
                ladder.cures.push_back(cure);
                if (cure.all_reduce.worked()) break;
            }
        } catch (const Unknown& unknown) {
            ladder.stopped = unknown.reason;
        }
        return ladder;
    }

    RdmaTrial rdma() {
        require(TrialKind::rdma_write);
        const std::vector<PortRequest> requests = plan_rdma_trial(plan_);
        return *run("RDMA writes", facts_.job, &Trials::rdma, [&] { return try_rdma(requests); });
    }

private:
    static constexpr const char* unfinished = "an earlier call did not finish";

    /// After a hang, nothing more is tried until the GPUs are seen to be free.
    void require(TrialKind kind) {
        constexpr Seconds longest_wait{15};
        if (!criteria_->wants(kind)) throw Unknown{"it was not selected"};
        if (killed_ && obstacle_.empty())
            obstacle_ =
                wait_for_gpus(free_gpus(plan_), *killed_, deadline_in(std::min(options_->timeout, longest_wait)));
        killed_.reset();
        if (!obstacle_.empty()) throw Unknown{obstacle_};
    }

    /// `make` runs in the child.
    template <class Trial, class Make>
    Fact<Trial> run(const std::string& name, const Job& job, Fact<Trial> Trials::*part, Make make) {
        options_->announce(name);
        const auto child = try_in_child(job, part, make, options_->timeout, [&] { return slow_start_.patience(); });
        if (child.hung) killed_ = child.left_behind;
        return child.trial;
    }

    AllReduceTrial all_reduce_of(const std::string& name, const Facts& facts) {
        const AllReduceRequest request = plan_all_reduce_trial(facts, make_plan(facts), criteria_->profile);
        NcclLog log;
        return *run(name, facts.job, &Trials::all_reduce, [&] { return try_all_reduce(request, log); });
    }

    Facts facts_;
    Plan plan_;
    const Criteria* criteria_;
    const TrialOptions* options_;
    SlowStart slow_start_;
    std::optional<int> killed_; ///< the last child hung: its id if it has not ended yet, else 0
    std::string obstacle_;      ///< why nothing more may be tried
};

} // namespace

Seconds longest_trials(Seconds timeout) {
    constexpr int trial_count = 4 + most_cures;
    return trial_count * (SlowStart{.cold_gpus = 1, .lacks_kernels = true}.patience() + 1) * timeout;
}

Trials run_trials(const Facts& facts, const Criteria& criteria, const TrialOptions& options) {
    Runner runner(facts, criteria, options);
    Trials trials;
    trials.multicast = attempt([&] { return runner.multicast(); });
    trials.copies = attempt([&] { return runner.copies(); });
    trials.all_reduce = attempt([&] { return runner.all_reduce(trials); });
    trials.ladder = attempt([&] { return runner.ladder(trials); });
    trials.rdma = attempt([&] { return runner.rdma(); });
    return trials;
}

} // namespace preflight
