// A process's variables. A copy costs nothing, and a merge costs what differs, however many there are.
#pragma once

#include <map>
#include <memory>

#include "shell/unknown.h"

namespace preflight {

/// `perhaps` after a branch that only running would settle.
enum class Exported { no, perhaps, yes };

/// What a line that is not run may change.
enum class Reach { python, software, anything };

/// What `declare` has made of a variable.
struct Attributes {
    Truth is_array = false;
    bool is_integer = false;
    Truth is_read_only = false;
    bool is_opaque = false; ///< what an assignment does to it is not modelled, so its value stays unknown
    std::string refers_to;  ///< by `declare -n`

    bool operator==(const Attributes&) const = default;
};

struct ShellVariable {
    Strings items;         ///< none if it is unset, and several in an array
    bool assigned = false; ///< COMMAND has set or unset it. If not, it is inherited, or a launcher's own
    std::string place;     ///< where; empty for COMMAND's own line
    Exported exported = Exported::yes;
    bool doubtful = false; ///< a line that was not run may have changed it
    Attributes attributes;

    bool operator==(const ShellVariable&) const = default;
};

class Variables {
public:
    using Exposure = bool (*)(const std::string& name, Reach reach);

    Variables() = default;
    /// `is_exposed` says which variables a line that is not run may change.
    explicit Variables(Exposure is_exposed) : is_exposed_(is_exposed) {}

    /// One that was never set has no items, and is not exported.
    ShellVariable get(const std::string& name) const;
    /// Its first item, or null. Valid until the next change.
    const std::string* value(const std::string& name) const;
    void put(const std::string& name, ShellVariable variable);
    void clear() { own_ = passed_on_ = nullptr; }
    /// A line was not run, so those that are set by now may have changed.
    void cast_doubt(Reach reach);

    /// What a program that is started now gets.
    Variables for_program() const;
    /// Sorted. These two also give the names that were unset.
    Strings names() const { return names_that_differ({}); }
    Strings names_that_differ(const Variables& other) const;
    /// Either may be the truth, so whatever differs becomes unknown. True if that changes these.
    bool merge(const Variables& other);

private:
    /// Counts of the lines that were not run. A variable is in doubt if one has grown since it was set.
    struct UnreadLines {
        int of_software = 0;
        int of_anything = 0;
    };
    struct Entry {
        ShellVariable variable;
        UnreadLines before;
    };
    /// A tree by the name's hash. Copies share every node that neither has changed.
    struct Node;
    using Tree = std::shared_ptr<Node>;

    static const Entry* find(const Tree& tree, const std::string& name);
    static void insert(Tree& tree, const std::string& name, Entry entry);
    static void add_differences(const Node* one, const Node* other, Strings& names);

    Tree own_;
    Tree passed_on_;
    UnreadLines unread_;
    Exposure is_exposed_ = nullptr;
};

/// What two lists have in common, with the rest unknown.
Strings common_items(const Strings& a, const Strings& b);

} // namespace preflight
