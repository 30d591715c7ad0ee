#include "engine/check.h"
#include "job/reading.h"

namespace preflight::binding_sizes_do_not_fit {

Outcome run(const Input& in) {
    const std::optional<Parallelism>& given = in.facts.job.reading->parallelism;
    const Shape& shape = in.plan.shape;
    if (!given || stage_that(in.facts.job, &LauncherTraits::fits_sizes) != nullptr)
        return not_applicable("no sizes have to fit another launcher's ranks");
    if (!shape.world_size && (!shape.nodes || !shape.local_ranks || shape.nodes->is_range))
        return not_applicable("nothing says how many ranks there are");
    const std::int64_t ranks = in.plan.total_ranks();
    const auto size = [&](const char* name) {
        return given->sizes.contains(name) ? std::max(given->sizes.at(name), 1) : 1;
    };
    std::int64_t needed = std::max(given->product, 1);
    const bool fits = given->is_whole ? ranks == needed : ranks % needed == 0;
    if (fits) needed = std::int64_t{size("ep")} * size("pp");
    if (fits && ranks % needed == 0) return passed();
    Strings sizes;
    for (const auto& [name, value] : given->sizes)
        if (value > 1) sizes.push_back(sformat("{}={}", name, value));
    return Finding{
        .severity = Severity::fail,
        .subjects = {Subject::of(Aspect::job_shape)},
        .message = sformat("The sizes {} need {}{} ranks and the job has {}, so the framework will refuse to start.",
                           prose_list(sizes), given->is_whole && !fits ? "" : "a multiple of ", needed, ranks),
        .evidence = {given->source, (shape.world_size ? shape.world_size : shape.local_ranks)->origin.text},
        .fix = "change the sizes, or the number of nodes"};
}

const Registration registration({
    .id = "binding.sizes-do-not-fit",
    .summary = "The framework's parallel sizes do not fit the job's ranks",
    .explanation = "Megatron and torchtitan refuse to start unless the product of their tensor, pipeline and context "
                   "sizes divides the ranks. Experts share the ranks of the others.",
    .may_read = need::gpus,
    .applies = {has_command()},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_sizes_do_not_fit
