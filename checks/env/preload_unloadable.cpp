#include "engine/check.h"

namespace preflight::env_preload_unloadable {

Outcome run(const Input& in) {
    const bool knows_program = in.facts.software->program.source == ProgramSource::named;
    std::vector<Finding> findings;
    for (const Preload& preload : (*in.plan.libraries)->injected->preloads)
        if (!preload.load_error.empty())
            findings.push_back(
                {.severity = knows_program ? Severity::fail : Severity::warn,
                 .owner = Owner::job,
                 .subjects = {{Subject::Kind::input, preload.path}},
                 .message =
                     sformat("{} will not start, because the preloaded {} cannot load: {}.",
                             knows_program ? "The program" : "Unless the job's program brings what is missing, it",
                             preload.path, preload.load_error),
                 .fix = "put what it needs on LD_LIBRARY_PATH, or do not preload it"});
    return findings;
}

const Registration registration({
    .id = "env.preload-unloadable",
    .summary = "A preloaded library needs another that is not found",
    .explanation = "The loader skips a preload that is missing, but stops at one whose own needs are. It looks for "
                   "them before Python starts, so the libraries in PyTorch's wheels do not count.",
    .needs = need::libraries,
    .run = run,
});

} // namespace preflight::env_preload_unloadable
