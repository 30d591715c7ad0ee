#include "engine/check.h"
#include "job/reading.h"

namespace preflight::binding_uneven_counts {

Outcome run(const Input& in) { return objections_of_kind(in, Objection::Kind::counts); }

const Registration registration({
    .id = "binding.uneven-counts",
    .summary = "A launcher's counts do not divide, or do not fit its hosts",
    .explanation =
        "accelerate divides its processes among its machines and rounds down. vLLM and SGLang refuse workers that do "
        "not divide among their nodes, mpirun more ranks than slots, and Lightning counts that are not Slurm's. "
        "A trainer on Ray stops or waits if it wants more GPUs than `ray start` offers.",
    .applies = {has_command()},
    .rests_on = RestsOn::visible_gpus,
    .run = run,
});

} // namespace preflight::binding_uneven_counts
