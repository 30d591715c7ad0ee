#include "site/node_gpus.h"

#include "base/lists.h"

namespace preflight {
namespace {

/// In the order in which findings number them.
std::vector<NodeGpu> gpus_in_sight(const Facts& facts) {
    if (facts.nvml.known() && facts.nvml->library.started())
        return mapped(facts.nvml->gpus, [](const Gpu& gpu) { return NodeGpu{.address = gpu.pci, .uuid = gpu.uuid}; });
    if (!facts.cuda.known()) return {};
    return mapped(facts.cuda->devices,
                  [](const CudaDevice& gpu) { return NodeGpu{.address = gpu.pci, .uuid = gpu.uuid}; });
}

/// sysfs shows them all, to a container too.
Strings addresses_on_bus(const Facts& facts) {
    if (!facts.devices.known()) return {};
    return facts.devices->driven_gpus.value_or(mapped(facts.devices->gpus, &PciDevice::address));
}

/// A lost GPU tells no address. Its number follows where its neighbours leave no choice.
void number_by_neighbours(std::vector<NodeGpu>& gpus, int count_on_node) {
    std::size_t gap_start = 0;
    int next_number = 0;
    for (std::size_t i = 0; i <= gpus.size(); ++i) {
        const std::optional<int> number = i < gpus.size() ? gpus[i].number : count_on_node;
        if (!number) continue;
        if (*number - next_number == static_cast<int>(i - gap_start))
            for (std::size_t lost = gap_start; lost < i; ++lost) gpus[lost].number = next_number++;
        gap_start = i + 1;
        next_number = *number + 1;
    }
}

bool may_be_confined(const Facts& facts) {
    return !facts.system.known() || facts.system->platform.container != Container::none ||
           facts.environment.contains("SLURM_STEP_ID");
}

} // namespace

NodeGpus gpus_of_node(const Facts& facts) {
    std::vector<NodeGpu> gpus = gpus_in_sight(facts);
    const Strings on_bus = addresses_on_bus(facts);
    const bool has_nvml_order = facts.nvml.known() && facts.nvml->library.started();
    const bool sees_all = on_bus.empty() ? !may_be_confined(facts) : gpus.size() >= on_bus.size();
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        const auto place = std::find(on_bus.begin(), on_bus.end(), gpus[i].address);
        if (sees_all && has_nvml_order)
            gpus[i].number = static_cast<int>(i);
        else if (place != on_bus.end())
            gpus[i].number = static_cast<int>(place - on_bus.begin());
    }
    number_by_neighbours(gpus, static_cast<int>(on_bus.size()));
    NodeGpus by_subject;
    for (std::size_t i = 0; i < gpus.size(); ++i) by_subject[std::to_string(i)] = gpus[i];
    return by_subject;
}

} // namespace preflight
