#include "baseline.h"
#include "engine/check.h"
#include "rdma/ports.h"

namespace preflight::rdma_link_errors {

Outcome run(const Input& in) {
    const std::vector<const Counter*> counters = counters_with_ceiling(in, Aspect::link_errors);
    if (counters.empty()) return not_applicable("the profile sets no ceiling on link errors");
    if (const auto why = why_ports_do_not_matter(in)) return not_applicable(*why);
    std::vector<Port> ports;
    Strings ceilings;
    Strings evidence;
    for (const Port& port : active_rails(in)) {
        const std::size_t earlier = evidence.size();
        for (const Counter* counter : counters) {
            const std::uint64_t count = in.assume(counter->of_port(*port.sysfs), 0);
            if (!is_above_ceiling(in, *counter, count)) continue;
            add_once(ceilings, ceiling_text(in, *counter));
            evidence.push_back(sformat("{}: {}", port.label(), counted(count, counter->noun)));
        }
        if (evidence.size() > earlier) ports.push_back(port);
    }
    if (ports.empty()) return passed();
    return Finding{.severity = in.if_networked(Severity::warn),
                   .owner = Owner::node,
                   .subjects = subjects_of(ports),
                   .message = sformat("{} counted {}. If that goes on, it may stall or end a job.", port_list(ports),
                                      join(ceilings, ", and ")),
                   .evidence = evidence,
                   .fix = sformat("{}; then clear the counters with perfquery -R, or reboot", counters.front()->fix)};
}

const Registration registration({
    .id = "rdma.link-errors",
    .summary = "A rail has more link-downs or symbol errors than the profile allows",
    .explanation = "These are totals since the counters were cleared. No built-in profile has ceilings; `profile "
                   "learn` sets them well above what the site's nodes have. `fleet` also reports under this id a "
                   "counter that grows between two snapshots of a node.",
    .scope = Scope::node,
    .needs = need::rails,
    .caused_by = {"rdma.link-flaps"},
    .traits = {Aspect::link_errors},
    .run = run,
});

} // namespace preflight::rdma_link_errors
