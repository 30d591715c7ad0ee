#include "engine/check.h"

namespace preflight::socket_port_taken {

/// c10d does not mind a port that is taken: it joins whatever listens there.
bool joins_another_job(const Input& in) {
    const std::optional<Rendezvous>& meeting = in.plan.rendezvous;
    if (!meeting || !meeting->port || !in.plan.shape.draws_node_ranks || !in.plan.shape.one_node() ||
        in.facts.job.launch.empty())
        return false;
    return is_one_of(meeting->host, {"localhost", "127.0.0.1", in.facts.host}) &&
           contains(*in.facts.system->network->listening_ports, *meeting->port);
}

Outcome run(const Input& in) {
    const std::optional<Rendezvous>& meeting = in.plan.rendezvous;
    if (joins_another_job(in))
        return Finding{.subjects = {Subject::of(Aspect::rendezvous)},
                       .message = sformat("Port {} is already taken, so torchrun will join what listens there. If that "
                                          "is another job, this one will fail when it ends.",
                                          *meeting->port),
                       .fix = "use --standalone, which takes a free port"};
    if (!meeting || !meeting->binds_port_here || !meeting->port)
        return not_applicable("the job listens on no fixed port here");
    if (!contains(*in.facts.system->network->listening_ports, *meeting->port)) return passed();
    return Finding{
        .severity = Severity::fail,
        .owner = Owner::job,
        .subjects = {Subject::of(Aspect::rendezvous)},
        .message =
            sformat("Port {} is already taken on this node, so the launcher will stop with \"address already in use\".",
                    *meeting->port),
        .fix = sformat("choose another port, or end the process that `ss -ltnp 'sport = {}'` shows", *meeting->port)};
}

const Registration registration({
    .id = "socket.port-taken",
    .summary = "The rendezvous port is already in use on the node that must listen on it",
    .explanation = "Often a rank of an earlier job is still running. NCCL's own ports are ephemeral and cannot "
                   "clash.",
    .scope = Scope::pod,
    .needs = need::system + need::libraries,
    .run = run,
});

} // namespace preflight::socket_port_taken
