#include "engine/check.h"
#include "env/names.h"

namespace preflight::env_not_read {

Outcome run(const Input& in) {
    const std::map<std::string, std::string> myths = {
        {"NCCL_TIMEOUT", "the collective timeout is the framework's, as in init_process_group(timeout=...)"},
        {"NCCL_SOCKET_TIMEOUT", "the rendezvous timeout is the framework's"},
        {"NCCL_NVLS_TREE_ENABLE", "NCCL_ALGO=^NVLSTree leaves that algorithm out"}};
    std::vector<Finding> findings;
    for (const Setting& setting : unread_settings(in)) {
        if (!upper(setting.name).starts_with("NCCL_") || !name_meant(setting.name, names_read_by_nccl(in)).empty())
            continue;
        const std::string* truth = lookup(myths, setting.name);
        findings.push_back({Severity::info,
                            Owner::job,
                            truth != nullptr ? sformat("No release of NCCL reads {}; {}.", setting.describe(), *truth)
                                             : sformat("This NCCL does not read {}.", setting.describe()),
                            {},
                            how_to_withdraw(setting),
                            {},
                            setting.name});
    }
    return findings;
}

const Registration registration({
    .id = "env.not-read",
    .summary = "The loaded NCCL does not read a variable",
    .explanation = "It belongs to another release, or to none: NCCL_TIMEOUT and NCCL_NVLS_TREE_ENABLE are often "
                   "advised and do not exist. Names of PyTorch, plugins, images and cloud vendors are left alone. "
                   "Your own program may read the name, so this is only a note.",
    .run = run,
});

} // namespace preflight::env_not_read
