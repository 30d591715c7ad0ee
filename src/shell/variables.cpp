#include "shell/variables.h"

#include <array>

#include "base/lists.h"

namespace preflight {
namespace {

constexpr std::size_t tree_width = 16;
constexpr int tree_depth = 3;

/// Keeps what is known of a list of folders or options that one of the two only adds to.
std::string common_text(const std::string& a, const std::string& b) {
    if (a.size() > b.size()) return common_text(b, a);
    if (a.empty()) return unknown_part;
    if ((a.starts_with(unknown_part) && b.ends_with(a.substr(1))) ||
        (a.ends_with(unknown_part) && b.starts_with(a.substr(0, a.size() - 1))))
        return a;
    if (b.ends_with(":" + a)) return sformat("{}:{}", unknown_part, a);
    const auto same = static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin()).first - a.begin());
    const bool only_adds = same == a.size() && (b[same] == ' ' || b[same] == ':');
    const std::size_t gap = only_adds ? same : b.substr(0, same).rfind(' ');
    return gap == std::string::npos ? unknown_part : b.substr(0, gap + 1) + unknown_part;
}

ShellVariable common_variable(ShellVariable one, const ShellVariable& other) {
    one.items = common_items(one.items, other.items);
    if (one.exported != other.exported) one.exported = Exported::perhaps;
    one.doubtful = one.doubtful || other.doubtful;
    if (!one.assigned) one.place = other.place;
    one.assigned = one.assigned || other.assigned;
    Attributes& attributes = one.attributes;
    Attributes theirs = other.attributes;
    if (attributes.is_array != theirs.is_array) attributes.is_array = theirs.is_array = std::nullopt;
    if (attributes.is_read_only != theirs.is_read_only) attributes.is_read_only = theirs.is_read_only = std::nullopt;
    if (attributes != theirs) attributes.is_opaque = true;
    if (attributes.refers_to != theirs.refers_to) attributes.refers_to = unknown_part;
    return one;
}

} // namespace

Strings common_items(const Strings& a, const Strings& b) {
    if (a == b) return a;
    const bool are_single = a.size() == 1 && b.size() == 1 && is_one_word(a.front()) && is_one_word(b.front());
    if (are_single) return {common_text(a.front(), b.front())};
    Strings common(a.begin(), std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first);
    if (common.empty() || common.back() != unknown_words) common.emplace_back(unknown_words);
    return common;
}

struct Variables::Node {
    std::array<Tree, tree_width> children;
    std::map<std::string, Entry> entries; ///< only in a leaf
};

const Variables::Entry* Variables::find(const Tree& tree, const std::string& name) {
    const Node* node = tree.get();
    std::size_t hash = std::hash<std::string>()(name);
    for (int level = 0; level < tree_depth && node != nullptr; ++level, hash /= tree_width)
        node = node->children[hash % tree_width].get();
    return node != nullptr ? lookup(node->entries, name) : nullptr;
}

void Variables::insert(Tree& tree, const std::string& name, Entry entry) {
    const auto unshared = [](Tree& node) {
        if (node.use_count() != 1) node = node ? std::make_shared<Node>(*node) : std::make_shared<Node>();
        return node.get();
    };
    Node* node = unshared(tree);
    std::size_t hash = std::hash<std::string>()(name);
    for (int level = 0; level < tree_depth; ++level, hash /= tree_width)
        node = unshared(node->children[hash % tree_width]);
    node->entries[name] = std::move(entry);
}

void Variables::add_differences(const Node* one, const Node* other, Strings& names) {
    if (one == other) return;
    static const Node empty;
    const Node& ours = one != nullptr ? *one : empty;
    const Node& theirs = other != nullptr ? *other : empty;
    for (std::size_t i = 0; i < tree_width; ++i)
        add_differences(ours.children[i].get(), theirs.children[i].get(), names);
    for (const auto& [name, entry] : ours.entries) names.push_back(name);
    for (const auto& [name, entry] : theirs.entries)
        if (!ours.entries.contains(name)) names.push_back(name);
}

ShellVariable Variables::get(const std::string& name) const {
    const Entry* entry = find(own_, name);
    if (entry == nullptr) return {.exported = Exported::no};
    ShellVariable variable = entry->variable;
    if ((entry->before.of_anything < unread_.of_anything && is_exposed_(name, Reach::anything)) ||
        (entry->before.of_software < unread_.of_software && is_exposed_(name, Reach::software)))
        variable.doubtful = true;
    return variable;
}

const std::string* Variables::value(const std::string& name) const {
    const Entry* entry = find(own_, name);
    return entry != nullptr && !entry->variable.items.empty() ? &entry->variable.items.front() : nullptr;
}

void Variables::put(const std::string& name, ShellVariable variable) {
    ShellVariable passed = variable;
    passed.attributes = {};
    if (variable.exported == Exported::no || variable.attributes.is_array == true) {
        passed.items.clear();
        passed.exported = Exported::no;
    } else if (!passed.items.empty()) {
        const bool is_surely_passed = variable.exported == Exported::yes && variable.attributes.is_array == false;
        passed.items = {is_surely_passed ? as_one_word(variable.items.front()) : unknown_part};
    }
    const bool was_one_tree = own_ == passed_on_;
    if (was_one_tree && passed == variable) {
        passed_on_ = nullptr; // so that the tree can change in place
        insert(own_, name, {std::move(variable), unread_});
        passed_on_ = own_;
        return;
    }
    insert(own_, name, {std::move(variable), unread_});
    insert(passed_on_, name, {std::move(passed), unread_});
}

void Variables::cast_doubt(Reach reach) {
    if (reach == Reach::software) ++unread_.of_software;
    if (reach == Reach::anything) ++unread_.of_anything;
}

Variables Variables::for_program() const {
    Variables passed = *this;
    passed.own_ = passed_on_;
    return passed;
}

Strings Variables::names_that_differ(const Variables& other) const {
    Strings found;
    add_differences(own_.get(), other.own_.get(), found);
    if (other.own_) drop(found, [&](const std::string& name) { return get(name) == other.get(name); });
    std::sort(found.begin(), found.end());
    return found;
}

bool Variables::merge(const Variables& other) {
    const Variables ours = *this;
    unread_ = {std::max(unread_.of_software, other.unread_.of_software),
               std::max(unread_.of_anything, other.unread_.of_anything)};
    Strings touched;
    add_differences(own_.get(), other.own_.get(), touched);
    bool has_changed = false;
    for (const std::string& name : touched) {
        const ShellVariable before = ours.get(name);
        ShellVariable common = common_variable(before, other.get(name));
        has_changed = has_changed || common != before;
        put(name, std::move(common));
    }
    return has_changed;
}

} // namespace preflight
