#include "compare/digest.h"

#include "plan/overview.h"

namespace preflight {
namespace {

Strings gpus_taken(const Facts& facts, const Plan& plan) {
    if (plan.gpus->mig_instances || plan.lets_ranks_share_gpu()) return {};
    const std::vector<JobGpu>& visible = plan.gpus->visible;
    std::vector<JobGpu> taken = plan.gpus->used;
    if (facts.job.launch.empty()) {
        const auto own =
            static_cast<std::size_t>(visible.size() > 1 && plan.shape.local_rank ? plan.shape.local_rank->value : 0);
        taken = own < visible.size() ? std::vector{visible[own]} : std::vector<JobGpu>();
    }
    return mapped(taken, [](const JobGpu& gpu) {
        if (gpu.uuid.empty()) throw Unknown{gpu.label() + " did not give its UUID"};
        return gpu.uuid;
    });
}

void add_statuses(Digest& digest, const Judgement& judgement) {
    for (const CheckResult& check : judgement.checks) {
        if (check.status == Status::found) digest.found.push_back(check.id);
        if (check.status == Status::passed && digest.leads_node) digest.passed.push_back(check.id);
        if (check.status == Status::unknown) digest.unknown[check.id] = check.reason;
    }
}

} // namespace

Digest make_digest(const Judgement& judgement, bool leads_node, bool is_rank) {
    const Facts& facts = judgement.node->facts;
    const Plan& plan = judgement.node->plan;
    Digest digest{.host = facts.host,
                  .boot = facts.system.known() ? facts.system->platform.boot : "",
                  .traits = job_traits_of(facts, plan),
                  .findings =
                      filtered(judgement.findings, [&](const Finding& f) { return leads_node || f.is_alarm(); }),
                  .waived = judgement.waived,
                  .blind_spots = judgement.blind_spots,
                  .recommended = judgement.advice.recommended,
                  .automatic = judgement.exports(),
                  .leads_node = leads_node};
    add_statuses(digest, judgement);
    if (!leads_node) std::erase_if(digest.traits, [](const auto& trait) { return !is_each_ranks_own(trait.first); });
    digest.variables = attempt([&] {
        require_answers(need::variables, facts, plan);
        return job_wide_variables(plan);
    });
    if (const Setting* id = plan.settings.find("NCCL_HOSTID")) digest.nccl_host_id = id->text();
    if (is_rank) digest.gpus = attempt([&] { return gpus_taken(facts, plan); });
    if (facts.job.launch.empty())
        digest.rank = static_cast<int>(
            std::clamp<std::int64_t>(parse_integer(plan.settings.text("RANK")).value_or(-1), -1, INT32_MAX));
    // With c10d the nodes draw their numbers. So a launcher's default is a claim only where we see that they do not.
    if (const std::optional<Count>& number = plan.shape.node_rank) {
        const bool is_default = number->origin.kind == Origin::Kind::launcher_default;
        if (plan.rendezvous ? !plan.rendezvous->uses_own_name : !is_default) digest.node_rank = number->value;
    }
    return digest;
}

} // namespace preflight
