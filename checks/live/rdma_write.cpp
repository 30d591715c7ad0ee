#include "engine/check.h"
#include "preconditions.h"

namespace preflight::live_rdma_write {

/// The job's own choices of partition and lane, which the trial followed.
std::vector<const Setting*> steering_settings(const Input& in) {
    std::vector<const Setting*> settings;
    for (const char* name : {"NCCL_IB_PKEY", "NCCL_IB_SL", "NCCL_IB_TC"})
        if (in.plan.settings.number(name, 0) > 0) settings.push_back(in.setting(name));
    return settings;
}

/// The driver checks those values when it is given them. One that every port refuses is the job's mistake.
bool refuses_settings(const PortTrial& port) {
    constexpr int invalid_argument = 22;
    return port.error && port.error->call == "ibv_modify_qp" && port.error->code == invalid_argument;
}

Outcome run(const Input& in) {
    constexpr int no_memory = 12;
    if (!in.plan.network->uses_rdma()) return not_applicable("RDMA is not used");
    const RdmaTrial& trial = *in.facts.trials->rdma;
    const Severity severity = in.if_networked(Severity::fail);
    if (!trial.failure.empty())
        return Finding{.severity = severity,
                       .owner = Owner::node,
                       .subjects = {Subject::every(Subject::Kind::port)},
                       .message = sformat("A trial RDMA write {}.", trial.failure),
                       .fix = "read the kernel log, and reset the adapter"};
    Strings names;
    Strings evidence;
    Strings rising;
    Subjects noisy;
    bool locked_out = false;
    for (const PortTrial& port : trial.ports) {
        if (!port.rising_counters.empty()) {
            rising.push_back(sformat("{}: {}", port.port, prose_list(port.rising_counters)));
            noisy.push_back(Subject::port(port.port));
        }
        if (!port.error && in.assume(port.wrote, true)) continue;
        names.push_back(port.port);
        evidence.push_back(sformat("{}, {} memory: {}", port.port, port.gpu_memory ? "GPU" : "host",
                                   port.error ? port.error->describe() : "the data arrived damaged"));
        locked_out |= port.error && port.error->call == "ibv_reg_mr" && !port.gpu_memory &&
                      (port.error->code == no_memory || port.error->code == 1);
    }
    const Strings steering = mapped(steering_settings(in), &Setting::describe);
    append(evidence, steering);
    if (!names.empty() && !steering.empty() && all(trial.ports, refuses_settings))
        return Finding{.severity = severity,
                       .owner = Owner::job,
                       .subjects = mapped(names, Subject::port),
                       .message =
                           sformat("No port accepts a connection with {}. NCCL's will fail too.", prose_list(steering)),
                       .evidence = {trial.ports.front().error->describe()},
                       .fix = "ask the fabric's administrator for the values; NCCL_IB_PKEY is an index into the port's "
                              "table of keys, and not the key itself"};
    if (!names.empty())
        return Finding{.severity = severity,
                       .owner = locked_out ? Owner::job : Owner::node,
                       .subjects = mapped(names, Subject::port),
                       .message = sformat("A trial RDMA write failed on {}. The job's would too.", prose_list(names)),
                       .evidence = evidence,
                       .fix = locked_out
                                  ? "raise the memlock limit, or add CAP_IPC_LOCK"
                                  : "read the kernel log; for GPU memory, check nvidia_peermem, ACS and the IOMMU"};
    if (!rising.empty())
        return Finding{.severity = in.if_networked(Severity::warn),
                       .owner = Owner::node,
                       .subjects = noisy,
                       .message = "Link error counters rose during a trial RDMA write.",
                       .evidence = rising,
                       .fix = "clean or replace the cable"};
    if (trial.ports.empty()) throw Unknown{"no port was tried"};
    return passed();
}

const Registration registration({
    .id = "live.rdma-write",
    .summary = "Registering memory or a real RDMA write fails on a port",
    .explanation = "With --live, on each port that the plan uses, the tool registers a buffer and writes to itself "
                   "with NCCL's GID, P_Key, service level and traffic class, then does the same into GPU memory where "
                   "GPUDirect is predicted. EFA has "
                   "no such connection, so only its registration is tried.",
    .needs = need::rails,
    .applies = {may_use_network()},
    .caused_by = {"limits.memlock", "rdma.bad-gid"},
    .trial = TrialKind::rdma_write,
    .second_family = "rdma",
    .run = run,
});

} // namespace preflight::live_rdma_write
