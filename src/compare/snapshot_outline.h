// A snapshot as named values, without all that differs between two sound runs: names, addresses, ids and counters.
#pragma once

#include "compare/node_totals.h"
#include "compare/traits.h"
#include "engine/judge.h"

namespace preflight {

struct OutlineEntry {
    Section section = Section::plan;
    std::string topic; ///< the entries of one are unknown together
    std::string name;
    std::string device; ///< empty if it is about the whole node
    Fact<std::string> value;
    std::optional<std::uint64_t> size; ///< one that follows from the node's memory, and so is compared roughly
    std::string note;
    bool needs_both = false; ///< another entry says so if its device is gone
};

struct Outline {
    std::vector<OutlineEntry> entries;
    std::map<std::string, Unknown> gaps; ///< by topic

    /// The counterpart of another outline's entry, or null.
    const OutlineEntry* find(const OutlineEntry& other) const;

    /// Runs `add_entries`, and notes a gap if that reads an unknown fact.
    void topic(Section section, const std::string& name, const std::function<void()>& add_entries);
    /// An empty value is something absent.
    void add(const std::string& name, const std::function<std::string()>& read, const std::string& device = "");
    void add(OutlineEntry entry);

private:
    Section section_ = Section::plan;
    std::string topic_;
    std::map<std::tuple<Section, std::string, std::string>, std::size_t> places_;
};

/// PCI addresses and GID indices rightly differ between nodes, so they are there only for the `same_host`.
Outline outline_of(const Judgement& judgement, bool same_host);

void outline_plan(Outline& outline, const Plan& plan, bool same_host);
void outline_hardware(Outline& outline, const Facts& facts, bool same_host);

} // namespace preflight
