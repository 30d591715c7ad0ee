#include "engine/check.h"

namespace preflight::env_conf_line_ignored {

Outcome run(const Input& in) {
    if (!in.facts.config_files.known()) throw Unknown{in.facts.config_files.reason()};
    std::vector<Finding> findings;
    for (const auto& [name, setting] : in.plan.settings.in_force) {
        const Strings parts = words(name, " \t\xef\xbb\xbf");
        if (setting.file.empty() || is_variable_name(name) || parts.empty()) continue;
        const bool masked = in.setting(parts.back()) != nullptr;
        findings.push_back(
            {masked ? Severity::info : Severity::warn,
             Owner::job,
             sformat("{} does not set {}: NCCL takes all of '{}' for the name.", setting.origin(), parts.back(), name),
             {},
             sformat("write the line as {}={}, with nothing before the name or round the =", parts.back(),
                     trim(setting.value)),
             {},
             parts.back()});
    }
    for (const Setting& late : in.plan.settings.overruled) {
        const Setting& winner = *in.setting(late.name);
        if (winner.file != late.file || winner.value == late.value) continue;
        findings.push_back({Severity::warn,
                            Owner::job,
                            sformat("{} has no effect, because the first line for a name wins: {}.", late.describe(),
                                    winner.describe()),
                            {},
                            "keep only one of the two lines",
                            {},
                            late.name});
    }
    return findings;
}

const Registration registration({
    .id = "env.conf-line-ignored",
    .summary = "A line of nccl.conf has no effect",
    .explanation = "NCCL splits a line at its first = and trims nothing, so \"export NAME=1\", \"NAME = 1\", an "
                   "indented line and one after a byte-order mark set some other name. Of two lines for one name in "
                   "a file, the first wins.",
    .run = run,
});

} // namespace preflight::env_conf_line_ignored
