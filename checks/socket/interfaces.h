#pragma once

#include "engine/check.h"

namespace preflight {

/// Why other nodes cannot be expected to reach an address.
struct Obstacle {
    std::string reason;
    bool certain = false;
};

inline std::optional<Obstacle> obstacle_to(const ChosenInterface& chosen) {
    const Interface& interface = chosen.interface;
    if (chosen.address.is_loopback()) return Obstacle{"it is the loopback interface", true};
    if (!interface.running) return Obstacle{"it is down or has no carrier", true};
    if (chosen.address.is_link_local()) return Obstacle{"its address is link-local"};
    if (interface.default_route || interface.physical) return std::nullopt;
    if (starts_with_any(interface.name, {"docker", "virbr", "podman", "lxcbr", "lxdbr", "kube-ipvs", "nodelocaldns"}))
        return Obstacle{"it serves only this machine's own containers or guests", true};
    if (interface.bridge) return Obstacle{"it is a bridge with no physical port"};
    if (starts_with_any(interface.name,
                        {"cni", "flannel", "cali", "cilium", "lxc", "veth", "tunl", "vxlan", "weave", "dummy"}))
        return Obstacle{"it belongs to a container network"};
    return std::nullopt;
}

inline std::vector<ChosenInterface> all_addresses(const Input& in) {
    const Network& network = *in.facts.system->network;
    std::map<std::string, Interface> interfaces;
    for (const Interface& interface : network.interfaces) interfaces[interface.name] = interface;
    return mapped(network.addresses, [&](const InterfaceAddress& entry) {
        return ChosenInterface{interfaces[entry.interface], entry.address};
    });
}

inline bool is_own_address(const Address& address, const Input& in) {
    return contains(mapped(in.facts.system->network->addresses, &InterfaceAddress::address), address);
}

inline std::string interface_list(const Input& in) {
    Strings names;
    for (const Interface& interface : in.facts.system->network->interfaces) names.push_back(interface.name);
    return "interfaces with an address: " + (names.empty() ? "none" : prose_list(names));
}

/// The interface most likely to lead to the other nodes; empty if none will do.
inline std::string best_interface(const Input& in) {
    const auto good = filtered(all_addresses(in), [](const ChosenInterface& c) { return !obstacle_to(c); });
    const ChosenInterface* best = first(good, [](const ChosenInterface& c) { return c.interface.default_route; });
    if (best == nullptr) best = first(good, [](const ChosenInterface& c) { return c.interface.physical; });
    return best != nullptr ? best->interface.name : good.empty() ? "" : good.front().interface.name;
}

/// First what suits every node: NCCL's own choice, then a prefix, and last this node's own name.
inline std::vector<Cure> interface_cures(const Input& in) {
    const char* variable = "NCCL_SOCKET_IFNAME";
    std::vector<Cure> cures;
    for (const char* name : {variable, "NCCL_SOCKET_FAMILY"})
        if (const Setting* setting = in.setting(name); setting != nullptr && !setting->is_in_file())
            cures.push_back(withdrawal_of(*setting).front());
    const std::string best = best_interface(in);
    if (best.empty()) return cures;
    const std::string prefix = best.substr(0, best.find_first_of("0123456789"));
    const auto& interfaces = in.facts.system->network->interfaces;
    const bool unique =
        !any(interfaces, [&](const Interface& i) { return i.name != best && i.name.starts_with(prefix); });
    if (prefix.size() > 1 && unique) cures.push_back({.set = {{variable, prefix}}});
    cures.push_back({.set = {{variable, "=" + best}}});
    return cures;
}

inline std::string how_to_choose_interface(const Input& in) {
    const std::string best = best_interface(in);
    if (best.empty()) return "bring up an interface that the other nodes can reach, and give it an address";
    const Setting* setting = in.setting("NCCL_SOCKET_IFNAME");
    const std::string where = setting != nullptr && setting->is_in_file() ? " at " + setting->origin() : "";
    return sformat("have NCCL_SOCKET_IFNAME{} select an interface that the other nodes can reach, such as {}", where,
                   best);
}

} // namespace preflight
