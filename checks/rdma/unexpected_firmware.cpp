#include "baseline.h"
#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_unexpected_firmware {

Outcome run(const Input& in) {
    if (in.profile.firmware.empty()) return not_applicable("the profile pins no firmware");
    if (const auto why = why_ports_do_not_matter(in)) return not_applicable(*why);
    std::vector<Port> odd;
    Strings found;
    for (const Port& port : active_rails(in)) {
        const std::string& firmware = port.adapter->firmware;
        if (firmware.empty()) in.doubt = Unknown{"sysfs gives no firmware version for " + port.label()};
        if (firmware.empty() || is_pinned(firmware, in.profile.firmware)) continue;
        // A job may choose an adapter that is meant for storage, and the profile is not about those.
        if (!any(counted_ports(in), [&](const Port& other) { return other.adapter == port.adapter; })) continue;
        odd.push_back(port);
        add_once(found, firmware);
    }
    if (odd.empty()) return passed();
    return Finding{.severity = in.if_networked(Severity::warn),
                   .owner = Owner::node,
                   .subjects = subjects_of(odd),
                   .affects = {Subject::every(Subject::Kind::port)},
                   .message =
                       sformat("The firmware of {} is {}, and {}. Speed and bugs may differ from the other rails'.",
                               port_list(odd), prose_list(found), pinned_text(in, in.profile.firmware)),
                   .fix = "flash the site's firmware, or add this one to the profile's network.firmware"};
}

const Registration registration({
    .id = "rdma.unexpected-firmware",
    .summary = "A rail's firmware is not one that the profile pins",
    .explanation = "That is the mark of a replaced card or a missed update. No built-in profile pins firmware; "
                   "`profile learn` does.",
    .scope = Scope::node,
    .needs = need::rails,
    .traits = {Aspect::firmware},
    .run = run,
});

} // namespace preflight::rdma_unexpected_firmware
