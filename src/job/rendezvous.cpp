#include "job/rendezvous.h"

#include "base/lists.h"
#include "job/launcher_traits.h"

namespace preflight {
namespace {

std::optional<Rendezvous> as_given(const Facts& facts, const Environment& environment, const Shape& shape) {
    for (const LaunchStage& stage : facts.job.launch)
        if (const auto meets = traits_of(stage).meets) return meets(stage, facts, environment, shape);
    for (const LauncherTraits& traits : all_launcher_traits())
        if (facts.job.launch.empty() && traits.is_described != nullptr && traits.is_described(environment))
            return traits.meets({traits.launcher}, facts, environment, shape);
    return meeting_by_variables(environment);
}

} // namespace

std::optional<int> port_number(const std::string& text) {
    const auto port = parse_integer(text);
    return port && *port > 0 && *port <= UINT16_MAX ? std::optional(static_cast<int>(*port)) : std::nullopt;
}

std::optional<Rendezvous> meeting_by_options(const LaunchStage& stage, const char* address, const char* port,
                                             const Shape& shape) {
    const std::string* host = lookup(stage.options, address);
    const std::string* number = lookup(stage.options, port);
    if (host == nullptr && !shape.one_node()) return std::nullopt; // the launcher finds it by itself
    Rendezvous meeting{host != nullptr && !shape.one_node() ? *host : "127.0.0.1"};
    meeting.origin = {
        .kind = Origin::Kind::command, .name = address, .text = sformat("--{}={}", address, meeting.host)};
    if (number != nullptr) meeting.port = port_number(*number);
    meeting.binds_port_here = shape.one_node() || (shape.node_rank && shape.node_rank->value == 0);
    return meeting;
}

std::optional<Rendezvous> meeting_by_variables(const Environment& environment) {
    const std::string* host = lookup(environment, "MASTER_ADDR");
    if (host == nullptr) return std::nullopt;
    Rendezvous meeting{.host = *host, .origin = {.name = "MASTER_ADDR", .text = "MASTER_ADDR=" + *host}};
    if (const std::string* port = lookup(environment, "MASTER_PORT")) meeting.port = port_number(*port);
    // Under torchrun the agent already holds the port. Otherwise rank 0 is about to.
    const std::string* rank = lookup(environment, "RANK");
    meeting.binds_port_here = !environment.contains("TORCHELASTIC_RESTART_COUNT") && rank != nullptr && *rank == "0";
    return meeting;
}

std::optional<Rendezvous> plan_rendezvous(const Facts& facts, const Environment& environment, const Shape& shape) {
    const std::optional<Rendezvous> meeting = as_given(facts, environment, shape);
    return meeting && meeting->host == computed_value ? std::nullopt : meeting;
}

} // namespace preflight
