#include "site/node_kinds.h"

#include "base/glob.h"
#include "base/lists.h"

namespace preflight {

const NodeKind* kind_of_node(const std::vector<NodeKind>& kinds, const Facts& facts) {
    const auto names_its_product = [&](const std::string& pattern) {
        const std::string product = lower(trim(facts.system->platform.product));
        return pattern == product || matches_glob(pattern, product);
    };
    return first(kinds, [&](const NodeKind& kind) {
        return kind.may_include(facts.host) && (kind.products.empty() || any(kind.products, names_its_product));
    });
}

} // namespace preflight
