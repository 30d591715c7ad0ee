#include "engine/check.h"
#include "job/reading.h"
#include "platform.h"

namespace preflight::job_same_node_rank {

/// The meeting point's address, if it belongs to another machine.
std::optional<Address> foreign_meeting_point(const Input& in) {
    if (!in.plan.rendezvous || in.plan.rendezvous->host == "localhost") return std::nullopt;
    const std::optional<Address> address = address_for_host(in.facts, in.plan.rendezvous->host);
    if (!address || address->is_loopback()) return std::nullopt;
    return contains(mapped(in.facts.system->network->addresses, &InterfaceAddress::address), *address) ? std::nullopt
                                                                                                       : address;
}

Finding same_rank(const Input& in, Severity severity, std::string message) {
    return {.severity = severity,
            .subjects = {Subject::of(Aspect::rendezvous)},
            .message = std::move(message),
            .evidence = {in.plan.shape.node_rank->origin.text, in.plan.shape.nodes->origin.text},
            .fix = "give each node its own rank, as in srun bash -c '... --node-rank $SLURM_NODEID' with single "
                   "quotes, or use the c10d rendezvous"};
}

Outcome run(const Input& in) {
    const Shape& shape = in.plan.shape;
    const LaunchStage* launcher = node_launcher(in);
    if (launcher == nullptr || !shape.spans_nodes() || shape.draws_node_ranks || !shape.node_rank ||
        contains(std::array{Origin::Kind::scheduler, Origin::Kind::flag}, shape.node_rank->origin.kind))
        return not_applicable("the line gives no fixed node rank in a job of several nodes");
    if (const LaunchStage* tasks = task_launcher(in)) {
        if (!shape.task_nodes || shape.task_nodes->value < 2) return passed();
        return same_rank(
            in, Severity::fail,
            sformat(
                "{} gives node rank {} to each of its {} nodes, so they will wait for each other until they time out.",
                traits_of(*tasks).name, shape.node_rank->value, shape.task_nodes->value));
    }
    const std::optional<Address> master = shape.node_rank->value == 0 ? foreign_meeting_point(in) : std::nullopt;
    if (!master) return passed();
    const bool is_later_task =
        in.setting("SLURM_STEP_ID") != nullptr && parse_integer(in.plan.settings.text("SLURM_NODEID")) > 0;
    // An address outside our subnets, or one seen from a container, may be forwarded to this node.
    const bool is_neighbour =
        !in_container(in) && any(in.facts.system->network->addresses, [&](const InterfaceAddress& own) {
            return own.address.is_ipv4() == master->is_ipv4() && own.address.shares_prefix(*master, own.prefix_length);
        });
    const bool is_stated = launcher->options.contains("node-rank") || launcher->options.contains("machine-rank");
    if (!is_later_task && !(is_neighbour && is_stated)) return passed();
    return same_rank(in, is_later_task ? Severity::fail : Severity::warn,
                     sformat("This node has node rank 0, which belongs to the meeting point {}, and that is another "
                             "machine. {} nodes will wait for each other until they time out.",
                             in.plan.rendezvous->host,
                             is_later_task ? "The" : "Unless it forwards the port to this one, the"));
}

const Registration registration({
    .id = "job.same-node-rank",
    .summary = "Every node is told that it has the same rank",
    .explanation = "With the static rendezvous each node needs its own number. In `srun torchrun --node-rank "
                   "$SLURM_NODEID` the batch shell puts 0 there for all of them, and one accelerate file on every node "
                   "does the same. c10d numbers the nodes itself.",
    .needs = need::sockets,
    .applies = {has_command()},
    .caused_by = {"job.bad-line"},
    .rests_on = RestsOn::launch_line,
    .run = run,
});

} // namespace preflight::job_same_node_rank
