#include "plan/gpus.h"

#include <cctype>
#include <cstdlib>

#include "base/lists.h"

namespace preflight {
namespace {

const PciDevice* pci_device_at(const std::string& address, const Facts& facts) {
    if (!facts.devices.known()) return nullptr;
    return first(facts.devices->gpus, [&](const PciDevice& pci) { return pci.address == address; });
}

std::vector<JobGpu> listed_gpus(const Facts& facts) {
    const bool has_cuda = facts.cuda.known() && facts.cuda->library.started();
    const bool has_nvml = facts.nvml.known() && facts.nvml->library.started();
    if (!has_cuda && !has_nvml)
        throw Unknown{facts.nvml.known() ? "the NVIDIA driver does not answer" : facts.nvml.reason()};
    std::vector<JobGpu> gpus;
    if (has_cuda) {
        for (const CudaDevice& device : facts.cuda->devices)
            gpus.push_back({static_cast<int>(gpus.size()), device.name, device.uuid, device.pci,
                            device.compute_capability, &device});
    } else {
        for (const Gpu& gpu : facts.nvml->gpus)
            if (!gpu.error) gpus.push_back({gpu.index, gpu.name, gpu.uuid, gpu.pci, gpu.compute_capability});
    }
    for (JobGpu& gpu : gpus) {
        if (has_nvml)
            gpu.nvml_facts = first(facts.nvml->gpus, [&](const Gpu& other) {
                return !other.error && (other.pci.empty() ? other.uuid == gpu.uuid : other.pci == gpu.address);
            });
        if (gpu.nvml_facts != nullptr) gpu.index = gpu.nvml_facts->index;
        gpu.pci = pci_device_at(gpu.address, facts);
    }
    return gpus;
}

bool is_split(const JobGpu& gpu) { return gpu.nvml_facts != nullptr && gpu.nvml_facts->mig.value_or(false); }

/// CUDA lists no whole GPU beside a MIG instance. The whole ones are still there for a CUDA_VISIBLE_DEVICES that leaves
/// the instance out, so this puts them back, in NVML's order.
std::vector<JobGpu> with_gpus_hidden_by_mig(const std::vector<JobGpu>& listed, const Facts& facts) {
    if (listed.empty() || !all(listed, is_split)) return listed;
    std::vector<JobGpu> gpus;
    for (const Gpu& gpu : facts.nvml->gpus) {
        if (const JobGpu* same = first(listed, [&](const JobGpu& other) { return other.nvml_facts == &gpu; }))
            gpus.push_back(*same);
        else if (!gpu.error)
            gpus.push_back({gpu.index, gpu.name, gpu.uuid, gpu.pci, gpu.compute_capability, nullptr, &gpu,
                            pci_device_at(gpu.pci, facts)});
    }
    return all(gpus, is_split) ? listed : gpus;
}

const JobGpu* gpu_named(const std::string& entry, const std::vector<JobGpu>& granted) {
    if (entry.starts_with("GPU-")) { // any unique start of a UUID
        const auto matches = [&](const JobGpu& gpu) { return gpu.uuid.starts_with(entry); };
        return count_of(granted, matches) == 1 ? first(granted, matches) : nullptr;
    }
    char* end = nullptr;
    const long ordinal = std::strtol(entry.c_str(), &end, 10); // what follows the digits is ignored
    if (end == entry.c_str() || ordinal < 0 || ordinal >= std::ssize(granted)) return nullptr;
    return &granted[static_cast<std::size_t>(ordinal)];
}

void apply_visible_devices(GpuPlan& plan, const std::string& list) {
    Strings entries = mapped(split(list, ","), trim);
    if (entries.back().empty()) entries.pop_back();
    for (const std::string& entry : entries) {
        if (entry.starts_with("MIG-") && !plan.granted.empty()) {
            plan.mig_instances = true;
            plan.visible.push_back(plan.granted.front());
            continue;
        }
        const JobGpu* gpu = gpu_named(entry, plan.granted);
        if (gpu == nullptr) {
            plan.rejected_entry = entry;
            return;
        }
        if (any(plan.visible, [&](const JobGpu& other) { return other.index == gpu->index; })) {
            plan.repeated_entry = entry;
            plan.visible.clear();
            return;
        }
        plan.visible.push_back(*gpu);
    }
}

} // namespace

const CudaDevice& JobGpu::cuda() const {
    if (cuda_facts == nullptr) throw Unknown{"the CUDA driver did not describe " + label()};
    return *cuda_facts;
}

const Gpu& JobGpu::nvml() const {
    if (nvml_facts == nullptr) throw Unknown{"NVML did not describe " + label()};
    return *nvml_facts;
}

bool behind_nvswitch(const JobGpu& gpu) { return any(*gpu.nvml().nvlinks, &NvLink::to_switch); }

std::size_t nvlinks_up(const JobGpu& gpu) { return count_of(*gpu.nvml().nvlinks, &NvLink::up); }

bool is_occupied(const GpuMemory& memory) { return memory.used > std::max<std::uint64_t>(memory.total / 10, 1 << 30); }

bool is_busy(const JobGpu& gpu) {
    const Gpu& facts = gpu.nvml();
    if (!facts.reports_memory.value_or(true)) return !facts.processes->empty();
    // A container cannot see other containers' processes, only the memory that they hold.
    return !facts.processes.value_or({}).empty() || is_occupied(*facts.memory);
}

GpuPlan plan_gpus(const Facts& facts, const Settings& settings, const Shape& shape) {
    const std::vector<JobGpu> listed = listed_gpus(facts);
    GpuPlan plan{.granted = with_gpus_hidden_by_mig(listed, facts)};
    if (const Setting* list = settings.find("CUDA_VISIBLE_DEVICES"); list != nullptr && !list->is_in_file())
        apply_visible_devices(plan, list->value);
    else
        plan.visible = plan.granted;
    // A prolog judges every GPU of the node, whatever CUDA would show a job.
    if (plan.granted.size() > listed.size() && !plan.mig_instances && !facts.in_prolog) {
        const std::vector<JobGpu> instances =
            filtered(plan.visible, [](const JobGpu& gpu) { return gpu.cuda_facts != nullptr; });
        plan.narrowed_by_mig = !instances.empty() && instances.size() < plan.visible.size();
        if (plan.narrowed_by_mig) plan.visible = instances;
    }
    plan.used = plan.visible;
    if (shape.local_ranks && !shape.launchers && shape.local_ranks->value < std::ssize(plan.used))
        plan.used.resize(static_cast<std::size_t>(shape.local_ranks->value));
    return plan;
}

} // namespace preflight
