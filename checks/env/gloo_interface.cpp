#include "env/neighbours.h"
#include "gloo.h"
#include "job/launcher_traits.h"
#include "socket/interfaces.h"

namespace preflight::env_gloo_interface {

/// The interface that a prefix or NCCL's `=name` stands for, else the one most likely to reach other nodes.
std::string interface_meant(const std::string& entry, const Strings& present, const Input& in) {
    std::string prefix = trim(entry.starts_with('=') ? entry.substr(1) : entry);
    if (contains(present, prefix)) return prefix;
    const std::string best = best_interface(in);
    const Strings matches = filtered(present, [&](const std::string& name) { return name.starts_with(prefix); });
    return matches.empty() || contains(matches, best) ? best : matches.front();
}

Outcome run(const Input& in) {
    const Setting* setting = torch_setting(in, "GLOO_SOCKET_IFNAME");
    if (setting == nullptr || setting->value.size() < 2) return passed(); // PyTorch takes a shorter one for unset
    const Strings present = mapped(in.facts.system->network->addresses, &InterfaceAddress::interface);
    const Strings entries = words(setting->value, ",");
    if (const std::string* absent = first(entries, [&](const std::string& name) { return !contains(present, name); })) {
        const std::string harm =
            sformat("names '{}', and no interface with an address has that name. Gloo takes whole names, with none of "
                    "NCCL's prefixes, ^ or =, so {} will fail with \"Unable to find address for\"",
                    *absent, first_gloo_group(in));
        Finding finding = finding_on(*setting, severity_for_gloo(in), harm, interface_meant(*absent, present, in));
        finding.evidence = {interface_list(in)};
        return finding;
    }
    if (in.plan.shape.spans_nodes() && contains(entries, "lo"))
        return finding_on(*setting, severity_for_gloo(in),
                          sformat("puts Gloo on loopback, where the other nodes cannot reach it, so {} will fail",
                                  first_gloo_group(in)),
                          best_interface(in));
    return passed();
}

const Registration registration({
    .id = "env.gloo-interface",
    .summary = "GLOO_SOCKET_IFNAME names an interface that Gloo cannot use",
    .explanation = "It looks like NCCL_SOCKET_IFNAME, but each entry must be the whole name of an interface that has "
                   "an address. It matters only once the program makes a Gloo group, so it is a warning unless "
                   "vLLM, SGLang or TORCH_DISTRIBUTED_DEBUG=DETAIL makes that certain.",
    .needs = need::system,
    .applies = {is_set("GLOO_SOCKET_IFNAME")},
    .run = run,
});

} // namespace preflight::env_gloo_interface
