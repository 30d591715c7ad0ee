#include "cli/option_table.h"

#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/host_set.h"

namespace preflight {
namespace {

constexpr int largest_count = 100'000'000;

int whole_number(const std::string& text, int least, int most = largest_count) {
    const auto number = parse_integer(text);
    if (!number || *number < least || *number > most)
        throw InputError(sformat("'{}' should be a whole number from {} to {}", text, least, most));
    return static_cast<int>(*number);
}

template <class Enum>
Enum choice(const char* kind, const std::string& text) {
    if (const std::optional<Enum> value = value_named<Enum>(text)) return *value;
    throw InputError(unknown_name(kind, text, names_of(Enum{})));
}

Mesh read_mesh(const std::string& text) {
    const Strings parts = split(text, ":");
    if (parts.size() > 2 || text.find_first_not_of("0123456789x:") != std::string::npos)
        throw InputError(sformat("'{}' should look like 4x2, or 4x2:32 for 32 such meshes", text));
    return {.dimensions = mapped(split(parts[0], "x"), [](const std::string& size) { return whole_number(size, 1); }),
            .count = parts.size() > 1 ? whole_number(parts[1], 1) : 1};
}

ParallelSizes read_parallel_sizes(const Strings& items) {
    const Strings kinds = {"tp", "cp", "dp", "pp", "ep"};
    ParallelSizes sizes;
    for (const std::string& item : items) {
        const Strings parts = split(lower(item), "=");
        if (parts.size() != 2) throw InputError(sformat("'{}' should look like tp=2,pp=2,dp=4", item));
        if (!contains(kinds, parts[0])) throw InputError(sformat("'{}' should be one of {}", parts[0], join(kinds)));
        if (!sizes.emplace(parts[0], whole_number(parts[1], 1)).second)
            throw InputError(sformat("{} is given twice", parts[0]));
    }
    return sizes;
}

ProcessGroups read_groups(const std::string& text) {
    const Strings parts = split(text, ":");
    const Strings ranks = split(parts[0], "/");
    if (parts.size() > 2 || ranks.size() != 2)
        throw InputError(sformat("'{}' should look like 2/4:8, for 8 groups with 2 of their 4 ranks here", text));
    const int local_ranks = whole_number(ranks[0], 1);
    return {local_ranks, whole_number(ranks[1], local_ranks), parts.size() > 1 ? whole_number(parts[1], 1) : 1};
}

OutputFile read_output(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals + 1 == text.size())
        throw InputError(sformat("'{}' should look like json=report.json", text));
    return {.format = choice<Format>("format", text.substr(0, equals)), .path = text.substr(equals + 1)};
}

void read_fail_exit(Options& options, const std::string& text) {
    for (const std::string& item : words(text, ", ")) {
        const Strings parts = split(item, "=");
        if (parts.size() != 2) throw InputError(sformat("'{}' should look like node=10,job=11", text));
        int& status =
            choice<Owner>("owner", parts[0]) == Owner::node ? options.node_fault_exit : options.job_fault_exit;
        status = whole_number(parts[1], 1, UINT8_MAX);
    }
}

std::string variable_to_keep(const std::string& name) {
    if (!is_variable_name(name)) throw InputError(sformat("'{}' is not the name of a variable", name));
    return name;
}

void read_host_names(Options& options, const Strings& lists) {
    HostSet hosts;
    for (const std::string& list : lists) hosts.add(list);
    options.hosts = hosts.names();
    if (options.hosts.empty()) throw InputError("it names no host");
}

double read_seconds(const std::string& text) {
    constexpr double day = 86400;
    char* end = nullptr;
    const double seconds = std::strtod(text.c_str(), &end);
    if (*end != '\0' || std::isnan(seconds) || seconds <= 0 || seconds > day)
        throw InputError(sformat("'{}' should be a number of seconds, above 0 and up to {}", text, day));
    return seconds;
}

Option switch_option(const char* name, bool& (*field)(Options&), const char* help) {
    const auto store = [field](Options& options, const Strings& values) {
        const std::optional<bool> is_on = values.empty() ? true : truth_of(values.front());
        if (!is_on)
            throw InputError(sformat("'{}' should be true or false, yes or no, on or off, or 1 or 0", values.front()));
        field(options) = *is_on;
    };
    return {.name = name, .help = help, .takes = Takes::nothing, .store = store};
}

Option value_option(const char* name, const char* value_name, void (*store)(Options&, const std::string&),
                    const char* help) {
    return {.name = name,
            .value_name = value_name,
            .help = help,
            .store = [store](Options& options, const Strings& values) { store(options, values.front()); }};
}

using StoreAll = void (*)(Options&, const Strings&);

Option repeated_option(const char* name, const char* value_name, StoreAll store, const char* help) {
    return {.name = name, .value_name = value_name, .help = help, .takes = Takes::one_value_each_time, .store = store};
}

/// It may be repeated, and each value may be several with commas between them.
Option list_option(const char* name, const char* value_name, StoreAll store, const char* help) {
    Option option = repeated_option(name, value_name, store, help);
    option.store = [store](Options& options, const Strings& lists) { store(options, words(join(lists, ","), ", ")); };
    return option;
}

Option only_typed(Option option) {
    option.has_default = false;
    return option;
}

std::vector<Option> options_on_the_job() {
    return {
        value_option(
            "profile", "NAME|FILE", [](Options& o, const std::string& text) { o.profile.name = text; },
            "what the node should be (default: auto; see `profile list`)"),
        value_option(
            "nnodes", "N", [](Options& o, const std::string& text) { o.job.nnodes = whole_number(text, 1); },
            "nodes in the job"),
        value_option(
            "nproc-per-node", "N",
            [](Options& o, const std::string& text) { o.job.nproc_per_node = whole_number(text, 1); },
            "ranks on this node"),
        value_option(
            "node-rank", "N", [](Options& o, const std::string& text) { o.job.node_rank = whole_number(text, 0); },
            "this node's number in the job"),
        value_option(
            "communicators", "N",
            [](Options& o, const std::string& text) { o.job.communicators = whole_number(text, 0); },
            "communicators alive at once with two or more GPUs of this node"),
        list_option(
            "mesh", "AxB[:COUNT]", [](Options& o, const Strings& items) { o.job.meshes = mapped(items, read_mesh); },
            "the same, as COUNT device meshes over this node's GPUs or over the whole job"),
        list_option(
            "parallel", "tp=N,...",
            [](Options& o, const Strings& items) { o.job.parallel = read_parallel_sizes(items); },
            "the same, as the job's tp, cp, dp and pp, the first innermost, and ep (default dp: the ranks that are "
            "left)"),
        list_option(
            "groups", "HERE/SIZE[:COUNT]",
            [](Options& o, const Strings& items) { o.job.groups = mapped(items, read_groups); },
            "the same, as COUNT groups of SIZE ranks that each have HERE on this node"),
        value_option(
            "libnccl", "FILE", [](Options& o, const std::string& path) { o.job.mapped_nccl = path; },
            "the libnccl that the program has loaded already, in place of the one that it would find"),
        switch_option(
            "in-program", [](Options& o) -> bool& { return o.job.in_program; },
            "a running program asks, and each of its ranks for itself"),
        value_option(
            "program", "FILE", [](Options& o, const std::string& path) { o.program = path; },
            "the executable or Python whose NCCL matters (default: COMMAND's, else the Python on PATH)"),
        value_option(
            "context", "C",
            [](Options& o, const std::string& text) { o.criteria.context = choice<Context>("context", text); },
            "where this runs: job (default), prolog, task-prolog or init"),
    };
}

std::vector<Option> options_on_the_run() {
    return {
        value_option(
            "format", "F", [](Options& o, const std::string& text) { o.format = choice<Format>("format", text); },
            ""), // its help lists the command's formats
        repeated_option(
            "output", "F=FILE", [](Options& o, const Strings& files) { o.outputs = mapped(files, read_output); },
            "also write format F to FILE"),
        list_option(
            "only", "LIST", [](Options& o, const Strings& names) { o.criteria.only = names; },
            "run only these checks or families"),
        list_option(
            "skip", "LIST", [](Options& o, const Strings& names) { o.criteria.skip = names; },
            "leave out these checks or families"),
        list_option(
            "also-skip", "LIST", [](Options& o, const Strings& names) { o.also_skipped = names; },
            "the same, on top of what the environment or the site skips"),
        list_option(
            "require", "LIST", [](Options& o, const Strings& names) { o.criteria.require = names; },
            "fail if one of these could not look"),
        switch_option(
            "strict", [](Options& o) -> bool& { return o.criteria.strict; }, "a warning is a no-go too"),
        switch_option(
            "report-only", [](Options& o) -> bool& { return o.criteria.report_only; },
            "enforce no no-go, and start COMMAND whatever befalls the check"),
        value_option("fail-exit", "node=N,job=M", read_fail_exit, "exit with these in place of 1"),
        switch_option(
            "apply", [](Options& o) -> bool& { return o.apply; },
            "start COMMAND with the advised variables and limits, if that makes it a go"),
        list_option(
            "keep", "LIST", [](Options& o, const Strings& names) { o.criteria.keep = mapped(names, variable_to_keep); },
            "variables that advice must leave alone"),
        switch_option(
            "dry-run", [](Options& o) -> bool& { return o.dry_run; }, "read COMMAND but do not start it"),
        switch_option(
            "quiet", [](Options& o) -> bool& { return o.quiet; },
            "print nothing on a pass; where there is no verdict, print only to --output"),
        switch_option(
            "verbose", [](Options& o) -> bool& { return o.verbose; }, "list every selected check, and every note"),
        switch_option(
            "live", [](Options& o) -> bool& { return o.criteria.live; },
            "also try the hardware: a multicast bind, copies, an all-reduce and RDMA writes; after a fault, try cures"),
        switch_option(
            "cluster", [](Options& o) -> bool& { return o.cluster; },
            "also compare with the job's other nodes and try the paths to them"),
        repeated_option(
            "checks-dir", "DIR", [](Options& o, const Strings& folders) { o.check_folders = folders; },
            "a site's own rules and executables"),
        value_option(
            "timeout", "S", [](Options& o, const std::string& text) { o.timeout = read_seconds(text); },
            "seconds to wait for the probes and the files named here, for each live trial, or for a running job "
            "(default: 30)"),
        value_option(
            "cluster-timeout", "S", [](Options& o, const std::string& text) { o.cluster_timeout = read_seconds(text); },
            "seconds for the other ranks and the paths to them (default: 120)"),
    };
}

std::vector<Option> options_without_defaults() {
    const std::vector<Option> options = {
        {.name = "from",
         .value_name = "FILE...",
         .help = "judge snapshots in place of this node; - is stdin",
         .takes = Takes::many_values,
         .store = [](Options& o, const Strings& files) { o.snapshots = files; }},
        repeated_option("hosts", "LIST", read_host_names,
                        "with fleet, site or profile learn: the nodes, as in node[01-16]"),
        switch_option(
            "running", [](Options& o) -> bool& { return o.running; },
            "with triage: ask a job that is stuck now, at [HOST:PORT]"),
        switch_option(
            "allow-faults", [](Options& o) -> bool& { return o.allow_faults; },
            "with profile learn: take a dead port, a missing GPU or a slow link for normal"),
        switch_option(
            "help", [](Options& o) -> bool& { return o.help; }, "show this text"),
        switch_option(
            "version", [](Options& o) -> bool& { return o.version; }, "show the version"),
    };
    return mapped(options, only_typed);
}

} // namespace

std::optional<bool> truth_of(const std::string& text) {
    if (is_one_of(lower(text), {"1", "true", "yes", "on"})) return true;
    if (is_one_of(lower(text), {"0", "false", "no", "off"})) return false;
    return std::nullopt;
}

const std::vector<Option>& option_table() {
    static const std::vector<Option> table = [] {
        std::vector<Option> options = options_on_the_job();
        append(options, options_on_the_run());
        append(options, options_without_defaults());
        return options;
    }();
    return table;
}

const Option* option_named(const std::string& name) {
    return first(option_table(), [&](const Option& option) { return option.name == name; });
}

} // namespace preflight
