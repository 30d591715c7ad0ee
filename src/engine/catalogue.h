#pragma once

#include "engine/check.h"

namespace preflight {

/// Every check that a run can make: the built-in ones, the known issues and a site's own.
class Catalogue {
public:
    /// The checks that are written in C++, and these.
    explicit Catalogue(std::vector<Check> more = {});

    /// In the place of any check of that id.
    void put(Check check);
    void add(KnownIssue issue) { known_issues_.push_back(std::move(issue)); }
    /// The check or known issue of that id.
    void remove(const std::string& id);

    /// By family, in the order of the report, then by id.
    const std::vector<Check>& checks() const { return checks_; }
    const std::vector<KnownIssue>& known_issues() const { return known_issues_; }
    const Check* find(const std::string& id) const;
    Strings ids() const;
    /// Throws InputError unless each is a family or an id.
    void require_names(const Strings& names, const std::string& option) const;

private:
    std::vector<Check> checks_;
    std::vector<KnownIssue> known_issues_;
};

const Strings& families();
inline bool is_live_check(const std::string& id) { return id.starts_with("live."); }
inline bool is_cluster_check(const std::string& id) { return id.starts_with("cluster."); }
/// Its findings say what is odd about a variable. Beside a finding on the harm that it does, they are only evidence.
inline bool is_about_variables(const std::string& id) { return id.starts_with("env."); }

} // namespace preflight
