#pragma once

#include <list>

#include "engine/catalogue.h"
#include "site/rules.h"

namespace preflight {

/// The catalogue, with the checks that are written as rules: the known issues, and then a site's own.
class Rulebook : public Catalogue {
public:
    Rulebook();
    Rulebook(const Rulebook&) = delete;
    Rulebook& operator=(const Rulebook&) = delete;

    /// A site's rule replaces a built-in one of its id, so that it goes on working when a later release adds that id.
    /// Throws InputError for an id that is otherwise taken, or a `reported_by` that names no check.
    void add_rule(const Rule& rule);

    const std::list<Rule>& rules() const { return rules_; }
    Strings variables_tested() const;

private:
    explicit Rulebook(std::list<Rule> built_in);

    std::list<Rule> rules_; ///< the checks refer to them, so they must not move
};

} // namespace preflight
