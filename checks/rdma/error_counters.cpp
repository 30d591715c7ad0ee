#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_error_counters {

Outcome run(const Input& in) {
    const std::vector<Port>& rails = active_rails(in);
    if (rails.empty()) return not_applicable("no rail is active");
    Subjects subjects;
    Strings names;
    Strings evidence;
    for (const Port& port : rails)
        for (const auto& [name, count] : in.assume(port.sysfs->error_counters, {})) {
            if (count <= (name == "link_downed" ? 2U : 0U)) continue; // a switch's reboot takes it down too
            add_once(subjects, Subject::port(port.name()));
            add_once(names, port.label());
            evidence.push_back(sformat("{}: {} is {}", port.label(), name, count));
        }
    if (names.empty()) return passed();
    return Finding{.severity = Severity::info,
                   .owner = Owner::node,
                   .subjects = subjects,
                   .message = sformat("Link errors were counted on {} at some time since the counters were cleared.",
                                      prose_list(names)),
                   .evidence = evidence,
                   .fix = "see whether they rise under load",
                   .background = true};
}

const Registration registration({
    .id = "rdma.error-counters",
    .summary = "A rail has counted link errors",
    .explanation = "These are lifetime totals, which may be months old, so they are only a note. --live reads them "
                   "before and after its trial, and warns if one rises.",
    .scope = Scope::node,
    .needs = need::rails,
    .applies = {ports_matter()},
    .caused_by = {"rdma.link-flaps", "rdma.link-errors"},
    .run = run,
});

} // namespace preflight::rdma_error_counters
