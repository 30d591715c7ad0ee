#include "triage/dumps/tree.h"

#include <algorithm>

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "base/error.h"
#include "base/text.h"

namespace preflight::triage {
namespace {

// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method): the reader calls these
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
public:
    explicit TreeBuilder(Tree& tree) : tree_(tree) {}

    Tree::Id root() const { return values_.at(0); }

    bool Default() { return put(Tree::none); }
    bool Bool(bool value) { return Int64(value ? 1 : 0); }
    bool Int(int value) { return Int64(value); }
    bool Uint(unsigned value) { return Int64(value); }
    bool Int64(std::int64_t value) { return put(tree_.add_number(value)); }
    bool Uint64(std::uint64_t value) { return Int64(static_cast<std::int64_t>(value)); }
    bool String(const char* text, unsigned size, bool /*copy*/) { return put(tree_.add_copy(std::string(text, size))); }
    bool StartObject() { return start(); }
    bool StartArray() { return start(); }
    bool EndObject(unsigned /*size*/) { return finish(Tree::Kind::map); }
    bool EndArray(unsigned /*size*/) { return finish(Tree::Kind::list); }
    // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

private:
    bool put(Tree::Id value) {
        values_.push_back(value);
        return true;
    }
    bool start() {
        constexpr std::size_t deepest = 64;
        if (starts_.size() == deepest) throw InputError(sformat("the dump is nested more than {} deep", deepest));
        starts_.push_back(values_.size());
        return true;
    }
    bool finish(Tree::Kind kind) {
        const Tree::Id container = tree_.add_container(kind);
        tree_.extend(container, kind, std::span(values_).subspan(starts_.back()));
        values_.resize(starts_.back());
        starts_.pop_back();
        return put(container);
    }

    Tree& tree_;
    std::vector<Tree::Id> values_;
    std::vector<std::size_t> starts_;
};

} // namespace

void Tree::reset(std::size_t bytes) {
    constexpr std::size_t steps_a_byte = 256;
    values_.assign(1, {});
    items_.clear();
    copies_.clear();
    steps_left_ = bytes * steps_a_byte;
}

void Tree::spend(std::size_t steps) const {
    if (steps > steps_left_) throw InputError("the dump repeats its parts beyond reason");
    steps_left_ -= steps;
}

Tree::Id Tree::add(const Value& value) {
    constexpr std::size_t most_values = 1 << 24;
    if (values_.size() == most_values) throw InputError(sformat("the dump holds more than {} values", most_values));
    values_.push_back(value);
    return static_cast<Id>(values_.size() - 1);
}

Tree::Id Tree::add_number(std::int64_t number) { return add({.kind = Kind::number, .number = number}); }

Tree::Id Tree::add_text(std::string_view text) {
    return add({.kind = Kind::text, .size = static_cast<std::uint32_t>(text.size()), .text = text.data()});
}

Tree::Id Tree::add_container(Kind kind) { return add({.kind = kind}); }

// All containers share one array. One that outgrows its place moves to the end, with room to spare.
void Tree::extend(Id container, Kind kind, std::span<const Id> items) {
    Value& value = values_[container];
    if (value.kind != kind || (kind == Kind::map && items.size() % 2 != 0)) throw InputError("the pickle is damaged");
    if (value.size + items.size() > value.room) {
        const std::size_t start = items_.size();
        value.room = static_cast<std::uint32_t>(2 * value.size + items.size());
        items_.resize(start + value.room);
        std::copy_n(items_.data() + value.number, value.size, items_.data() + start);
        value.number = static_cast<std::int64_t>(start);
    }
    std::ranges::copy(items, items_.data() + value.number + value.size);
    value.size += static_cast<std::uint32_t>(items.size());
}

std::optional<std::int64_t> Tree::number(Id id) const {
    return kind(id) == Kind::number ? std::optional(values_[id].number) : std::nullopt;
}

std::string_view Tree::text(Id id) const {
    if (kind(id) != Kind::text) return {};
    spend(values_[id].size / 8);
    return {values_[id].text, values_[id].size};
}

std::span<const Tree::Id> Tree::items(Id id, Kind kind) const {
    const Value& value = values_[id];
    if (value.kind != kind) return {};
    spend(value.size);
    return {items_.data() + value.number, value.size};
}

Tree::Id Tree::field(Id map, std::string_view key) const {
    const std::span<const Id> pairs = items(map, Kind::map);
    for (std::size_t at = 0; at < pairs.size(); at += 2) {
        const Value& name = values_[pairs[at]];
        if (name.size == key.size() && name.kind == Kind::text && std::string_view(name.text, name.size) == key)
            return pairs[at + 1];
    }
    return none;
}

Tree::Id read_json_tree(std::string_view text, Tree& tree) {
    tree.reset(text.size());
    TreeBuilder builder(tree);
    rapidjson::MemoryStream bytes(text.data(), text.size());
    rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::MemoryStream> stream(bytes);
    if (const rapidjson::ParseResult result = rapidjson::Reader().Parse(stream, builder); result.IsError())
        throw InputError(sformat("the dump's JSON is damaged or cut short at byte {}", result.Offset()));
    return builder.root();
}

} // namespace preflight::triage
