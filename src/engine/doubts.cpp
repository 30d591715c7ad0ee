#include "engine/doubts.h"

#include "engine/catalogue.h"
#include "engine/inside.h"

namespace preflight {
namespace {

/// How much of a finding is left once the lines that were not run are allowed for.
enum class Footing { certain, doubtful, baseless };

bool is_in_doubt(const std::string& variable, const Doubts& doubts) {
    return contains(doubts.computed, variable) || (doubts.variables && !contains(doubts.settled, variable));
}

bool is_search_in_doubt(const Doubts& doubts) { return is_in_doubt("LD_LIBRARY_PATH", doubts); }

Strings variables_among(const Subjects& subjects) {
    Strings names;
    for (const Subject& subject : subjects)
        if (subject.kind == Subject::Kind::variable) names.push_back(subject.name);
    return names;
}

/// The job may load other libraries than those that the check saw.
bool saw_wrong_libraries(RestsOn basis, const Input& in) {
    const bool search = basis == RestsOn::library_search || basis == RestsOn::both_libraries;
    const bool libnccl = basis == RestsOn::libnccl || basis == RestsOn::both_libraries;
    return (search && is_search_in_doubt(reading_of(in.facts.job).doubts)) ||
           (libnccl && is_nccl_in_doubt(in.facts, in.plan));
}

/// For a finding whose subjects do not say what it rests on.
bool is_basis_certain(RestsOn basis, const Input& in) {
    const Doubts& doubts = reading_of(in.facts.job).doubts;
    if (basis == RestsOn::visible_gpus)
        return in.setting("CUDA_VISIBLE_DEVICES") == nullptr || !is_in_doubt("CUDA_VISIBLE_DEVICES", doubts);
    if (basis != RestsOn::variables && basis != RestsOn::library_search) return true;
    const auto steers = [](const std::string& name) {
        return name.starts_with("NCCL_") && variable_named(name).meets_hardware;
    };
    return !doubts.variables && !doubts.python && !any(doubts.computed, steers);
}

bool is_certain(const Finding& finding, RestsOn basis, const Input& in) {
    const Reading& reading = reading_of(in.facts.job);
    const Doubts& doubts = reading.doubts;
    if (reading.lost || doubts.shape) return false;
    if (const Strings variables = variables_among(finding.subjects); !variables.empty())
        return !any(variables, [&](const std::string& name) { return is_in_doubt(name, doubts); });
    if (finding.is_about(Subject::Kind::limit)) return !doubts.limits;
    return contains(finding.subjects, Subject::of(Aspect::rendezvous)) || is_basis_certain(basis, in);
}

/// Whether even a warning would be a guess.
bool is_baseless(const Finding& finding, RestsOn basis, const Input& in) {
    const Reading& reading = reading_of(in.facts.job);
    if (finding.owner == Owner::node) return false;
    if (reading.lost) return basis != RestsOn::launch_line && basis != RestsOn::visible_gpus;
    const auto is_computed = [&](const std::string& name) { return contains(reading.doubts.computed, name); };
    if (any(variables_among(finding.subjects), is_computed) || any(variables_among(finding.affects), is_computed))
        return basis != RestsOn::launch_line;
    return contains(finding.subjects, Subject::of(Aspect::nccl)) && is_nccl_in_doubt(in.facts, in.plan);
}

Footing footing_of(const Finding& finding, RestsOn basis, const Input& in) {
    if (finding.is_about(Subject::Kind::input)) return Footing::certain; // that file was read
    if (is_baseless(finding, basis, in)) return Footing::baseless;
    return is_certain(finding, basis, in) ? Footing::certain : Footing::doubtful;
}

std::string source_of_doubt(const Facts& facts) {
    if (container_of(facts.job) != nullptr && reading_of(facts.job).not_run.empty()) return "the image";
    return facts.foresight ? "what the files do not show" : "a line that was not run";
}

Finding softened(Finding finding, const Facts& facts) {
    const bool stops_job = finding.owner == Owner::job && finding.severity == Severity::fail;
    if (stops_job) finding.severity = Severity::warn;
    if (stops_job || !finding.cures.empty()) finding.evidence.push_back(source_of_doubt(facts) + " may change this");
    finding.cures.clear();
    return finding;
}

/// The user can do nothing about a value that the framework insists on.
bool is_frameworks_choice(const Finding& finding, const Reading& reading) {
    const Strings variables = variables_among(finding.subjects);
    return is_about_variables(finding.id) && !variables.empty() &&
           all(variables, [&](const std::string& name) { return contains(reading.set_by_framework, name); });
}

} // namespace

bool is_nccl_in_doubt(const Facts& facts, const Plan& plan) {
    const Reading& reading = reading_of(facts.job);
    if (reading.lost || reading.doubts.python || contains(reading.doubts.computed, "LD_PRELOAD")) return true;
    const NcclLibrary* nccl = plan.libraries.known() ? plan.nccl() : nullptr;
    if (nccl != nullptr && nccl->route == Route::preload) return is_in_doubt("LD_PRELOAD", reading.doubts);
    return is_search_in_doubt(reading.doubts) &&
           (nccl == nullptr || (nccl->route != Route::rpath && nccl->route != Route::linked_in));
}

Outcome allowing_for_doubts(Outcome outcome, const Check& check, const Input& in) {
    const Reading& reading = reading_of(in.facts.job);
    const RestsOn basis = check.rests_on;
    if (!reading.has_command || basis == RestsOn::nothing) return outcome;
    if (basis != RestsOn::launch_line && is_login_node(in.facts)) return not_applicable("the job runs on other nodes");
    const auto unknown = [&] {
        if (reading.lost) return Outcome(Status::unknown, "the job was not followed to its end");
        return Outcome(Status::unknown, is_image_unseen(in.facts) ? "it depends on what the image holds"
                                                                  : "it depends on a line that was not run");
    };
    if (saw_wrong_libraries(basis, in) && outcome.status != Status::not_applicable) return unknown();

    bool dropped_a_guess = false;
    for (Finding& finding : std::exchange(outcome.findings, {})) {
        if (is_frameworks_choice(finding, reading)) continue;
        switch (footing_of(finding, basis, in)) {
        case Footing::certain: outcome.findings.push_back(std::move(finding)); break;
        case Footing::doubtful: outcome.findings.push_back(softened(std::move(finding), in.facts)); break;
        case Footing::baseless: dropped_a_guess = true; break;
        }
    }
    if (!outcome.findings.empty()) return outcome;
    if (outcome.status == Status::found) outcome = passed();
    const bool needs_whole_job = check.scope != Scope::node && basis != RestsOn::launch_line;
    if (dropped_a_guess || (reading.lost && needs_whole_job && outcome.status == Status::passed)) return unknown();
    return outcome;
}

} // namespace preflight
