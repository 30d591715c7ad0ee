#include "engine/check.h"
#include "env/names.h"

namespace preflight::env_not_read {

Outcome run(const Input& in) {
    std::vector<Finding> findings;
    for (const Setting& setting : unread_settings(in)) {
        if (!upper(setting.name).starts_with("NCCL_") || !name_meant(setting.name, names_read_by_nccl(in)).empty())
            continue;
        const Variable variable = variable_named(setting.name);
        if (variable.reader != Reader::nobody && is_libnccl_unseen(in)) continue;
        findings.push_back(
            {.severity = Severity::info,
             .owner = Owner::job,
             .subjects = {Subject::variable(setting.name)},
             .message = variable.reader == Reader::nobody
                            ? sformat("No release of NCCL reads {}; {}.", setting.describe(), variable.instead)
                            : sformat("This NCCL does not read {}.", setting.describe()),
             .fix = how_to_withdraw(setting)});
    }
    return findings;
}

const Registration registration({
    .id = "env.not-read",
    .summary = "The loaded NCCL does not read a variable",
    .explanation = "It belongs to another release, or to none: NCCL_TIMEOUT and NCCL_NVLS_TREE_ENABLE are often "
                   "advised and do not exist. Names of PyTorch, plugins, images and cloud vendors are left alone. "
                   "Your own program may read the name, so this is only a note.",
    .needs = need::variables,
    .run = run,
});

} // namespace preflight::env_not_read
