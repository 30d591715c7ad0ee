#include "env/neighbours.h"

namespace preflight::env_plugin_not_loaded {

Outcome run(const Input& in) {
    std::vector<Finding> findings;
    for (const ExtensionKind kind : {ExtensionKind::tuner, ExtensionKind::profiler}) {
        if (in.plan.settings.text(sformat("NCCL_{}_PLUGIN", upper(name_of(kind)))).empty()) continue;
        const ExtensionChoice choice = plan_extension(kind, in.plan);
        if (choice.asked_for == nullptr || choice.usable()) continue;
        const std::string why = choice.found != nullptr ? sformat("{}: {}", choice.found->path, choice.problem)
                                                        : "there is no " + join(choice.files, " or ");
        std::string outcome = kind == ExtensionKind::tuner ? "tune itself, which can be slower" : "record no profile";
        if (choice.in_network_plugin) outcome = "use the network plugin's own";
        Finding finding = finding_on(*choice.asked_for, choice.in_network_plugin ? Severity::info : Severity::warn,
                                     sformat("will not load: {}. NCCL will {}", why, outcome));
        finding.fix = "install it where the loader looks, or " + finding.fix;
        findings.push_back(finding);
    }
    return findings;
}

const Registration registration({
    .id = "env.plugin-not-loaded",
    .summary = "The tuner or profiler plugin that the job asks for will not load",
    .explanation = "NCCL tries the name as it is given, then as libnccl-tuner-NAME.so or libnccl-profiler-NAME.so, and "
                   "then the network plugin. If none will do it goes on without, and says so only at INFO.",
    .needs = need::variables,
    .rests_on = RestsOn::library_search,
    .run = run,
});

} // namespace preflight::env_plugin_not_loaded
