#include "site/node_kinds.h"

#include "base/glob.h"
#include "base/lists.h"

namespace preflight {

NodeName node_name_of(const Facts& facts) {
    if (!facts.system.known()) return {facts.host, Unknown{facts.system.reason()}};
    return {facts.host, lower(trim(facts.system->platform.product))};
}

Fact<bool> NodeKind::includes(const NodeName& node) const {
    if (!may_include(node.host)) return false;
    if (products.empty()) return true;
    if (!node.product.known()) return Unknown{node.product.reason()};
    return any(products,
               [&](const std::string& glob) { return glob == *node.product || matches_glob(glob, *node.product); });
}

const NodeKind* kind_of_node(const std::vector<NodeKind>& kinds, const Facts& facts) {
    const NodeName node = node_name_of(facts);
    return first(kinds, [&](const NodeKind& kind) { return *kind.includes(node); });
}

} // namespace preflight
