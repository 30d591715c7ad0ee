#include "cluster/differences.h"
#include "engine/check.h"

namespace preflight::cluster_different_cpus {

Outcome run(const Input& in) {
    const char* harm = "Ranks may choose different algorithms, and hang.";
    const char* fix = "run on like nodes, or use NCCL 2.26.2 or later";
    Outcome outcome = judge_differences(in, {{.trait = Aspect::architecture,
                                              .what = "the CPU architecture",
                                              .severity = Severity::warn,
                                              .owner = Owner::node,
                                              .harm = harm,
                                              .fix = fix},
                                             {.trait = Aspect::cpu_vendor,
                                              .what = "the CPU vendor",
                                              .severity = Severity::warn,
                                              .owner = Owner::node,
                                              .harm = harm,
                                              .fix = fix}});
    if (outcome.findings.size() > 1) outcome.findings.pop_back(); // the vendor follows from the architecture
    return outcome;
}

const Registration registration({
    .id = "cluster.different-cpus",
    .summary = "The nodes have different CPU architectures or vendors",
    .explanation = "Ranks then tune themselves differently, which hung releases before 2.26.2.",
    .scope = Scope::node,
    .may_read = ProbeSet::all(),
    .traits = {Aspect::architecture, Aspect::cpu_vendor},
    .action = Action::none,
    .run = run,
});

} // namespace preflight::cluster_different_cpus
