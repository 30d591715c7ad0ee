#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_error_counters {

Outcome run(const Input& in) {
    if (const std::string why = why_ports_do_not_matter(in); !why.empty()) return not_applicable(why);
    const std::vector<Port> rails = active_rails(in);
    if (rails.empty()) return not_applicable("no rail is active");
    if (!any(rails, [](const Port& port) { return port.link.error_counters.known(); }))
        throw Unknown{rails.front().link.error_counters.reason()};
    Strings names;
    Strings evidence;
    for (const Port& port : rails)
        for (const auto& [name, count] : port.link.error_counters.value_or({})) {
            if (count <= (name == "link_downed" ? 2U : 0U)) continue; // a switch's reboot takes it down too
            add_once(names, port.label());
            evidence.push_back(sformat("{}: {} is {}", port.label(), name, count));
        }
    if (names.empty()) return passed();
    return Finding{
        Severity::info, Owner::node,
        sformat("Link errors were counted on {} at some time since the counters were cleared.", prose_list(names)),
        evidence, "see whether they rise under load"};
}

const Registration registration({
    .id = "rdma.error-counters",
    .summary = "A rail has counted link errors",
    .explanation = "These are lifetime totals, which may be months old, so they are only a note. --live reads them "
                   "before and after its trial, and warns if one rises.",
    .scope = Scope::node,
    .superseded_by = {"rdma.link-flaps"},
    .run = run,
});

} // namespace preflight::rdma_error_counters
