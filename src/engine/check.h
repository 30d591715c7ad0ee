// All that a check needs. A check is a pure function: it reads the Input and touches nothing.
#pragma once

#include <functional>

#include "base/lists.h"
#include "engine/finding.h"
#include "engine/profile.h"
#include "nccl/variables.h"
#include "plan/plan.h"

namespace preflight {

struct Input;
struct ClusterFacts;

enum class Status { passed, found, not_applicable, unknown, disabled };
VALUES(Status, "passed", "found", "not-applicable", "unknown", "disabled")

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
inline Outcome not_applicable(std::string reason) { return {Status::not_applicable, std::move(reason)}; }

/// The probes behind each part of the plan.
namespace need {
inline constexpr ProbeSet libraries = {Probe::software};
inline constexpr ProbeSet system = {Probe::system};
inline constexpr ProbeSet devices = {Probe::devices};
inline constexpr ProbeSet logs = {Probe::logs};
inline constexpr ProbeSet daemons = {Probe::daemons};
/// The release decides which files are read, and how.
inline constexpr ProbeSet variables = libraries + ProbeSet{Probe::config_files};
inline constexpr ProbeSet gpus = devices + ProbeSet{Probe::nvml, Probe::cuda};
inline constexpr ProbeSet drivers = gpus + ProbeSet{Probe::verbs};
inline constexpr ProbeSet sockets = variables + system + ProbeSet{Probe::lookups};
inline constexpr ProbeSet network = sockets + devices + ProbeSet{Probe::verbs};
inline constexpr ProbeSet rails = network + gpus;
} // namespace need

/// Throws Unknown if one of these probes gave no answer. The plan makes do without some, and then only guesses.
void require_answers(ProbeSet needs, const Facts& facts, const Plan& plan);

/// A known issue that a check reports in its own words. It becomes that finding's evidence.
struct KnownIssue {
    std::string id;
    std::string reported_by;
    std::string citation;
    Severity severity = Severity::warn;
    std::string effect;
    std::function<bool(const Input&)> applies;
};

struct Input {
    const Facts& facts;
    const Plan& plan;
    const Profile& profile;
    const std::vector<KnownIssue>& known_issues;
    const ClusterFacts* cluster = nullptr; ///< only when the nodes of a job are judged together
    mutable std::optional<Unknown> doubt;  ///< the running check went on without something, so it cannot pass

    const Setting* setting(const std::string& name) const { return plan.settings.find(name); }
    /// A fault that only a second node would meet is a note until something says that there is one.
    Severity if_networked(Severity severity) const { return plan.uses_network() ? severity : Severity::info; }

    /// Those that apply here, of the ones that this check reports.
    std::vector<const KnownIssue*> issues_reported_by(const std::string& id) const;
    /// For looking on past an unknown fact, since a fault may still show in the others.
    template <class T>
    T assume(const Fact<T>& fact, const std::type_identity_t<T>& harmless) const {
        if (!fact.known() && !doubt) doubt = Unknown{fact.reason()};
        return fact.value_or(harmless);
    }
};

/// What a check is about, which decides the contexts that may judge it. Each takes more of the job than the one before.
enum class Scope {
    node, ///< the machine
    pod,  ///< the network namespace and the devices granted, which an init container shares
    job   ///< the job's own variables, limits and libraries
};

/// Where a check applies.
struct Precondition {
    ProbeSet needs;
    std::function<std::optional<std::string>(const Input&)> obstacle; ///< why it does not apply, if it does not
};

/// The part of the job that decides a check's answer. A line of the job's script that was not run casts doubt on the
/// answer if it may have changed that part.
enum class RestsOn {
    variables,      ///< any that steers NCCL
    nothing,        ///< it is about the tool's own run
    launch_line,    ///< the words that were read, so it also holds on a login node
    visible_gpus,   ///< those words and CUDA_VISIBLE_DEVICES
    libnccl,        ///< which one the job loads
    library_search, ///< LD_LIBRARY_PATH, whichever libnccl is loaded
    both_libraries, ///< the last two
};

/// What --live must have tried before a check can judge.
enum class TrialKind {
    none,
    multicast,
    peer_copy,
    all_reduce,
    rdma_write,
    job_all_reduce,
    job_bandwidth,
    job_choices,
    rdma_paths
};

/// Whether what a check finds costs speed.
enum class Slows {
    no,
    as_modelled, ///< so each finding is priced, by its first cure or its repair
    unmodelled   ///< so the expected speed is too high
};

struct Check {
    std::string id; ///< family.name
    std::string summary;
    std::string explanation;
    Scope scope = Scope::job;
    ProbeSet needs;    ///< they run if the check is selected, and it cannot pass without their answers
    ProbeSet may_read; ///< they run too, but the check itself says when it cannot do without one
    std::vector<Precondition> applies;
    Strings caused_by; ///< ids or families whose finding, on the same subjects, makes this one noise
    RestsOn rests_on = RestsOn::variables;
    TrialKind trial = TrialKind::none;
    std::string second_family;       ///< --only and --skip also find it under this one
    std::vector<Aspect> traits;      ///< those in which a node with this finding differs from its peers
    bool lessens_hardware = false;   ///< even as a warning it makes the node unfit to learn a profile from
    Action action = Action::service; ///< for its warnings and failures of the node
    Slows slows = Slows::no;
    std::function<Outcome(const Input&)> run;

    /// Whether one of the names is its id or one of its families.
    bool is_among(const Strings& names) const;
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
