#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_unequal_firmware {

Outcome run(const Input& in) {
    std::map<int, std::map<std::string, std::vector<Port>>> by_model;
    std::vector<Port> unread;
    for (const Port& port : active_rails(in)) {
        if (!port.adapter->pci) continue;
        const std::string& firmware = port.adapter->firmware;
        (Version::parse_prefix(firmware) ? by_model[port.adapter->pci->device_id][firmware] : unread).push_back(port);
    }
    Subjects subjects;
    Strings evidence;
    for (const auto& [model, by_firmware] : by_model) {
        if (by_firmware.size() < 2) continue;
        for (const auto& [firmware, ports] : by_firmware) {
            append(subjects, subjects_of(ports));
            evidence.push_back(sformat("{}: {}", firmware, port_list(ports)));
        }
    }
    if (evidence.empty() && !unread.empty()) throw Unknown{"sysfs gives no firmware version for " + port_list(unread)};
    if (evidence.empty()) return passed();
    return Finding{.severity = in.if_networked(Severity::warn),
                   .owner = Owner::node,
                   .subjects = subjects,
                   .message = "The rails run different firmware, so they may differ in speed and in their bugs.",
                   .evidence = evidence,
                   .fix = "flash the same firmware on all of them"};
}

const Registration registration({
    .id = "rdma.unequal-firmware",
    .summary = "Rails of one model run different firmware",
    .explanation = "That is the mark of a replaced card or an upgrade that stopped half way.",
    .scope = Scope::node,
    .needs = need::rails,
    .applies = {ports_matter()},
    .caused_by = {"rdma.unexpected-firmware"},
    .traits = {Aspect::firmware},
    .run = run,
});

} // namespace preflight::rdma_unequal_firmware
