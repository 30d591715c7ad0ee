#include "compare/choices.h"

#include <set>

#include "base/lists.h"
#include "plan/plan.h"

namespace preflight {
namespace {

Strings planned_adapters(const Plan& plan) {
    std::set<std::string> names;
    if (plan.network->transport == Transport::ib)
        for (const Port& port : plan.network->used_ports()) names.insert(port.adapter->name);
    if (plan.network->transport == Transport::socket)
        for (const ChosenInterface& chosen : plan.sockets->others) names.insert(chosen.interface.name);
    return {names.begin(), names.end()};
}

/// Nothing where the GPUs differ, since the rings then decide.
std::optional<bool> planned_gpudirect(const Plan& plan) {
    if (plan.network->transport != Transport::ib) return std::nullopt;
    if (*plan.gpudirect == GpuDirect::none) return false;
    if (plan.routes->doubt_of_adapters || plan.routes->ranks.empty()) return std::nullopt;
    if (all(plan.routes->ranks, &RankRoutes::has_gpudirect)) return true;
    const auto may_have_it = [](const RankRoutes& rank) { return any(rank.adapters, &AdapterRoute::gpudirect); };
    if (plan.sees_every_rank() && !any(plan.routes->ranks, may_have_it)) return false;
    return std::nullopt;
}

std::string network_in_words(const std::string& network) {
    if (network == transport_name(Transport::ib)) return "its own RDMA transport";
    return network == transport_name(Transport::socket) ? "TCP sockets" : "a plugin";
}

} // namespace

NcclChoices planned_choices(const Plan& plan) {
    NcclChoices planned;
    if (plan.settings.unread || !plan.release.known()) return planned;
    const auto if_sure = [](const std::function<void()>& predict) {
        attempt([&] {
            predict();
            return true;
        });
    };
    // A trial runs without NCCL_COMM_ID, which has a say in the job's interfaces.
    const bool has_same_interfaces = plan.settings.find("NCCL_COMM_ID") == nullptr;
    if_sure([&] {
        if (has_same_interfaces && plan.sockets->bootstrap) planned.interface = plan.sockets->bootstrap->interface.name;
    });
    if_sure([&] {
        if (plan.network->transport != Transport::none) planned.network = transport_name(plan.network->transport);
        if (has_same_interfaces || plan.network->transport == Transport::ib) planned.adapters = planned_adapters(plan);
    });
    if_sure([&] { planned.gpudirect = planned_gpudirect(plan); });
    if_sure([&] { planned.nvls = plan.nvls->is_on(); });
    return planned;
}

ChoiceDifferences differences_between(const NcclChoices& planned, const NcclChoices& chosen) {
    ChoiceDifferences differences;
    bool compared = false;
    const auto compare = [&](Aspect aspect, const char* what, const std::string& ours, const std::string& real) {
        if (ours.empty() || real.empty()) return;
        compared = true;
        if (ours != real)
            differences.push_back({.aspect = aspect, .text = sformat("{} {} (planned: {})", what, real, ours)});
    };
    const auto state = [](std::optional<bool> is_on) -> std::string {
        if (!is_on) return "";
        return *is_on ? "on" : "off";
    };
    compare(Aspect::rendezvous, "bootstrap interface", planned.interface, chosen.interface);
    if (!planned.network.empty() && !chosen.network.empty())
        compare(Aspect::transport, "network:", network_in_words(planned.network), network_in_words(chosen.network));
    if (planned.network == chosen.network) { // otherwise these follow from that
        compare(Aspect::adapter_count, "adapters", join(planned.adapters, " "), join(chosen.adapters, " "));
        compare(Aspect::pcie, "GPUDirect RDMA", state(planned.gpudirect), state(chosen.gpudirect));
    }
    compare(Aspect::multicast, "NVLS", state(planned.nvls), state(chosen.nvls));
    if (!compared) throw Unknown{"NCCL's log names none of the choices that the plan is sure of"};
    return differences;
}

Finding finding_for(const ChoiceDifferences& differences, const std::string& trial) {
    Finding finding{.severity = Severity::warn,
                    .owner = Owner::job,
                    .message = sformat("In {} NCCL did not choose as planned: {}. The other checks judged the plan, "
                                       "so they may have missed a fault.",
                                       trial, join(mapped(differences, &ChoiceDifference::text), "; ")),
                    .fix = "run the job with NCCL_DEBUG=INFO to see why; if nothing is amiss, the prediction is wrong: "
                           "please report it with that log and a snapshot"};
    for (const ChoiceDifference& difference : differences) add_once(finding.subjects, Subject::of(difference.aspect));
    return finding;
}

} // namespace preflight
