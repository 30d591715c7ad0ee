#include "compare/node_totals.h"

#include "plan/overview.h"

namespace preflight {

NodeTotals totals_of(const Judgement& judgement, bool is_stored) {
    const auto& [facts, plan] = *judgement.node;
    NodeTotals totals{
        .host = judgement.host, .profile = judgement.profile, .go = judgement.go(), .sure = judgement.sure()};
    const bool sees_job = policy_of(judgement.context).judges(Scope::job);
    if (sees_job && plan.release.known() && sees_jobs_libraries(facts)) totals.nccl_version = plan.release->text();
    if (plan.network.known() && (sees_job || sees_rdma(facts)))
        totals.transport = transport_name(plan.network->transport);
    if (is_stored && facts.taken_at.known()) totals.taken_at = *facts.taken_at;
    for (const CheckResult& check : judgement.checks) ++totals.checks[check.status];
    return totals;
}

} // namespace preflight
