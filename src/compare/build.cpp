#include "compare/build.h"

#include <set>

#include "compare/tally.h"
#include "plan/network.h"

namespace preflight {
namespace {

std::string kind_of_port(const Adapter& adapter, const AdapterPort& port) {
    return Port{.adapter = &adapter, .link = {.link_layer = port.link_layer}}.kind();
}

} // namespace

Build build_of(const Facts& facts) {
    Build build{.product = facts.system.known() ? facts.system->platform.product : ""};
    if (!facts.devices.known()) return build;
    Tally<int> models;
    for (const PciDevice& gpu : facts.devices->gpus) ++models[gpu.device_id];
    Tally<std::string> ports;
    for (const Adapter& adapter : facts.devices->adapters)
        for (const AdapterPort& port : adapter.ports)
            if (!adapter.internal.value_or(false)) ++ports[kind_of_port(adapter, port)];
    build.gpu_device_id = commonest(models);
    build.gpus = facts.devices->gpus.size();
    build.fabric = facts.devices->slingshot.value_or({}).empty() ? commonest(ports) : "Slingshot";
    build.is_plain_server = build.gpus == 0 && facts.devices->nvswitches == 0 && build.fabric.empty() &&
                            facts.nvml.known() && !facts.nvml->library.loaded();
    return build;
}

std::string gpu_model_of(const Facts& facts) {
    Tally<std::string> names;
    if (facts.nvml.known())
        for (const Gpu& gpu : facts.nvml->gpus) ++names[gpu.name];
    names.erase("");
    const std::string name = commonest(names);
    return name.starts_with("NVIDIA ") ? name.substr(name.find(' ') + 1) : name;
}

} // namespace preflight
