#include "job/launcher_traits.h"
#include "job/slurm.h"
#include "launchers/torchrun_grammar.h"

namespace preflight::launcher_torchrun {

std::string variable_for(const std::string& option) { return "PET_" + upper(join(split(option, "-"), "_")); }

/// It has a parser of its own for the endpoint, which the static rendezvous makes of --master-addr.
void check_address(Launch& launch, const LauncherOptions& options) {
    const std::string endpoint = trim(options.text("rdzv-endpoint"));
    const bool uses_address = options.has("master-addr") && options.text("rdzv-backend", "static") == "static" &&
                              (options.has("master-port") || options.count("nnodes") > 1);
    if (options.has("standalone") || (endpoint.empty() && !uses_address)) return;
    std::string why =
        why_no_host(endpoint.empty() ? options.text("master-addr") : endpoint.substr(0, endpoint.rfind(':')));
    const Strings hosts = slurm_hosts(launch, launch.text_of("SLURM_JOB_NODELIST"));
    if (hosts.size() > 1 && split(launch.peek(), ":").front() == hosts[1])
        why = "holds the names of several nodes, of which it takes the second for the program";
    if (why.empty()) return;
    launch.object({.kind = Objection::Kind::meeting,
                   .text = sformat("The host in torchrun's --{} at {} {}, so it will stop.",
                                   endpoint.empty() ? "master-addr" : "rdzv-endpoint", launch.where(), why),
                   .fix = endpoint.starts_with(':') || (endpoint + options.text("master-addr")).empty()
                              ? launch.fix_for_empty_value()
                              : "give it one name, as from $(scontrol show hostnames "
                                "\"$SLURM_JOB_NODELIST\" | head -n 1)"});
    launch.lose("torchrun's line is malformed");
}

void read(Launch& launch) {
    const LauncherOptions options = read_launcher_options(launch, torchrun_grammar);
    LaunchStage stage = options.stage(Launcher::torchrun, torchrun_grammar);
    for (const std::string& name : words("nnodes nproc-per-node node-rank master-addr master-port rdzv-endpoint")) {
        const std::string value = options.text(name, "1");
        // As when a script's variable is unset.
        if (value.starts_with("--") || value.ends_with(".py") ||
            (value.empty() && name != "rdzv-endpoint" && name != "master-addr")) {
            launch.object({.text = sformat("torchrun's --{} has no value at {}, so it will refuse the line.", name,
                                           launch.where()),
                           .fix = launch.fix_for_empty_value()});
            launch.lose("torchrun's line is malformed");
        }
        if (!options.has(name)) refuse_unexpanded(launch, variable_for(name), launch.text_of(variable_for(name)));
        if (name == "master-port" && options.text(name, launch.text_of(variable_for(name))).starts_with("tcp://"))
            refuse_service_link(launch, "MASTER_PORT", "torchrun");
        if (!options.has(name) && !is_known(launch.text_of(variable_for(name)))) stage.options[name] = computed_value;
    }
    const std::string conf = options.text("rdzv-conf", launch.text_of("PET_RDZV_CONF"));
    if (has_text(conf, "is_host") || !is_known(conf)) stage.options["is-host"] = "given";
    if (!launch.reading.lost) check_address(launch, options);
    launch.run_id = options.text("rdzv-id");
    launch.add_stage(stage);
    follow_ranks(launch, options);
}

/// From its line, else from its PET_ variable.
std::optional<GivenValue> option_given(const LaunchStage& stage, const Environment& environment,
                                       const std::string& name) {
    if (const std::string* value = lookup(stage.options, name))
        return GivenValue{*value, origin_in_line(stage, name, *value)};
    const std::string variable = variable_for(name);
    if (const std::string* value = lookup(environment, variable))
        return GivenValue{*value, origin_in_variable(variable, *value)};
    return std::nullopt;
}

Claim claim_of(const LaunchStage& stage, const Environment& environment, bool has_defaults) {
    const auto count = [&](const std::string& name, int usual) -> MaybeCount {
        if (const auto given = option_given(stage, environment, name)) return count_from(given->value, given->origin);
        if (!has_defaults) return std::nullopt;
        return Count{usual,
                     {.kind = Origin::Kind::launcher_default, .name = name, .text = "torchrun's default --" + name}};
    };
    Claim claim{count("nnodes", 1), count("node-rank", 0), count("nproc-per-node", 1)};
    if (const auto given = option_given(stage, environment, "nproc-per-node"))
        if (is_one_of(given->value, {"gpu", "auto"})) claim.rank_for_each_gpu = given->origin;
    const auto backend = option_given(stage, environment, "rdzv-backend");
    claim.draws_node_ranks = backend && backend->value != "static";
    return claim;
}

Claim claim(const LaunchStage& stage, const Environment& environment) { return claim_of(stage, environment, true); }

/// A worker's variables, and after them those that an operator sets for a torchrun that is yet to come.
Claim inherited_claim(const Job& job, const Environment& environment) {
    if (!job.launch.empty()) return {};
    Claim claim = claim_of({}, environment, false);
    const auto prefer = [](MaybeCount& count, const MaybeCount& better, int least) {
        if (better && better->value >= least) count = better;
    };
    const MaybeCount local = count_in_variable(environment, "LOCAL_WORLD_SIZE");
    prefer(claim.nodes, divided(count_in_variable(environment, "WORLD_SIZE"), local), 1);
    prefer(claim.nodes, count_in_variable(environment, "GROUP_WORLD_SIZE"), 1);
    prefer(claim.node_rank, count_in_variable(environment, "GROUP_RANK NODE_RANK"), 0);
    prefer(claim.local_ranks, local, 1);
    if (local && local->value > 0) claim.rank_for_each_gpu.reset();
    claim.local_rank = count_in_variable(environment, "LOCAL_RANK");
    return claim;
}

GivenValue by_default(const char* value, const char* text) {
    return {value, {.kind = Origin::Kind::launcher_default, .text = text}};
}

Rendezvous at_endpoint(const GivenValue& endpoint) {
    const std::string& text = endpoint.value;
    const std::size_t colon = text.ends_with(']') ? std::string::npos : text.rfind(':');
    const Strings host = words(text.substr(0, colon), "[]");
    return {host.empty() ? "localhost" : host.front(),
            colon == std::string::npos ? std::nullopt : port_number(text.substr(colon + 1)), endpoint.origin};
}

/// From 2.12, one node that names no port gets a random one.
bool picks_random_port(const Facts& facts, const Shape& shape) {
    if (!shape.one_node()) return false;
    if (!facts.software.known() || !facts.software->program.torch) return true; // in doubt, no alarm
    return Version::parse_prefix(facts.software->program.torch->version).value_or(Version{}) >= Version{2, 12};
}

std::optional<Rendezvous> meets(const LaunchStage& stage, const Facts& facts, const Environment& environment,
                                const Shape& shape) {
    const auto given = [&](const char* name) { return option_given(stage, environment, name); };
    const bool own_name = !given("local-addr");
    if (const auto standalone = given("standalone"); standalone && standalone->value != "0")
        return Rendezvous{.host = "localhost",
                          .origin = {.kind = standalone->origin.kind, .text = "--standalone"},
                          .standalone = true,
                          .uses_own_name = own_name};
    const auto endpoint = given("rdzv-endpoint");
    const bool has_endpoint = endpoint && !endpoint->value.empty();
    if (const auto backend = given("rdzv-backend"); backend && backend->value != "static") {
        Rendezvous meeting = at_endpoint(has_endpoint ? *endpoint : by_default("localhost", "no --rdzv-endpoint"));
        meeting.uses_own_name = own_name; // and if the port is taken, it joins whatever listens there
        return meeting;
    }
    const auto address = given("master-addr").value_or(by_default("127.0.0.1", "torchrun's default --master-addr"));
    Rendezvous meeting{address.value, usual_master_port, address.origin};
    if (has_endpoint)
        meeting = at_endpoint(*endpoint);
    else if (const auto port = given("master-port"))
        meeting.port = port_number(port->value);
    else if (picks_random_port(facts, shape))
        meeting.port.reset();
    meeting.binds_port_here = shape.node_rank && shape.node_rank->value == 0;
    return meeting;
}

bool is_described(const Environment& environment) {
    const bool is_worker = environment.contains("TORCHELASTIC_RESTART_COUNT");
    return !is_worker && (environment.contains("PET_MASTER_ADDR") || environment.contains("PET_RDZV_ENDPOINT"));
}

const LauncherEntry entry({.names = "torchrun torch.distributed.run torch.distributed.launch",
                           .read = read,
                           .is_launch = whatever_follows,
                           .starts_ranks = true});
const TraitsEntry traits(LauncherTraits{.launcher = Launcher::torchrun,
                                        .name = "torchrun",
                                        .claim = claim,
                                        .inherited_claim = inherited_claim,
                                        .meets = meets,
                                        .is_described = is_described});

} // namespace preflight::launcher_torchrun
