#include "env/neighbours.h"
#include "env/plugin_files.h"

namespace preflight::env_policy_violated {

Finding finding_for(const std::vector<PolicyDemand>& unmet, Severity severity, std::string message, const Input& in) {
    Finding finding{.severity = severity,
                    .owner = Owner::job,
                    .message = std::move(message),
                    .fix = "take the values from the environment script that is installed with the plugin",
                    .cures = {Cure{}}};
    for (const PolicyDemand& demand : unmet) {
        const Setting* setting = in.setting(demand.name);
        finding.subjects.push_back(Subject::variable(demand.name));
        finding.evidence.push_back(sformat("{}, and the policy has {}",
                                           setting != nullptr ? setting->describe() : demand.name + " is unset",
                                           demand.value));
        finding.cures.front().set[demand.name] = demand.value;
    }
    return finding;
}

Outcome run(const Input& in) {
    const Plugin* plugin = loaded_network_plugin(in.plan);
    if (plugin == nullptr) return not_applicable("NCCL loads no network plugin to enforce it");
    if (in.plan.settings.text("NCCL_SHIMNET_SHIM_LAYERS") == "UNUSED") return not_applicable("the checker is off");
    const bool has_checker =
        any(plugin->variables, [](const std::string& name) { return name.starts_with("NCCL_SHIMNET_"); });

    const Setting& named = *in.setting(policy_variable);
    const PluginFile& policy = file_named_by(named, in);
    if (!policy.open_error.empty())
        return Finding{.severity = Severity::warn,
                       .owner = Owner::job,
                       .subjects = {Subject::variable(named.name)},
                       .message = sformat("{} cannot be read: {}. Google Cloud's network plugin may refuse to start.",
                                          named.describe(), policy.open_error),
                       .fix = "name the policy file that is installed with the plugin"};

    std::vector<PolicyDemand> enforced;
    std::vector<PolicyDemand> recommended;
    for (const PolicyDemand& demand : policy.demands)
        if (in.plan.settings.text(demand.name) != demand.value)
            (demand.enforced ? enforced : recommended).push_back(demand);
    std::vector<Finding> findings;
    if (!enforced.empty())
        findings.push_back(finding_for(
            enforced, has_checker ? Severity::fail : Severity::warn,
            sformat("{} enforces another value of {}. {} will end the job with "
                    "\"mismatch enforced\".",
                    named.value, prose_list(mapped(enforced, &PolicyDemand::name)),
                    has_checker ? "Google Cloud's network plugin" : "If the network plugin is Google Cloud's, it"),
            in));
    if (!recommended.empty())
        findings.push_back(finding_for(recommended, Severity::info,
                                       sformat("{} recommends another value of {}.", named.value,
                                               prose_list(mapped(recommended, &PolicyDemand::name))),
                                       in));
    return findings;
}

const Registration registration({
    .id = "env.policy-violated",
    .summary = "A variable differs from what the cloud's policy file enforces",
    .explanation = "Google Cloud's network plugins compare NCCL's variables with the file that "
                   "NCCL_SHIMNET_GUEST_CONFIG_CHECKER_CONFIG_FILE names. It is a failure if the loaded plugin is seen "
                   "to hold that checker. Entries that give no value are not judged.",
    .needs = need::variables,
    .applies = {is_set(policy_variable)},
    .run = run,
});

} // namespace preflight::env_policy_violated
