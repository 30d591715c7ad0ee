#include "env/neighbours.h"

namespace preflight::env_libfabric_refuses {

std::optional<Finding> judge_setting(const Setting& setting) {
    const std::string& name = setting.name;
    const std::string& value = setting.value;
    if (name.starts_with("FI_") && variable_named(name).type == ValueType::boolean &&
        !is_one_of(lower(value), {"1", "true", "yes", "on", "0", "false", "no", "off"}))
        return finding_on(setting, Severity::warn, "is no word for on or off, so libfabric will not take it",
                          switch_meant(value));
    if (is_one_of(name, {"FI_EFA_MTU_SIZE", "FI_EFA_TX_IOV_LIMIT", "FI_EFA_RX_IOV_LIMIT"}))
        return finding_on(setting, Severity::warn, "was withdrawn: libfabric 1.21 and later abort if it is set");
    if (name == "FI_EFA_TX_MIN_CREDITS" && setting.number.value_or(0) <= 0)
        return finding_on(setting, Severity::fail, "is not a positive number, so libfabric's EFA provider will abort");
    if (name == "FI_MR_CACHE_MONITOR" && !is_one_of(value, {"userfaultfd", "uffd", "memhooks", "kdreg2", "disabled"}))
        return finding_on(setting, Severity::warn,
                          "is not userfaultfd, memhooks, kdreg2 or disabled, so libfabric will not take it");
    if (name == "OFI_NCCL_PROTOCOL" && !is_one_of(upper(value), {"RDMA", "SENDRECV"}))
        return finding_on(setting, Severity::warn, "is not RDMA or SENDRECV, so the plugin will not start");
    if (name == "RDMAV_FORK_SAFE")
        return finding_on(setting, Severity::info,
                          "is not needed, and AWS advises against it: the plugin sets FI_EFA_FORK_SAFE itself");
    return std::nullopt;
}

Outcome run(const Input& in) {
    std::vector<Finding> findings;
    for (const auto& [name, setting] : in.plan.settings.in_force)
        if (const auto finding = judge_setting(setting)) findings.push_back(*finding);
    return findings;
}

const Registration registration({
    .id = "env.libfabric-refuses",
    .summary = "libfabric or its plugin will refuse a variable",
    .explanation = "It passes over a switch that it cannot read, and aborts on some of EFA's withdrawn variables. "
                   "The release of libfabric is not read, so only what every release aborts on is a failure.",
    .needs = need::variables,
    .applies = {libfabric_loaded()},
    .run = run,
});

} // namespace preflight::env_libfabric_refuses
