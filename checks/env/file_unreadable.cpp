#include "engine/check.h"

namespace preflight::env_file_unreadable {

Outcome run(const Input& in) {
    const ConfigFiles& files = *in.facts.config_files;
    std::vector<Finding> findings;
    const auto report = [&](const Setting& setting, Severity severity, const std::string& error, const char* harm) {
        findings.push_back({.severity = severity,
                            .owner = Owner::job,
                            .subjects = {Subject::variable(setting.name)},
                            .message = sformat("{} cannot be read: {}. {}", setting.describe(), error, harm),
                            .fix = "provide the file, or " + how_to_withdraw(setting),
                            .cures = withdrawal_of(setting)});
    };
    if (const Setting* named = in.setting("NCCL_CONF_FILE");
        named != nullptr && contains(in.plan.settings.files, named->value))
        if (const ConfFile* file = lookup(files.conf, named->value); file != nullptr && !file->error.empty())
            report(*named, Severity::warn, file->error,
                   "NCCL will say nothing, and will not read ~/.nccl.conf either.");
    for (const std::string name : {"NCCL_TOPO_FILE", "NCCL_GRAPH_FILE"}) {
        const Setting* named = in.setting(name);
        if (named == nullptr || (named->value.empty() && name == "NCCL_TOPO_FILE")) continue;
        if (!named->value.empty() && !files.xml.contains(named->value)) throw Unknown{named->value + " was not read"};
        const XmlFile file = files.xml.contains(named->value) ? files.xml.at(named->value) : XmlFile{"no such file"};
        const bool is_refused = name == "NCCL_TOPO_FILE" && file.topology.known();
        if (!file.syntax_error.empty() && is_refused)
            report(*named, Severity::fail, file.syntax_error, "NCCL will fail to start.");
        else if (!file.syntax_error.empty())
            report(*named, Severity::warn, file.syntax_error, "NCCL may fail to start, or use only a part of it.");
        else if (!file.open_error.empty() && name == "NCCL_GRAPH_FILE")
            report(*named, Severity::fail, file.open_error, "NCCL will fail to start.");
        else if (!file.open_error.empty())
            report(*named, Severity::warn, file.open_error,
                   "NCCL will detect the topology itself, which in a virtual machine can be slow.");
    }
    return findings;
}

const Registration registration({
    .id = "env.file-unreadable",
    .summary = "A file that a variable names is missing or broken",
    .explanation = "A missing NCCL_GRAPH_FILE is fatal, and a missing NCCL_TOPO_FILE is passed over in silence. "
                   "NCCL_CONF_FILE replaces ~/.nccl.conf even if it names nothing.",
    .needs = need::variables,
    .run = run,
});

} // namespace preflight::env_file_unreadable
