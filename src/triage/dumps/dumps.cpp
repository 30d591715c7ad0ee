#include "triage/dumps/dumps.h"

#include <utility>

#include "base/error.h"
#include "base/layout.h"
#include "base/lists.h"
#include "nccl/secret_text.h"

namespace preflight::triage {
namespace {

constexpr std::size_t longest_text = 300;

bool is_pickle(std::string_view start) {
    return start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
}

std::string kept_text(std::string_view text) {
    return shortened(without_secrets(text.substr(0, 16 * longest_text)), longest_text);
}

/// "[0, 1, 2]"
std::vector<int> ranks_in(std::string_view list) {
    std::vector<int> ranks;
    while (!list.empty()) {
        take_front(list, std::not_fn(is_digit));
        if (const int rank = plausible(leading_number(take_front(list, is_digit))); rank != no_number)
            ranks.push_back(rank);
    }
    return ranks;
}

struct Shapes {
    std::string text;
    std::uint64_t elements = 0;
    std::uint64_t largest = 0;
};

Shapes shapes_of(const Tree& tree, Tree::Id tensors) {
    Shapes shapes;
    for (const Tree::Id tensor : tree.items(tensors)) {
        const bool shown = shapes.text.size() < longest_text;
        std::uint64_t elements = 1;
        Strings sizes;
        for (const Tree::Id size : tree.items(tensor)) {
            elements *= static_cast<std::uint64_t>(tree.number(size).value_or(0));
            if (shown && sizes.size() < longest_text) sizes.push_back(std::to_string(tree.number(size).value_or(0)));
        }
        shapes.elements += elements;
        shapes.largest = std::max(shapes.largest, elements);
        if (shown) shapes.text += sformat("{}[{}]", shapes.text.empty() ? "" : ", ", join(sizes));
    }
    shapes.text = shortened(shapes.text, longest_text);
    return shapes;
}

std::size_t with_shapes(std::size_t key, const Tree& tree, Tree::Id tensors) {
    for (const Tree::Id tensor : tree.items(tensors)) {
        key = mixed(key, "[");
        for (const Tree::Id size : tree.items(tensor))
            key = (key + static_cast<std::size_t>(tree.number(size).value_or(0))) * 0x100000001b3 + 1;
    }
    return mixed(key, ";");
}

Stage stage_of(const Tree& tree, Tree::Id entry) {
    const std::string_view state = tree.text(tree.field(entry, "state"));
    if (state == "completed") return Stage::completed;
    if (tree.number(tree.field(entry, "retired")).value_or(0) != 0) return Stage::retired;
    return state == "started" ? Stage::started : Stage::queued;
}

} // namespace

bool is_dump(std::string_view start) {
    const bool pickled = is_pickle(start);
    if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
    const std::size_t opening = start.find_first_not_of(" \t\r\n");
    if (!pickled && (opening == nowhere || start[opening] != '{')) return false;
    const auto has_key = [&](const std::string& key) { return has_text(start, pickled ? key : "\"" + key + "\":"); };
    return has_key("pg_config") || (has_key("entries") && (has_key("frames") || has_key("input_sizes")));
}

std::optional<ProgramLine> Dumps::site_of(const Entry& entry) const {
    return entry.site == no_number ? std::nullopt : std::optional(sites_[entry.site]);
}

// Groups that were split off together share a name, and differ in their ranks.
int Dumps::group_named(std::string_view name, std::string_view description, std::string_view ranks) {
    const auto [entry, is_new] = group_index_.emplace(mixed(mixed(0, name), ranks), static_cast<int>(groups_.size()));
    if (is_new) {
        groups_.push_back({kept_text(name), kept_text(description), ranks_in(ranks)});
        for (const int rank : groups_.back().ranks) least_ranks_ = std::max(least_ranks_, rank + 1);
    }
    return entry->second;
}

/// The name is as "nccl:all_reduce", "nccl:send 0->1" or "nccl:recv 1<-0".
int Dumps::read_call(Tree::Id entry, std::string_view name) {
    const Tree::Id inputs = tree_.field(entry, "input_sizes");
    const Tree::Id outputs = tree_.field(entry, "output_sizes");
    std::span<const Tree::Id> types = tree_.items(tree_.field(entry, "input_dtypes"));
    if (types.empty()) types = tree_.items(tree_.field(entry, "output_dtypes"));
    std::size_t key = with_shapes(with_shapes(mixed(0, name), tree_, inputs), tree_, outputs);
    for (const Tree::Id type : types) key = mixed(key, tree_.text(type));
    if (const int* known = lookup(call_index_, key)) return *known;

    name.remove_prefix(name.find(':') + 1);
    const Shapes input = shapes_of(tree_, inputs);
    const Shapes output = shapes_of(tree_, outputs);
    Strings type_names;
    for (const Tree::Id type : types.first(std::min<std::size_t>(types.size(), 16)))
        if (tree_.text(type) != "UNKNOWN_SCALAR") add_once(type_names, kept_text(tree_.text(type)));
    Call call{.kind = kept_text(name.substr(0, name.find(' '))),
              .input_shapes = input.text,
              .output_shapes = output.text,
              .types = join(type_names),
              .inputs = input.elements,
              .outputs = output.elements,
              .largest_tensor = std::max(input.largest, output.largest)};
    if (const std::vector<int> places = ranks_in(name.substr(std::min(name.find(' '), name.size())));
        places.size() == 2) {
        call.own_place = places[0];
        call.peer_place = places[1];
    }
    calls_.push_back(std::move(call));
    return call_index_[key] = static_cast<int>(calls_.size()) - 1;
}

/// The innermost frame of the program's own, or else of a library other than PyTorch.
int Dumps::read_site(Tree::Id entry) {
    Tree::Id chosen = Tree::none;
    for (const Tree::Id frame : tree_.items(tree_.field(entry, "frames"))) {
        const std::string_view file = tree_.text(tree_.field(frame, "filename"));
        const bool is_python = file.ends_with(".py") || file == "<string>";
        if (!is_python || has_text(file, "/torch/") || file.starts_with("torch/")) continue;
        const bool in_library = has_text(file, "-packages/") || has_text(file, "/lib/python");
        if (chosen == Tree::none || !in_library) chosen = frame;
        if (!in_library) break;
    }
    if (chosen == Tree::none) return no_number;
    const std::string_view file = tree_.text(tree_.field(chosen, "filename"));
    const std::int64_t line = tree_.number(tree_.field(chosen, "line")).value_or(0);
    const auto [known, is_new] = site_index_.emplace(mixed(line, file), static_cast<int>(sites_.size()));
    if (is_new) sites_.push_back({kept_text(file), line, kept_text(tree_.text(tree_.field(chosen, "name")))});
    return known->second;
}

Entry Dumps::read_entry(Tree::Id entry, std::map<std::string_view, int>& groups) {
    const std::span<const Tree::Id> group = tree_.items(tree_.field(entry, "process_group"));
    const std::string_view name = tree_.text(tree_.field(entry, "profiling_name"));
    std::optional<std::int64_t> sequence = tree_.number(tree_.field(entry, "collective_seq_id"));
    if (!sequence) sequence = tree_.number(tree_.field(entry, "seq_id")); // before PyTorch 2.4
    if (group.size() != 2 || name.empty() || !sequence)
        throw InputError("an entry of the dump lacks its process_group, profiling_name or collective_seq_id");
    const auto [known, is_new] = groups.emplace(tree_.text(group[0]), 0);
    if (is_new) known->second = group_named(known->first, tree_.text(group[1]), "");
    Entry read{*sequence, known->second, read_call(entry, name), read_site(entry), stage_of(tree_, entry)};
    read.between_two = tree_.number(tree_.field(entry, "is_p2p")).value_or(0) != 0 ||
                       is_one_of(calls_[read.call].kind, {"send", "recv"});
    return read;
}

// PyTorch records each call of a batch and then a closing entry, and updates only that one.
void Dumps::read_entries(Tree::Id entries, std::map<std::string_view, int>& groups, Dump& dump) {
    std::size_t batch_start = 0;
    std::optional<std::int64_t> batch_number;
    const auto close_batch = [&](Stage stage) {
        for (Entry& call : std::span(dump.entries).subspan(batch_start)) call.stage = std::max(call.stage, stage);
    };
    std::int64_t next_record = 0;
    dump.entries.reserve(tree_.items(entries).size());
    for (const Tree::Id item : tree_.items(entries)) {
        Entry entry = read_entry(item, groups);
        const std::int64_t record = tree_.number(tree_.field(item, "record_id")).value_or(next_record);
        const bool follows_gap = record != std::exchange(next_record, record + 1);
        dump.lost_entries = dump.lost_entries || follows_gap;
        const std::optional<std::int64_t> number = tree_.number(tree_.field(item, "p2p_seq_id"));
        const bool has_open_call = !dump.entries.empty() && !call_of(dump.entries.back()).closes_batch();
        const bool follows_call = has_open_call && !follows_gap && dump.entries.back().group == entry.group;
        // A dump of only the active entries leaves out a closing one that has completed.
        if (has_open_call && follows_gap && number && dump.entries.size() > batch_start + 1)
            close_batch(Stage::completed);
        if (follows_call && call_of(entry).closes_batch()) {
            entry.between_two = entry.between_two || dump.entries.back().between_two;
            close_batch(entry.stage);
        } else if (!follows_call || dump.entries.back().sequence != entry.sequence || number != batch_number) {
            batch_start = dump.entries.size();
        }
        batch_number = number;
        dump.entries.push_back(entry);
    }
}

void Dumps::load(std::uint64_t size, const Source& source) {
    constexpr std::size_t largest = 256 << 20;
    const auto admit = [](std::uint64_t bytes) {
        if (bytes > largest) throw InputError(sformat("a dump may have at most {}", size_text(largest)));
    };
    admit(size);
    bytes_.clear();
    for (std::string_view block = source(); !block.empty(); block = source()) {
        admit(bytes_.size() + block.size());
        // A compressed dump does not say how large it is, and doubling the room would take three times that.
        if (bytes_.size() > largest / 8) bytes_.reserve(std::max(bytes_.capacity(), largest));
        bytes_ += block;
    }
}

void Dumps::read(const std::string& name, std::uint64_t size, const Source& source) try {
    load(size, source);
    const Tree::Id root = is_pickle(bytes_) ? read_pickle(bytes_, tree_) : read_json_tree(bytes_, tree_);
    const Tree::Id config = tree_.field(root, "pg_config");
    const Tree::Id entries = tree_.field(root, "entries");
    if (tree_.kind(config) != Tree::Kind::map && tree_.kind(entries) != Tree::Kind::list)
        throw InputError("it has neither the entries nor the pg_config of a flight recorder's dump");

    Dump dump{.file = name};
    std::map<std::string_view, int> groups;
    const std::span<const Tree::Id> pairs = tree_.items(config, Tree::Kind::map);
    for (std::size_t at = 0; at < pairs.size(); at += 2) {
        const std::string_view group = tree_.text(pairs[at]);
        const std::string_view ranks = tree_.text(tree_.field(pairs[at + 1], "ranks"));
        if (ranks.size() <= 2) continue;
        groups[group] = group_named(group, tree_.text(tree_.field(pairs[at + 1], "desc")), ranks);
        if (!group.empty()) dump.groups.push_back(groups[group]); // Gloo lists one group, with no name
    }
    read_entries(entries, groups, dump);
    dumps_.push_back(std::move(dump));
} catch (const std::bad_alloc&) {
    std::string().swap(bytes_);
    throw InputError("there is not enough memory for this dump");
}

} // namespace preflight::triage
