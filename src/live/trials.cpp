#include "live/trials.h"

#include "base/lists.h"
#include "live/all_reduce.h"
#include "live/slow_start.h"
#include "live/trial_child.h"

namespace preflight {
namespace {

class Runner {
public:
    Runner(const Facts& facts, const Criteria& criteria, const TrialOptions& options, SlowStart slow_start)
        : facts_(&facts), criteria_(&criteria), options_(&options), slow_start_(slow_start) {}

    /// `prepare` runs here, and may throw Unknown. `make` runs in the child.
    template <class Trial, class Prepare, class Make>
    void run(const char* name, TrialKind kind, Fact<Trial> Trials::*part, Prepare prepare, Make make) {
        trials.*part = attempt([&]() -> Trial {
            if (!criteria_->wants(kind)) throw Unknown{"it was not selected"};
            if (!facts_->probe_failures.empty() || stuck_) throw Unknown{"an earlier call did not finish"};
            const auto request = prepare();
            options_->announce(name);
            const auto child = try_in_child(
                facts_->job, part, [&] { return make(request); }, options_->timeout,
                [&] { return slow_start_.patience(); });
            stuck_ = child.hung;
            return *child.trial;
        });
    }

    Trials trials;

private:
    const Facts* facts_;
    const Criteria* criteria_;
    const TrialOptions* options_;
    SlowStart slow_start_;
    bool stuck_ = false; ///< a child may still hold the hardware
};

} // namespace

Seconds longest_trials(Seconds timeout) {
    constexpr int trial_count = 3;
    return trial_count * SlowStart{.cold_gpus = 1, .lacks_kernels = true}.patience() * timeout;
}

Trials run_trials(const Facts& all_facts, const Criteria& criteria, const TrialOptions& options) {
    const Facts facts = facts_for_trials(all_facts, criteria.context);
    const Plan plan = make_plan(facts);
    NcclLog log;
    Runner runner(facts, criteria, options, slow_start_of(facts, plan));
    runner.run(
        "a multicast bind", TrialKind::multicast, &Trials::multicast, [&] { return plan_multicast_trial(facts, plan); },
        try_multicast);
    runner.run(
        "an all-reduce", TrialKind::all_reduce, &Trials::all_reduce,
        [&] { return plan_all_reduce_trial(facts, plan, criteria.profile); },
        [&](const AllReduceRequest& request) { return try_all_reduce(request, log); });
    runner.run(
        "RDMA writes", TrialKind::rdma_write, &Trials::rdma, [&] { return plan_rdma_trial(plan); }, try_rdma);
    return runner.trials;
}

} // namespace preflight
