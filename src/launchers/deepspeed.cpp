#include <numeric>
#include <set>

#include "base/lists.h"
#include "job/launcher.h"
#include "job/launcher_traits.h"
#include "launchers/hosts.h"

namespace preflight::launcher_deepspeed {

constexpr Grammar grammar{.switches = "no-ssh module no-python no-local-rank no-ssh-check force-multi save-pid "
                                      "elastic-training bind-cores-to-rank quiet help",
                          .valued = "hostfile include exclude num-nodes num-gpus master-port master-addr node-rank "
                                    "launcher launcher-args",
                          .aliases = "H=hostfile i=include e=exclude num-accelerators=num-gpus q=quiet h=help",
                          .kept =
                              "hostfile no-ssh include num-nodes num-gpus master-addr master-port node-rank no-python",
                          .abbreviates = true};

constexpr int most_slots = 1024;

struct Host {
    std::string name;
    std::vector<int> slots; ///< empty for all the GPUs of this node, however many
};
using Hosts = std::vector<Host>;

std::vector<int> first_slots(int count) {
    std::vector<int> slots(static_cast<std::size_t>(std::min(count, most_slots)));
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
}

void refuse(Launch& launch, const std::string& why, const std::string& fix) {
    launch.object({.text = sformat("deepspeed will refuse its line at {}: {}.", launch.where(), why), .fix = fix});
}

Hosts read_host_file(Launch& launch, const std::string& path) {
    std::optional<std::string> text = launch.read_needed(path, "deepspeed");
    if (text && !has_text(*text, "\n")) std::replace(text->begin(), text->end(), '\r', '\n'); // as Python reads it
    Hosts hosts;
    std::set<std::string> seen;
    int number = 0;
    for (const std::string& line : split(text.value_or(""), "\n")) {
        ++number;
        const Strings parts = words(line);
        if (parts.empty() || parts.front().starts_with('#')) continue;
        const std::string count = parts.size() > 1 && parts[1].starts_with("slots=") ? split(parts[1], "=")[1] : "";
        const std::optional<int> slots = as_count(count.substr(0, count.find_first_not_of("0123456789")));
        const std::string place = sformat("{}:{}", launch.absolute(path), number);
        if (!slots || !seen.insert(parts.front()).second) {
            launch.refuse_file(place, sformat("{} {}, so deepspeed will stop.", place,
                                              slots ? "names a host for the second time" : "is not HOST slots=N"));
            return {};
        }
        if (line.starts_with(byte_order_mark))
            launch.refuse_file(
                place, place + " starts with a byte-order mark, which deepspeed takes for a part of the host's name.");
        if (*slots > 0) hosts.push_back({parts.front(), first_slots(*slots)});
    }
    if (text && hosts.empty())
        launch.refuse_file(launch.absolute(path), launch.absolute(path) + " names no host, so deepspeed will stop.");
    return hosts;
}

/// HOST[:0,1][@HOST...]
Hosts filter_hosts(Launch& launch, Hosts hosts, const std::string& filter, bool includes) {
    std::map<std::string, std::set<int>> named;
    for (const std::string& entry : split(filter, "@")) {
        const Strings parts = split(entry, ":");
        std::set<int>& slots = named[parts.front()];
        for (const std::string& slot : parts.size() > 1 ? split(parts[1], ",") : Strings())
            slots.insert(as_count(slot).value_or(-1));
    }
    for (const auto& [name, slots] : named) {
        const Host* host = first(hosts, [&, &wanted = name](const Host& each) { return each.name == wanted; });
        if (host != nullptr &&
            all(slots, [&](int slot) { return host->slots.empty() ? slot >= 0 : contains(host->slots, slot); }))
            continue;
        refuse(launch, sformat("its hosts have no {}{}", host == nullptr ? "" : "such slot on ", name),
               "name only the host file's hosts and slots, or localhost if there is no file");
        return {};
    }
    Hosts kept;
    for (Host& host : hosts) {
        const std::set<int>* slots = lookup(named, host.name);
        if (slots == nullptr || slots->empty()) {
            if (includes == (slots != nullptr)) kept.push_back(host);
            continue;
        }
        if (includes)
            host.slots.assign(slots->begin(), slots->end());
        else
            drop(host.slots, [&](int slot) { return slots->contains(slot); });
        if (!host.slots.empty()) kept.push_back(host);
    }
    return kept;
}

/// Empty if they cannot be known.
Hosts hosts_in_reach(Launch& launch, const LauncherOptions& options) {
    const std::string path = options.text("hostfile", "/job/hostfile");
    // Scripts give one of these to be rid of the default file.
    const bool is_named = options.has("hostfile") && !is_one_of(lower(path), {"", "/dev/null", "none"});
    // Only a few platforms make the default file, and their lines ask for several nodes or for no count.
    const bool is_for_one_node = !options.has("hostfile") && !(options.count("num-nodes") > 1) &&
                                 (options.has("num-gpus") || options.has("include") || launch.is_batch_job);
    if ((launch.kind_of(path) == FileKind::other && path != "/dev/null" && !is_for_one_node) ||
        (is_named && launch.kind_of(path) == FileKind::missing && launch.files.may_be_any)) {
        launch.pass_over("deepspeed's hosts");
        return {};
    }
    if (launch.has_file(path)) return read_host_file(launch, path);
    const bool wants_several = options.count("num-nodes") > 1;
    if (is_named || wants_several)
        launch.object({.kind = Objection::Kind::file,
                       .harm = wants_several ? Objection::Harm::fatal : Objection::Harm::possible,
                       .place = launch.absolute(path),
                       .text = sformat("{} does not exist, so deepspeed will {}.", launch.absolute(path),
                                       wants_several ? "refuse --num_nodes" : "use this node alone"),
                       .fix = "give --hostfile a file with a line HOST slots=N for each node"});
    const bool chooses = !(options.text("include") + options.text("exclude")).empty() || options.count("num-gpus") > 0;
    if (chooses && launch.variable("CUDA_VISIBLE_DEVICES") != nullptr) launch.unset("CUDA_VISIBLE_DEVICES");
    return {{"localhost"}};
}

Hosts hosts_of(Launch& launch, const LauncherOptions& options) {
    const bool counts = options.count("num-nodes") || options.count("num-gpus"); // -1 is the default
    const bool includes = !options.text("include").empty();
    const std::string filter = options.text("include") + options.text("exclude");
    if (!filter.empty() && (counts || (includes && !options.text("exclude").empty()))) {
        refuse(launch, "--include and --exclude go with neither each other nor a count", "give only one of them");
        return {};
    }
    Hosts hosts = hosts_in_reach(launch, options);
    if (hosts.empty() || !is_known(filter + options.text("num-nodes") + options.text("num-gpus"))) return {};
    if (hosts.front().slots.empty() && has_text(options.text("exclude"), ":")) {
        launch.lose("which GPUs --exclude leaves depends on how many there are");
        return {};
    }
    if (!filter.empty()) hosts = filter_hosts(launch, hosts, filter, includes);
    if (const auto nodes = options.count("num-nodes"); nodes > 0 && *nodes < std::ssize(hosts))
        hosts.resize(static_cast<std::size_t>(*nodes));
    if (const auto gpus = options.count("num-gpus"); gpus > 0)
        for (Host& host : hosts) host.slots = first_slots(*gpus);
    return hosts;
}

/// Both files beat the shell, and the later one wins.
void read_variable_files(Launch& launch) {
    const std::string name = launch.text_of("DS_ENV_FILE", ".deepspeed_env");
    for (const std::string& folder : {launch.text_of("HOME", "/root"), launch.folder}) {
        const std::string path = launch.absolute(name.starts_with('/') ? name : sformat("{}/{}", folder, name));
        if (launch.kind_of(path) == FileKind::other) launch.pass_over(".deepspeed_env", Reach::software);
        if (!launch.has_file(path)) continue;
        Strings lines = split(launch.read_needed(path, "deepspeed").value_or(""), "\n");
        if (lines.back().empty()) lines.pop_back();
        for (std::size_t i = 0; i < lines.size(); ++i) {
            const std::string place = sformat("{}:{}", path, i + 1);
            const std::size_t equals = lines[i].find('=');
            if (equals == std::string::npos)
                return launch.refuse_file(
                    place,
                    place + " has no '=', and deepspeed crashes on such a line, even if it is empty or a comment.");
            const std::string variable = trim(lines[i].substr(0, equals));
            const std::string value = trim(lines[i].substr(equals + 1)); // it goes through each node's shell
            launch.set(variable,
                       value.find_first_of("$`'\\") == std::string::npos ? join(words(value, "\""), "") : unknown_part,
                       place);
            launch.forwarded.push_back(variable);
        }
    }
}

void read(Launch& launch) {
    const LauncherOptions options = read_launcher_options(launch, grammar);
    LaunchStage stage = options.stage(Launcher::deepspeed, grammar);
    const Hosts hosts = hosts_of(launch, options);
    stage.placement = {.nodes = options.count("num-nodes"),
                       .node_rank = options.count("node-rank"),
                       .local_ranks = options.count("num-gpus"),
                       .source = "deepspeed's line"};
    Placement& placement = *stage.placement;
    if (!hosts.empty()) {
        const bool is_numbered =
            options.has("no-ssh") && placement.node_rank && *placement.node_rank < std::ssize(hosts);
        const Host& own =
            is_numbered ? hosts[static_cast<std::size_t>(*placement.node_rank)] : own_entry(launch, hosts);
        placement.nodes = static_cast<int>(hosts.size());
        placement.rank_for_each_gpu = own.slots.empty();
        if (!own.slots.empty()) {
            placement.local_ranks = static_cast<int>(own.slots.size());
            placement.ranks = 0;
            for (const Host& host : hosts) *placement.ranks += static_cast<int>(host.slots.size());
            placement.source =
                sformat("deepspeed's {} on {}", counted(static_cast<std::uint64_t>(*placement.ranks), "slot"),
                        counted(hosts.size(), "host"));
            launch.set("CUDA_VISIBLE_DEVICES",
                       join(mapped(own.slots, [](int slot) { return std::to_string(slot); }), ","));
        }
        launch.reading.submits = hosts.size() > 1 && !options.has("no-ssh") && !is_this_host(launch, own.name);
    }
    if ((hosts.size() > 1 || options.has("force-multi")) && !options.has("no-ssh")) read_variable_files(launch);
    launch.reading.may_start_other_nodes = !options.has("no-ssh");
    if (lower(options.text("launcher", "pdsh")) != "pdsh") launch.reading.passes_all_variables = true;
    launch.add_stage(stage);
    follow_ranks(launch, options);
}

Claim claim(const LaunchStage& stage, const Environment&) {
    if (stage.placement) return claim_by_placement(stage); // an old snapshot has none
    Claim claim{count_in_option(stage, "num-nodes"), count_in_option(stage, "node-rank"),
                count_in_option(stage, "num-gpus")};
    if (const std::string* include = lookup(stage.options, "include")) { // host:0,1@other
        const Strings hosts = split(*include, "@");
        const Strings slots = split(hosts.front(), ":");
        claim.nodes = Count{static_cast<int>(hosts.size()), origin_in_line(stage, "include", *include)};
        if (slots.size() > 1)
            claim.local_ranks = Count{static_cast<int>(split(slots[1], ",").size()), claim.nodes->origin};
    }
    if (!claim.local_ranks)
        claim.rank_for_each_gpu = Origin{.kind = Origin::Kind::launcher_default, .text = "deepspeed's default"};
    return claim;
}

bool starts_remote_ranks(const LaunchStage& stage, const Shape& shape) {
    return !stage.options.contains("no-ssh") && (shape.spans_nodes() || stage.options.contains("hostfile"));
}

bool forwards(const LaunchStage&, const Facts& facts, const std::string& name) {
    return name.starts_with("NCCL") || contains(facts.job.forwarded_variables, name);
}

std::string how_to_forward(const Strings&) { return "add a line NAME=VALUE for each to .deepspeed_env"; }

std::optional<Rendezvous> meets(const LaunchStage& stage, const Facts&, const Environment&, const Shape& shape) {
    return meeting_by_options(stage, "master-addr", "master-port", shape);
}

/// The name alone is also a value of other programs' options.
bool is_launch(const std::string& next_word) {
    return next_word.ends_with(".py") || starts_with_any(next_word, {"--num", "--hostfile", "--include", "--master"});
}

const TraitsEntry traits(LauncherTraits{.launcher = Launcher::deepspeed,
                                        .name = "deepspeed",
                                        .claim = claim,
                                        .starts_remote_ranks = starts_remote_ranks,
                                        .forwards = forwards,
                                        .how_to_forward = how_to_forward,
                                        .meets = meets});
const LauncherEntry entry(
    {.names = "deepspeed ds deepspeed.launcher.runner", .read = read, .is_launch = is_launch, .starts_ranks = true});

} // namespace preflight::launcher_deepspeed
