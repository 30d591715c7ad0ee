#include "engine/check.h"
#include "env/names.h"
#include "job/environment.h"

namespace preflight::env_misspelt {

/// Then the slip costs nothing.
bool is_soundly_set(const std::string& name, const Input& in) {
    const Setting* setting = in.setting(name);
    return setting != nullptr && (!variable_named(name).takes_number() || parse_integer(setting->value));
}

Outcome run(const Input& in) {
    std::vector<Finding> findings;
    for (const Setting& setting : unread_settings(in)) {
        const std::string meant = name_meant(setting.name, names_read_by_nccl(in));
        if (meant.empty()) continue;
        Finding finding{.severity = Severity::warn,
                        .owner = Owner::job,
                        .subjects = {Subject::variable(setting.name)},
                        .message = sformat("NCCL does not read {}. {} was probably meant.", setting.describe(), meant),
                        .fix = sformat("rename it to {} in {}", meant, setting.origin())};
        if (is_soundly_set(meant, in)) finding.severity = Severity::info;
        if (!setting.is_in_file()) finding.cures = {{.set = {{meant, setting.value}}, .unset = {setting.name}}};
        findings.push_back(finding);
    }
    for (const auto& [name, value] : job_environment(in.facts))
        if (!name_meant(name, {"CUDA_VISIBLE_DEVICES"}).empty())
            findings.push_back(
                {.severity = Severity::warn,
                 .owner = Owner::job,
                 .subjects = {Subject::variable(name)},
                 .message = sformat("CUDA does not read {}. CUDA_VISIBLE_DEVICES was probably meant.", name),
                 .fix = "rename it to CUDA_VISIBLE_DEVICES"});
    return findings;
}

const Registration registration({
    .id = "env.misspelt",
    .summary = "A variable's name is a slip for one that NCCL or CUDA reads",
    .explanation = "NCCL ignores it without a word. The valid names come from the loaded library and its plugins. "
                   "Where the job brings its own, they are those of the releases that the tool knows.",
    .needs = need::variables,
    .run = run,
});

} // namespace preflight::env_misspelt
