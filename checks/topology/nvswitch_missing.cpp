#include "engine/check.h"

namespace preflight::topology_nvswitch_missing {

Outcome run(const Input& in) {
    const int present = in.facts.devices->nvswitches;
    if (!in.profile.nvswitches || present == 0) return not_applicable("no NVSwitch is expected, or none is shown");
    if (present >= *in.profile.nvswitches) return passed();
    return Finding{
        .severity = Severity::fail,
        .owner = Owner::node,
        .subjects = {Subject::of(Aspect::fabric)},
        .message = sformat("The PCI bus shows {} of the {} NVSwitches that profile {} demands. NVLink traffic will be "
                           "slow, or CUDA will not start.",
                           present, *in.profile.nvswitches, in.profile.name),
        .fix = "power-cycle the node; if the switch stays away, have the board looked at"};
}

const Registration registration({
    .id = "topology.nvswitch-missing",
    .summary = "The PCI bus shows fewer NVSwitches than the profile",
    .explanation = "A virtual machine or sandbox may show none at all and work, so only a count between none and all "
                   "is a fault.",
    .scope = Scope::node,
    .needs = need::devices,
    .caused_by = {"gpu.missing", "gpu.wrong-model"},
    .lessens_hardware = true,
    .action = Action::reboot,
    .slows = Slows::unmodelled,
    .run = run,
});

} // namespace preflight::topology_nvswitch_missing
