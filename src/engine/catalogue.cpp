#include "engine/catalogue.h"

#include "base/error.h"
#include "base/lists.h"

namespace preflight {
namespace {

/// Checks are listed by family, and then by id.
std::pair<std::ptrdiff_t, std::string> sort_key(const Check& check) {
    return {std::ranges::find(families(), family_of(check.id)) - families().begin(), check.id};
}

std::vector<Check> in_order(std::vector<Check> checks) {
    std::multimap<std::pair<std::ptrdiff_t, std::string>, Check*> by_place;
    for (Check& check : checks) by_place.emplace(sort_key(check), &check);
    return mapped(by_place, [](const auto& entry) { return std::move(*entry.second); });
}

} // namespace

const Strings& families() {
    static const Strings names = {"probe",  "job", "gpu",  "topology", "nccl",  "binding", "socket",  "rdma",
                                  "limits", "shm", "nvls", "env",      "known", "live",    "cluster", "site"};
    return names;
}

Catalogue::Catalogue(std::vector<Check> more) {
    more.reserve(more.size() + registered_checks().size());
    append(more, registered_checks());
    checks_ = in_order(std::move(more));
}

void Catalogue::remove(const std::string& id) {
    drop(checks_, [&](const Check& check) { return check.id == id; });
    drop(known_issues_, [&](const KnownIssue& issue) { return issue.id == id; });
}

void Catalogue::put(Check check) {
    remove(check.id);
    const auto place = std::ranges::upper_bound(checks_, sort_key(check), {}, sort_key);
    checks_.insert(place, std::move(check));
}

const Check* Catalogue::find(const std::string& id) const {
    return first(checks_, [&](const Check& check) { return check.id == id; });
}

Strings Catalogue::ids() const { return mapped(checks_, &Check::id); }

void Catalogue::require_names(const Strings& names, const std::string& option) const {
    if (names.empty()) return;
    Strings valid = families();
    append(valid, ids());
    for (const std::string& name : names)
        if (!contains(valid, name))
            throw InputError(sformat("{}: {}", option, unknown_name("check or family", name, valid)));
}

} // namespace preflight
