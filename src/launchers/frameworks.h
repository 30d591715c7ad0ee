// What the frameworks' files share.
#pragma once

#include "job/launcher.h"
#include "job/rendezvous.h"

namespace preflight {

/// A size that is not known is 0, and is left out. Experts share the ranks of the others.
inline Parallelism parallelism_of(const Launch& launch, const std::string& framework,
                                  const std::map<std::string, int>& sizes, bool is_whole) {
    constexpr std::int64_t largest = 100'000'000;
    Parallelism parallelism{.source = sformat("{}'s sizes, from {}", framework, launch.where()), .is_whole = is_whole};
    for (const auto& [name, size] : sizes) {
        if (size < 1) continue;
        parallelism.sizes[name] = size;
        if (!is_one_of(name, {"ep", "etp"}))
            parallelism.product = static_cast<int>(std::min(largest, std::int64_t{parallelism.product} * size));
    }
    return parallelism;
}

inline void note_parallelism(Launch& launch, const std::string& framework, const std::map<std::string, int>& sizes,
                             bool is_whole) {
    launch.reading.parallelism = parallelism_of(launch, framework, sizes, is_whole);
}

/// Megatron's default.
inline void give_experts_the_tensor_size(std::map<std::string, int>& sizes) {
    if (sizes.contains("tp")) sizes.try_emplace("etp", sizes.at("tp"));
}

/// Whether a word that only running would give stands where an option may.
inline bool has_computed_option(const Strings& arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const bool is_value = i > 0 && (arguments[i - 1] == "serve" || arguments[i - 1].starts_with('-'));
        if (is_wholly_unknown(arguments[i]) && !is_value) return true;
    }
    return false;
}

inline void set_by_framework(Launch& launch, const std::string& name, const std::string& value) {
    launch.set(name, value, launch.reading.framework);
    add_once(launch.reading.set_by_framework, name);
}

/// A server's options, with those of its --config file, which lose to the line.
inline LauncherOptions server_options(Launch& launch, const Grammar& grammar) {
    const Strings arguments = launch.take_rest();
    LauncherOptions options = options_among(arguments, grammar);
    if (!launch.guessed_words.empty()) launch.doubts.shape = true;
    if (has_computed_option(arguments)) launch.lose("words of the launch line are computed");
    for (const std::string& name : words(grammar.valued)) refuse_unexpanded(launch, "--" + name, options.text(name));
    if (!options.has("config")) return options;
    Strings from_file;
    for (const auto& [key, value] :
         launch.read_config(options.text("config"), launch.reading.framework).value_or(Config()))
        if (!is_one_of(lower(value.text), {"", "false"})) from_file.push_back(sformat("--{}={}", key, value.text));
    append(from_file, arguments);
    return options_among(from_file, grammar);
}

/// The server opens this library for its own communicators, beside torch's.
inline void require_second_nccl(Launch& launch, const std::string& variable) {
    const std::string path = launch.text_of(variable);
    if (!has_text(path, "/") || launch.surroundings->is_stored_node || launch.kind_of(path) == FileKind::other) return;
    if (launch.has_file(path) && launch.surroundings->head_of(launch.absolute(path)).starts_with("\177ELF")) return;
    launch.object({.kind = Objection::Kind::file,
                   .harm = Objection::Harm::possible,
                   .text = sformat("{}={} names no library, so {} will give up its own NCCL communicators. Its "
                                   "all-reduce falls back to torch's, and some other calls fail.",
                                   variable, path, launch.reading.framework),
                   .fix = sformat("unset {}, and it takes torch's libnccl", variable)});
}

/// Spreads a server's ranks evenly over its nodes.
inline void add_server_stage(Launch& launch, const LauncherOptions& options, std::optional<int> ranks,
                             const std::string& address, const std::string& port) {
    const std::string& name = launch.reading.framework;
    Placement placement{
        .nodes = options.count("nnodes", 1), .node_rank = options.count("node-rank", 0), .source = name + "'s sizes"};
    if (ranks && placement.nodes > 0) {
        placement.source = sformat("{}'s {} workers on {}", name, *ranks,
                                   counted(static_cast<std::uint64_t>(*placement.nodes), "node"));
        placement.ranks = ranks;
        placement.local_ranks = *ranks / *placement.nodes;
        if (*ranks % *placement.nodes != 0)
            launch.object({.kind = Objection::Kind::counts,
                           .text = sformat("{}'s {} workers do not divide among {} nodes, so it will not start.", name,
                                           *ranks, *placement.nodes),
                           .fix = "make the product of its sizes a multiple of --nnodes"});
    }
    if (!ranks) launch.pass_over(name + "'s sizes");
    LaunchStage stage{.launcher = Launcher::framework, .placement = placement};
    if (!address.empty()) stage.options["master-addr"] = is_known(address) ? address : computed_value;
    if (!address.empty() && port_number(port)) stage.options["master-port"] = port;
    launch.add_stage(stage);
}

/// Nothing if one of them is not known.
inline std::optional<int> product_of(std::initializer_list<std::optional<int>> sizes) {
    std::optional<int> product = 1;
    for (const std::optional<int>& size : sizes)
        product = product && size > 0 ? as_count(std::to_string(std::int64_t{*product} * *size)) : std::nullopt;
    return product;
}

} // namespace preflight
