// All that a check needs. A check is a pure function: it reads the Input and touches nothing.
#pragma once

#include <functional>

#include "base/lists.h"
#include "engine/finding.h"
#include "engine/profile.h"
#include "plan/plan.h"

namespace preflight {

struct Rule;
struct ClusterFacts;

enum class Status { passed, found, not_applicable, unknown, disabled };

struct Outcome {
    Outcome() = default;
    Outcome(Finding finding) : Outcome(std::vector{std::move(finding)}) {}
    Outcome(std::vector<Finding> found)
        : status(found.empty() ? Status::passed : Status::found), findings(std::move(found)) {}
    Outcome(Status other, std::string why) : status(other), reason(std::move(why)) {}

    Status status = Status::passed;
    std::string reason;
    std::vector<Finding> findings;
};

inline Outcome passed() { return {}; }
/// For a check that went on without this fact, to look for a fault in the others.
template <class T>
Outcome passed_if_known(const Fact<T>& fact) {
    return fact.known() ? passed() : Outcome(Status::unknown, fact.reason());
}
inline Outcome not_applicable(std::string reason) { return {Status::not_applicable, std::move(reason)}; }

struct Input {
    const Facts& facts;
    const Plan& plan;
    const Profile& profile;
    const std::vector<Rule>& rules;
    const ClusterFacts* cluster = nullptr; ///< only when the nodes of a job are judged together

    const Setting* setting(const std::string& name) const { return plan.settings.find(name); }
    /// A fault that only a second node would meet is a note until something says that there is one.
    Severity if_networked(Severity severity) const { return plan.uses_network() ? severity : Severity::info; }
};

/// What a check is about, which decides the contexts that may judge it.
enum class Scope {
    node, ///< the machine
    pod,  ///< the network namespace and the devices granted, which an init container shares
    job   ///< the job's own variables, limits and libraries
};

struct Check {
    std::string id; ///< family.name
    std::string summary;
    std::string explanation;
    Scope scope = Scope::job;
    Strings superseded_by; ///< ids or families of causes whose finding makes this one noise
    std::function<Outcome(const Input&)> run;
};

/// One of these at namespace scope adds a check to the binary.
struct Registration {
    explicit Registration(Check check);
};

const std::vector<Check>& registered_checks();

/// The ways to take a variable back: unset it, or mask a line of nccl.conf with an empty value.
std::vector<Cure> withdrawal_of(const Setting& setting);
/// "unset NAME", or "remove line 3 of /etc/nccl.conf".
std::string how_to_withdraw(const Setting& setting);

} // namespace preflight
