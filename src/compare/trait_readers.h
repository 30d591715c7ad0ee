// How each row of the table in traits.cpp is read.
#pragma once

#include <set>

#include "compare/counters.h"
#include "compare/tally.h"
#include "compare/traits.h"
#include "plan/communicators.h"
#include "plan/overview.h"
#include "plan/rails.h"

namespace preflight::trait {

inline TraitValue number(std::size_t count) { return {std::to_string(count), {static_cast<std::int64_t>(count)}}; }
inline TraitValue number_if_any(std::size_t count) { return count > 0 ? number(count) : TraitValue(); }
inline std::string yes_or_no(bool is_so) { return is_so ? "yes" : "no"; }
inline std::string family_text(bool is_ipv4) { return is_ipv4 ? "IPv4" : "IPv6"; }

/// Each different description once, as in "InfiniBand and RoCE". Empty if there are no items.
template <class Items, class Describe>
TraitValue kinds_of(const Items& items, Describe describe) {
    Strings kinds;
    for (const auto& item : items) add_once(kinds, std::invoke(describe, item));
    std::erase(kinds, "");
    std::sort(kinds.begin(), kinds.end());
    TraitValue value = join(kinds, " and ");
    if (kinds.size() > 1) value.parts = std::move(kinds);
    return value;
}

inline std::string rate_text(const Port& port) {
    if (port.adapter->efa) return ""; // its figure depends on the driver's release
    if (port.link.rate == 0) throw Unknown{port.label() + " does not report its rate"};
    return sformat("{} Gb/s", port.link.rate);
}

inline AdapterKind adapter_kind(const Port& port) {
    if (port.adapter->efa) return AdapterKind::efa;
    return port.link.link_layer == LinkLayer::infiniband ? AdapterKind::infiniband : AdapterKind::ethernet;
}

/// Those in use, if the job has the whole node. A part of a node has fewer than its peers, and is none the worse.
inline std::vector<Port> whole_nodes_rails(const Facts& facts, const Plan& plan) {
    if (facts.devices->adapters.empty()) return {};
    if (!facts.verbs->library.loaded()) throw Unknown{"libibverbs did not load"};
    if (!plan.network.known()) throw Unknown{"the network could not be worked out"};
    if ((plan.gpus.known() ? plan.gpus->used.size() : 0) < facts.devices->gpus.size())
        throw Unknown{"the snapshot's job does not have every GPU"};
    return rails_in_use(plan);
}

/// Those that work, going by sysfs, so also where libibverbs is missing.
inline std::vector<Port> fitted_rails(const Plan& plan) {
    return rails_among(plan, filtered(fabric_ports(plan), &Port::active_and_admitted));
}

inline std::vector<const Gpu*> gpus_that_answered(const Facts& facts) {
    std::vector<const Gpu*> gpus;
    for (const Gpu& gpu : facts.nvml->gpus)
        if (!gpu.error) gpus.push_back(&gpu);
    if (gpus.empty() && !facts.devices->gpus.empty()) throw Unknown{"no GPU answered"};
    return gpus;
}

inline TraitValue product(const Facts& facts, const Plan& /*plan*/) { return trim(facts.system->platform.product); }

inline TraitValue cpu(const Facts& facts, const Plan& /*plan*/) {
    return trim(facts.system->platform.cpu_vendor + " " + facts.system->platform.architecture);
}

inline TraitValue architecture(const Facts& facts, const Plan& /*plan*/) { return facts.system->platform.architecture; }

inline TraitValue cpu_vendor(const Facts& facts, const Plan& /*plan*/) { return facts.system->platform.cpu_vendor; }

inline TraitValue virtual_machine(const Facts& facts, const Plan& /*plan*/) {
    return yes_or_no(facts.system->platform.virtual_machine);
}

inline TraitValue gpu_model(const Facts& /*facts*/, const Plan& plan) {
    return kinds_of(plan.gpus->granted, &JobGpu::name);
}

inline TraitValue gpu_device_ids(const Facts& facts, const Plan& /*plan*/) {
    std::vector<std::int64_t> ids;
    for (const PciDevice& gpu : facts.devices->gpus) add_once(ids, gpu.device_id);
    std::ranges::sort(ids);
    return {join(mapped(ids, [](std::int64_t id) { return sformat("{:#06x}", id); }), "+"), ids};
}

inline TraitValue gpu_count(const Facts& facts, const Plan& plan) {
    // A virtual machine may show its GPUs to the driver alone.
    const bool are_hidden = facts.devices->gpus.empty() && plan.gpus.known();
    return number(are_hidden ? plan.gpus->granted.size() : facts.devices->gpus.size());
}

inline TraitValue nvlinks(const Facts& /*facts*/, const Plan& plan) {
    const auto links = attempt([&] { return mapped(plan.gpus->granted, nvlinks_up); }).value_or({});
    return links.empty() ? TraitValue() : number(std::ranges::min(links));
}

inline TraitValue nvswitches(const Facts& facts, const Plan& /*plan*/) {
    return number(static_cast<std::size_t>(facts.devices->nvswitches));
}

inline TraitValue rails(const Facts& facts, const Plan& plan) {
    const std::vector<Port> ports = whole_nodes_rails(facts, plan);
    if (ports.empty()) return std::string("none");
    Tally<std::string> kinds;
    std::int64_t total = 0;
    for (const Port& port : ports) {
        ++kinds[trim(rate_text(port) + " " + port.kind())];
        total += port.adapter->efa ? 1 : port.link.rate;
    }
    return {tally_text(kinds), {total}};
}

inline TraitValue adapters(const Facts& /*facts*/, const Plan& plan) {
    std::set<const Adapter*> distinct;
    for (const Port& port : fitted_rails(plan)) distinct.insert(port.adapter);
    return number_if_any(distinct.size());
}

inline TraitValue slowest_rate(const Facts& /*facts*/, const Plan& plan) {
    std::set<int> rates;
    for (const Port& port : fitted_rails(plan))
        if (port.link.rate > 0) rates.insert(port.link.rate);
    return rates.empty() ? TraitValue() : number(static_cast<std::size_t>(*rates.begin()));
}

inline TraitValue fabric_kind(const Facts& /*facts*/, const Plan& plan) {
    const std::vector<Port> ports = fitted_rails(plan);
    std::vector<std::int64_t> kinds;
    for (const Port& port : ports) add_once(kinds, static_cast<std::int64_t>(adapter_kind(port)));
    return {kinds_of(ports, [](const Port& port) { return name_of(adapter_kind(port)); }).text, kinds};
}

inline TraitValue slingshot_adapters(const Facts& facts, const Plan& /*plan*/) {
    return number_if_any(facts.devices->slingshot.value_or({}).size());
}

inline TraitValue highest_count(const Counter& counter, const Facts& facts) {
    std::optional<std::uint64_t> highest;
    for (const CounterReading& reading : read_counters(facts).values)
        if (reading.counter == &counter) highest = std::max(highest.value_or(0), reading.value);
    return highest ? number(std::min<std::uint64_t>(*highest, UINT32_MAX)) : TraitValue();
}

inline TraitValue driver(const Facts& facts, const Plan& /*plan*/) {
    if (facts.nvml.known() && facts.nvml->driver_version.known()) return *facts.nvml->driver_version;
    // The module's version stands in where NVML did not start.
    if (facts.devices->kernel_driver.empty() && !facts.devices->gpus.empty()) throw Unknown{"no driver is loaded"};
    return facts.devices->kernel_driver;
}

inline TraitValue drivers_cuda(const Facts& facts, const Plan& /*plan*/) {
    return facts.nvml->cuda_version->major_minor();
}

inline TraitValue firmware(const Facts& facts, const Plan& plan) {
    return kinds_of(whole_nodes_rails(facts, plan), [](const Port& port) {
        if (port.adapter->firmware.empty() && !port.adapter->efa)
            throw Unknown{"sysfs gives no firmware version for " + port.adapter->name};
        return port.adapter->firmware;
    });
}

inline TraitValue vbios(const Facts& facts, const Plan& /*plan*/) {
    return kinds_of(gpus_that_answered(facts), [](const Gpu* gpu) { return *gpu->vbios; });
}

inline TraitValue power_limit(const Facts& facts, const Plan& /*plan*/) {
    const std::vector<int> limits = mapped(gpus_that_answered(facts), [](const Gpu* gpu) { return *gpu->power_limit; });
    if (limits.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(limits);
    return {lowest == highest ? sformat("{} W", lowest) : sformat("{} to {} W", lowest, highest), {lowest}};
}

inline TraitValue kernel(const Facts& facts, const Plan& /*plan*/) { return facts.system->platform.kernel; }

inline TraitValue peer_memory(const Facts& facts, const Plan& /*plan*/) { return join(facts.devices->peer_memory); }

inline TraitValue libibverbs(const Facts& facts, const Plan& /*plan*/) {
    return std::string(facts.verbs->library.loaded() ? "loads" : "does not load");
}

inline TraitValue efa_installer(const Facts& facts, const Plan& /*plan*/) { return facts.devices->efa_installer; }

inline TraitValue container(const Facts& facts, const Plan& /*plan*/) {
    return yes_or_no(facts.system->platform.container != Container::none);
}

inline TraitValue nccl(const Facts& /*facts*/, const Plan& plan) {
    return plan.nccl() != nullptr ? plan.release->text() : "";
}

/// Not the one that a shell merely finds on the loader's path, since a job may well bring its own.
inline TraitValue programs_nccl(const Facts& facts, const Plan& plan) {
    return facts.software->program.needs_nccl ? nccl(facts, plan) : TraitValue();
}

inline TraitValue bootstrap_interface(const Facts& /*facts*/, const Plan& plan) {
    return plan.sockets->bootstrap ? plan.sockets->bootstrap->interface.name : "";
}

inline TraitValue address_family(const Facts& /*facts*/, const Plan& plan) {
    if (!plan.sockets->bootstrap) return {};
    return family_text(plan.sockets->bootstrap->address.is_ipv4());
}

inline TraitValue bootstrap_mtu(const Facts& /*facts*/, const Plan& plan) {
    const std::optional<ChosenInterface>& bootstrap = plan.sockets->bootstrap;
    if (!bootstrap || bootstrap->address.is_loopback()) return {};
    if (bootstrap->interface.mtu <= 0) throw Unknown{"the MTU cannot be read"};
    return std::to_string(bootstrap->interface.mtu);
}

inline TraitValue transport(const Facts& /*facts*/, const Plan& plan) {
    // In a tie, the node that has fallen back to sockets is the odd one.
    return {std::string(transport_name(plan.network->transport)), {plan.network->uses_rdma() ? 1 : 0}};
}

inline TraitValue plugin(const Facts& /*facts*/, const Plan& plan) {
    return plan.network->plugin != nullptr ? plan.network->plugin->path : "";
}

inline TraitValue gpudirect(const Facts& /*facts*/, const Plan& plan) {
    if (const std::optional<std::size_t> gpus = gpus_with_gpudirect(plan)) return on_or_off(*gpus > 0);
    if (plan.network->transport == Transport::ib) throw Unknown{"the paths to the adapters are not known"};
    return {};
}

inline TraitValue link_layer(const Facts& /*facts*/, const Plan& plan) {
    return kinds_of(rails_in_use(plan), &Port::kind);
}

inline TraitValue rail_count(const Facts& /*facts*/, const Plan& plan) {
    return number_if_any(rails_in_use(plan).size());
}

inline TraitValue rail_rates(const Facts& /*facts*/, const Plan& plan) {
    return kinds_of(rails_in_use(plan), rate_text);
}

inline TraitValue gid_kind(const Facts& /*facts*/, const Plan& plan) {
    const std::vector<Port>& ports = rails_in_use(plan);
    if (!all(ports, [](const Port& port) { return port.gid.has_value(); })) return {};
    return kinds_of(ports, [](const Port& port) {
        const Gid& gid = port.gid->gid;
        return sformat("{} RoCE v{}", is_routable(gid) ? family_text(gid.address.is_ipv4()) : "link-local",
                       gid.roce_version);
    });
}

inline TraitValue rdma_mtu(const Facts& /*facts*/, const Plan& plan) {
    return kinds_of(rails_in_use(plan), [](const Port& port) { return std::to_string(port.verbs->mtu); });
}

inline TraitValue gpus_used(const Facts& /*facts*/, const Plan& plan) { return number(plan.gpus->used.size()); }

inline TraitValue nvls(const Facts& /*facts*/, const Plan& plan) { return on_or_off(plan.nvls->is_on()); }

inline TraitValue nodes(const Facts& /*facts*/, const Plan& plan) {
    return plan.shape.nodes ? std::to_string(plan.shape.nodes->value) : "";
}

inline TraitValue local_ranks(const Facts& /*facts*/, const Plan& plan) {
    if (plan.shape.local_ranks) return std::to_string(plan.shape.local_ranks->value);
    return plan.shape.rank_for_each_gpu ? number(plan.gpus->visible.size()) : TraitValue();
}

inline TraitValue communicators(const Facts& facts, const Plan& plan) {
    if (!declares_communicators(facts.job)) return {};
    return std::to_string(count_shared_on_node(declared_communicators(facts.job, plan), plan));
}

} // namespace preflight::trait
