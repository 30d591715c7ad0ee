// Which profile a site gives to which of its nodes.
#pragma once

#include "base/host_set.h"
#include "facts/facts.h"

namespace preflight {

/// All that decides a node's kind.
struct NodeName {
    std::string host;
    Fact<std::string> product;
};

NodeName node_name_of(const Facts& facts);

/// Some of a site's nodes. A node must match both tests, where both are given.
struct NodeKind {
    HostSet hosts;
    Strings products; ///< globs, in lower case, for the machine's DMI product name
    std::string profile;
    std::string place;     ///< file:line
    bool is_guess = false; ///< at a table that could not be read

    bool may_include(const std::string& host) const { return hosts.empty() || hosts.has(host); }
    Fact<bool> includes(const NodeName& node) const;
};

/// The first that the node belongs to, or null. Throws Unknown if that turns on a product which could not be read.
const NodeKind* kind_of_node(const std::vector<NodeKind>& kinds, const Facts& facts);

} // namespace preflight
