#include "engine/check.h"
#include "job/reading.h"

namespace preflight::binding_sizes_do_not_fit {

/// What the sizes need and the ranks are not, as in "The sizes tp=3 need a multiple of 3 ranks".
std::optional<std::string> unmet_need(const Parallelism& given, std::int64_t ranks) {
    const auto need = [&](std::string_view names, const char* how, std::int64_t product) {
        Strings sizes;
        for (const auto& [name, size] : given.sizes)
            if (size > 1 && contains(words(names), name)) sizes.push_back(sformat("{}={}", name, size));
        if (sizes.empty()) return std::string("The sizes need 1 rank");
        return sformat("The sizes {} need {}{} ranks", prose_list(sizes), how, product);
    };
    const std::int64_t dense = std::max(given.product, 1);
    if (given.is_whole ? ranks != dense : ranks % dense != 0)
        return need("tp cp dp pp", given.is_whole ? "" : "a multiple of ", dense);
    const std::int64_t experts = expert_ranks_of(given.sizes);
    if (ranks % experts != 0) return need("etp ep pp", "a multiple of ", experts);
    return std::nullopt;
}

/// A role's world is written on the line, so this holds wherever that is sent.
std::vector<Finding> judge_roles(const Reading& reading) {
    std::vector<Finding> findings;
    for (const Role& role : *reading.roles) {
        const std::optional<std::string> need = unmet_need(role.parallelism, role.ranks);
        if (!need) continue;
        const bool is_sure = role.is_sure && !reading.doubts.shape;
        findings.push_back({.severity = is_sure ? Severity::fail : Severity::warn,
                            .subjects = {{Subject::Kind::input, role.place}},
                            .affects = {Subject::of(Aspect::job_shape)},
                            .message = sformat("{} and there are {} for {}, so the trainer will refuse to start{}.",
                                               *need, role.ranks, role.name, is_sure ? "" : " if it uses them"),
                            .evidence = {role.parallelism.source},
                            .fix = "change the sizes, or that role's nodes and GPUs"});
    }
    return findings;
}

Outcome run(const Input& in) {
    const Reading& reading = *in.facts.job.reading;
    if (reading.roles.known() && !reading.roles->empty()) return judge_roles(reading);
    const Shape& shape = in.plan.shape;
    if (!reading.parallelism || stage_that(in.facts.job, &LauncherTraits::fits_sizes) != nullptr)
        return not_applicable("no sizes have to fit another launcher's ranks");
    if (!shape.world_size && (!shape.nodes || !shape.local_ranks || shape.nodes->is_range))
        return not_applicable("nothing says how many ranks there are");
    const std::int64_t ranks = in.plan.total_ranks();
    const std::optional<std::string> need = ranks > 0 ? unmet_need(*reading.parallelism, ranks) : std::nullopt;
    if (!need) return passed();
    // A line that was not run may hide some of the GPUs.
    const bool is_sure = !shape.rank_for_each_gpu || !reading.doubts.variables;
    return Finding{.severity = is_sure ? Severity::fail : Severity::warn,
                   .subjects = {Subject::of(Aspect::job_shape)},
                   .message = sformat("{} and the job has {}, so the framework will refuse to start{}.", *need, ranks,
                                      is_sure ? "" : " if it sees all these GPUs"),
                   .evidence = {reading.parallelism->source,
                                (shape.world_size ? shape.world_size : shape.local_ranks)->origin.text},
                   .fix = "change the sizes, or the number of nodes"};
}

const Registration registration({
    .id = "binding.sizes-do-not-fit",
    .summary = "The framework's parallel sizes do not fit the job's ranks",
    .explanation = "Megatron and torchtitan refuse to start unless the product of their tensor, pipeline and context "
                   "sizes divides the ranks. So must that of the expert, pipeline and expert tensor (etp) sizes, and "
                   "Megatron's etp is its tensor size unless it is given. In verl, slime, NeMo RL and OpenRLHF each "
                   "role is judged against its own GPUs.",
    .may_read = need::gpus,
    .applies = {has_command()},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::binding_sizes_do_not_fit
