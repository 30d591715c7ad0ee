#include "engine/proof.h"

#include "base/lists.h"
#include "engine/consequences.h"
#include "engine/waiving.h"
#include "job/secrets.h"

namespace preflight {
namespace {

Criteria with_every_check(Criteria criteria) {
    criteria.only.clear();
    criteria.skip.clear();
    return criteria;
}

bool is_read(const std::string& name, const Plan& plan) {
    const NcclLibrary* nccl = plan.libraries.known() ? plan.nccl() : nullptr;
    if (nccl == nullptr || nccl->variables.empty() || !name.starts_with("NCCL_")) return true;
    return contains(nccl->variables, name) ||
           any((*plan.libraries)->plugins, [&](const auto& plugin) { return contains(plugin.second.variables, name); });
}

/// The loader has read these by the time that a program asks.
bool is_past_changing(const std::string& name, const Job& job) { return job.in_program && name.starts_with("LD_"); }

/// Whether --live has shown that the all-reduce works with this value.
bool was_tried(const std::string& name, const std::string& value, const Facts& facts) {
    const CureTrial* cure = facts.trials ? facts.trials->working_cure() : nullptr;
    return cure != nullptr && cure->variable == name && cure->value == value;
}

bool may_advise(const Cure& cure, const Facts& facts, const Plan& plan, const Criteria& criteria) {
    const Job& job = facts.job;
    if (!suits_script(cure, job)) return false;
    for (const std::string& name : cure.variables())
        if (!is_variable_name(name) || contains(criteria.keep, name) || is_past_changing(name, job)) return false;
    for (const auto& [name, value] : cure.set) {
        if (value != printable(value) || has_text(value, withheld_mark) || !is_read(name, plan)) return false;
        const Variable variable = variable_named(name);
        const bool is_default = value.empty() || (variable.usual && parse_integer(value) == *variable.usual);
        if (variable.dead_end && !is_default && !was_tried(name, value, facts)) return false;
    }
    return true;
}

bool remains(const Finding& finding, const std::vector<Finding>& findings) {
    return any(findings, [&](const Finding& other) {
        const auto is_shared = [&](const Subject& subject) { return contains(other.subjects, subject); };
        return other.id == finding.id && other.is_alarm() &&
               (finding.subjects.empty() || any(finding.subjects, is_shared));
    });
}

bool blinds_a_check(const Survey& before, const Survey& after, bool tolerates_old_unknowns) {
    for (std::size_t i = 0; i < after.checks.size(); ++i) {
        if (after.checks[i].status != Status::unknown) continue;
        const bool is_tolerated = tolerates_old_unknowns && any(before.checks, [&](const auto& check) {
                                      return check.status == Status::unknown && check.reason == after.checks[i].reason;
                                  });
        const Status earlier = before.checks[i].status;
        if (earlier == Status::found || (earlier == Status::passed && !is_tolerated)) return true;
    }
    return false;
}

} // namespace

bool has_new_finding(const std::vector<Finding>& before, const std::vector<Finding>& after) {
    return any(after, [&](const Finding& finding) {
        if (finding.is_caveat && !finding.is_alarm()) return false;
        // A note that now costs more is the same fault, and must not stand in the way of curing a failure.
        const Severity least = finding.price && finding.severity == Severity::warn ? Severity::info : finding.severity;
        Subjects subjects;
        Strings nodes;
        bool was_there = false;
        for (const Finding& old : before) {
            if (old.id != finding.id || old.severity < least) continue;
            was_there = true;
            append(subjects, old.subjects);
            append(nodes, old.nodes);
        }
        std::sort(nodes.begin(), nodes.end());
        return !was_there ||
               !all(finding.subjects, [&](const Subject& subject) { return contains(subjects, subject); }) ||
               !std::includes(nodes.begin(), nodes.end(), finding.nodes.begin(), finding.nodes.end());
    });
}

bool hold_together(const Changes& changes, const Facts& facts, const Survey& unmerged, const Criteria& criteria) {
    const Cure whole = combined(changes);
    const Facts cured = with_cure(facts, whole);
    const Plan plan = make_plan(cured);
    if (!may_advise(whole, facts, plan, criteria)) return false;
    const Criteria everything = with_every_check(criteria);
    std::optional<Survey> wider;
    if (!criteria.only.empty() || !criteria.skip.empty()) wider = survey(facts, make_plan(facts), everything);
    const Survey& before = wider ? *wider : unmerged;
    const Survey after = survey(cured, plan, everything);
    return !any(changes, [&](const Change& change) { return remains(change.finding, after.findings); }) &&
           !has_new_finding(before.findings, after.findings) && !blinds_a_check(before, after, true);
}

Proof::Proof(Facts facts, const Criteria& criteria, Planner planner, OldUnknowns old_unknowns)
    : old_unknowns_(old_unknowns), asked_(&criteria), everything_(with_every_check(criteria)),
      planner_(std::move(planner)), facts_(std::move(facts)) {
    survey_ = survey(facts_, planner_(facts_), everything_);
}

bool Proof::try_change(const Change& change, const Veto& veto) {
    if (conflicts(change.cure, changes_) || !remains(change.finding, survey_.findings)) return false;
    Facts cured = with_cure(facts_, change.cure);
    const Plan plan = planner_(cured);
    if (!may_advise(change.cure, facts_, plan, *asked_) || (veto && veto(facts_, cured))) return false;
    Survey after = survey(cured, plan, everything_);
    if (remains(change.finding, after.findings)) return false;
    if (any(change.cure.set, [&](const auto& entry) { return was_tried(entry.first, entry.second, facts_); })) {
        // A trial outranks a prediction of risk. Only a failure that it could not have met still counts.
        const auto is_failure = [](const Finding& finding) { return finding.severity == Severity::fail; };
        if (has_new_finding(survey_.findings, filtered(after.findings, is_failure))) return false;
    } else if (has_new_finding(survey_.findings, after.findings) ||
               blinds_a_check(survey_, after, old_unknowns_ == OldUnknowns::tolerated)) {
        return false;
    }
    changes_.push_back(change);
    facts_ = std::move(cured);
    survey_ = std::move(after);
    return true;
}

void Proof::cure_all() {
    const auto try_cures = [&](const Finding& finding) {
        const Finding brief{.severity = finding.severity,
                            .owner = finding.owner,
                            .subjects = finding.subjects,
                            .message = finding.message,
                            .id = finding.id};
        return finding.is_alarm() &&
               any(finding.cures, [&](const Cure& cure) { return try_change({.cure = cure, .finding = brief}); });
    };
    // One cure can uncover a finding, or make another's cure hold, so start again after each. Each removes an alarm.
    for (bool progress = true; progress;) {
        Survey shown = survey_;
        take_waived(shown, *asked_, facts_.host);
        drop(shown.findings, [&](const Finding& finding) { return !asked_->selects(finding.id); });
        merge_consequences(shown, *asked_->catalogue);
        progress = any(shown.findings, try_cures);
    }
}

} // namespace preflight
