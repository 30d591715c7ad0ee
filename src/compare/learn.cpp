#include "compare/learn.h"

#include <bit>

#include "base/lists.h"
#include "engine/consequences.h"
#include "plan/rails.h"

namespace preflight {
namespace {

void learn_gpus(const Facts& facts, const std::vector<JobGpu>& gpus, Profile& profile) {
    profile.gpu_model = gpus.front().name;
    profile.gpu_count = std::max(std::ssize(facts.devices->gpus), std::ssize(gpus));
    for (const PciDevice& pci : facts.devices->gpus) add_once(profile.gpu_device_ids, pci.device_id);
    if (facts.devices->nvswitches > 0) profile.nvswitches = facts.devices->nvswitches;
    if (const auto links = attempt([&] { return mapped(gpus, nvlinks_up); }); links.known())
        profile.nvlinks = *std::min_element(links->begin(), links->end());
}

AdapterKind kind_of(const Port& port) {
    if (port.adapter->efa) return AdapterKind::efa;
    return port.link.link_layer == LinkLayer::infiniband ? AdapterKind::infiniband : AdapterKind::ethernet;
}

void learn_network(const std::vector<Port>& rails, Profile& profile) {
    Strings adapters;
    std::vector<AdapterKind> layers;
    for (const Port& port : rails) {
        add_once(adapters, port.adapter->name);
        add_once(layers, kind_of(port));
        if (port.link.rate > 0)
            profile.adapter_rate = std::min<std::int64_t>(profile.adapter_rate.value_or(INT32_MAX), port.link.rate);
    }
    if (!rails.empty()) profile.adapters = adapters.size();
    if (layers.size() == 1) profile.link_layer = layers.front();
}

/// `auto` counts no GPUs, so a node that seems to have one of NVIDIA's whole boards is held against that.
Profile yardstick_for(const Facts& facts) {
    Profile any_node = adapt_to_node({.name = "auto"}, facts);
    if (any_node.recognised_as.empty()) return any_node;
    const Profile& board = generic_profile(any_node.recognised_as);
    const bool shows_switches = facts.devices->nvswitches > 0 && board.nvswitches;
    // A virtual machine gets a half, a quarter or an eighth of a board.
    const bool is_no_share = board.nvlinks > 0 && board.gpu_count > std::ssize(facts.devices->gpus) &&
                             !std::has_single_bit(facts.devices->gpus.size());
    return shows_switches || is_no_share ? board : any_node;
}

bool tells_of_lesser_hardware(const Finding& finding) {
    return is_one_of(finding.id, {"rdma.port-down", "rdma.no-subnet-manager", "rdma.slow-port", "rdma.adapter-missing",
                                  "rdma.slingshot-down", "topology.nvlink-down", "topology.nvswitch-missing",
                                  "topology.pcie-link-degraded"});
}

} // namespace

std::vector<Finding> faults_not_to_learn(const Facts& all_facts, const Catalogue& catalogue) {
    const Facts facts = as_seen_from(Context::prolog, all_facts);
    Survey result = survey(facts, make_plan(facts),
                           {.catalogue = &catalogue, .profile = yardstick_for(facts), .context = Context::prolog});
    std::erase_if(result.findings, [](const Finding& finding) {
        return finding.severity != Severity::fail && !(finding.is_alarm() && tells_of_lesser_hardware(finding));
    });
    merge_consequences(result, catalogue);
    return result.findings;
}

Profile learn_profile(const Facts& all_facts) {
    const Facts facts = as_seen_from(Context::prolog, all_facts);
    const Plan plan = make_plan(facts);
    const std::vector<JobGpu>& gpus = plan.gpus->granted;
    if (gpus.empty()) throw Unknown{"no GPU is visible"};
    const Profile generic = adapt_to_node({}, facts);
    Profile profile{.name = "site", .about = sformat("As {} was when this was learned.", facts.host)};
    profile.multicast_slots = generic.multicast_slots;
    profile.busbw_floor = generic.busbw_floor;
    learn_gpus(facts, gpus, profile);
    if (const auto slingshot = facts.devices->slingshot.value_or({}); !slingshot.empty())
        profile.slingshot_adapters = slingshot.size();
    learn_network(rails_among(plan, filtered(fabric_ports(plan), &Port::active_and_admitted)), profile);
    return profile;
}

} // namespace preflight
