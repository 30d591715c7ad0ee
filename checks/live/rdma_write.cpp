#include "engine/check.h"
#include "live/without_live.h"

namespace preflight::live_rdma_write {

Outcome run(const Input& in) {
    constexpr int no_memory = 12;
    if (!in.facts.trials) return without_live();
    if (in.plan.stays_on_node()) return not_applicable("the job stays on one node");
    if (!in.plan.network->uses_rdma()) return not_applicable("RDMA is not used");
    const RdmaTrial& trial = *in.facts.trials->rdma;
    const Severity severity = in.if_networked(Severity::fail);
    if (!trial.failure.empty())
        return Finding{severity,
                       Owner::node,
                       sformat("A trial RDMA write {}.", trial.failure),
                       {},
                       "read the kernel log, and reset the adapter"};
    Strings names;
    Strings evidence;
    Strings rising;
    bool locked_out = false;
    for (const PortTrial& port : trial.ports) {
        if (!port.rising_counters.empty())
            rising.push_back(sformat("{}: {}", port.port, prose_list(port.rising_counters)));
        if (!port.error && port.wrote.value_or(true)) continue;
        names.push_back(port.port);
        evidence.push_back(sformat("{}, {} memory: {}", port.port, port.gpu_memory ? "GPU" : "host",
                                   port.error ? port.error->describe() : "the data arrived damaged"));
        locked_out |= port.error && port.error->call == "ibv_reg_mr" && !port.gpu_memory &&
                      (port.error->code == no_memory || port.error->code == 1);
    }
    if (!names.empty())
        return Finding{severity, locked_out ? Owner::job : Owner::node,
                       sformat("A trial RDMA write failed on {}. The job's would too.", prose_list(names)), evidence,
                       locked_out ? "raise the memlock limit, or add CAP_IPC_LOCK"
                                  : "read the kernel log; for GPU memory, check nvidia_peermem, ACS and the IOMMU"};
    if (!rising.empty())
        return Finding{in.if_networked(Severity::warn), Owner::node,
                       "Link error counters rose during a trial RDMA write.", rising, "clean or replace the cable"};
    if (const PortTrial* untried = first(trial.ports, [](const PortTrial& port) { return !port.wrote.known(); }))
        throw Unknown{untried->wrote.reason()};
    return passed();
}

const Registration registration({
    .id = "live.rdma-write",
    .summary = "Registering memory or a real RDMA write fails on a port",
    .explanation = "With --live, on each port that the plan uses, the tool registers a buffer and writes to itself "
                   "with the predicted GID, then does the same into GPU memory where GPUDirect is predicted. EFA has "
                   "no such connection, so only its registration is tried.",
    .superseded_by = {"limits.memlock", "rdma.bad-gid"},
    .run = run,
});

} // namespace preflight::live_rdma_write
