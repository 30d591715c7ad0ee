#include "engine/automatic.h"

#include "engine/advice_cache.h"
#include "engine/proof.h"
#include "job/launcher_traits.h"
#include "plan/overview.h"

namespace preflight {
namespace {

/// All that is the same on every node of the job: its command line, its environment and its software.
Facts without_node(const Facts& facts) {
    Facts job{.job = facts.job, .environment = facts.environment, .software = facts.software};
    ConfigFiles no_files;
    if (facts.config_files.known()) {
        no_files.account_home = facts.config_files->account_home;
        for (const auto& [path, file] : facts.config_files->conf) no_files.conf[path] = {};
    }
    job.config_files = no_files;
    return job;
}

/// Whether it does no harm on a node that this one cannot see.
bool suits_any_node(const Change& change, const Facts& job) {
    if (change.finding.severity == Severity::fail) return true; // as it is, the job runs nowhere
    const Environment before = job_wide_variables(make_plan(job));
    const Environment after = job_wide_variables(make_plan(with_cure(job, change.cure)));
    return all(change.cure.variables(), [&](const std::string& name) {
        const Variable variable = variable_named(name);
        const bool means_same = variable.is_job_wide() && variable_text(before, name) == variable_text(after, name);
        return !variable.meets_hardware || means_same || (variable.safe_when_off && variable_text(after, name) == "0");
    });
}

/// The advice that every node reaches, because it is proved with nothing of this node in sight.
Changes common_advice(const Facts& facts, const Criteria& criteria) {
    const Facts job = without_node(facts);
    const bool has_multicast = criteria.profile.multicast_slots.has_value();
    Criteria of_job = criteria;
    of_job.require.clear();
    // A site's executable has already looked at this node.
    for (const Check& check : criteria.catalogue->checks())
        if (check.scope == Scope::node) of_job.skip.push_back(check.id);
    Proof proof = Proof::for_any_node(
        job, of_job, [&](const Facts& changed) { return make_plan_for_any_node(changed, has_multicast); });
    proof.cure_all();
    if (facts.job.in_program && plan_shape(facts.job, facts.environment).one_node()) return proof.changes();
    return filtered(proof.changes(), [&](const Change& change) { return suits_any_node(change, job); });
}

/// Unsetting a variable would uncover a line of this node's nccl.conf, which other nodes may lack.
Change with_lines_masked(Change change, const Plan& plan) {
    for (const Setting& line : plan.settings.overruled)
        if (is_job_wide(line.name) && std::erase(change.cure.unset, line.name) > 0) change.cure.set[line.name] = "";
    return change;
}

bool alters_traits(const Facts& before, const Facts& after, const Criteria& criteria) {
    const auto known_traits = [&](const Facts& facts) {
        std::map<Aspect, std::string> values;
        for (const auto& [trait, value] : criteria.traits_of(facts, make_plan(facts)))
            values[trait] = value.value_or("");
        return values;
    };
    return known_traits(before) != known_traits(after);
}

bool alters_job_wide_variables(const Facts& before, const Facts& after) {
    return job_wide_variables(make_plan(before)) != job_wide_variables(make_plan(after));
}

/// Each node runs the tool. All make the common job-wide changes, and each those of its own that no other will notice.
Changes changes_in_step(const Facts& facts, const Plan& plan, const Changes& recommended, const Criteria& criteria) {
    Changes changes;
    for (const Change& common : filtered(common_advice(facts, criteria), &Change::is_job_wide)) {
        Change change = with_lines_masked(common, plan);
        if (conflicts(change.cure, recommended) || alters_job_wide_variables(facts, with_cure(facts, change.cure)))
            changes.push_back(std::move(change));
    }
    const Changes own = filtered(
        recommended, [&](const Change& change) { return !change.is_job_wide() && !conflicts(change.cure, changes); });
    if (own.empty()) return changes;
    Proof proof(with_cure(facts, combined(changes)), criteria);
    for (const Change& change : own)
        proof.try_change(change, [&](const Facts& before, const Facts& after) {
            // A job that fails as it is has nothing to lose.
            return alters_job_wide_variables(before, after) ||
                   (change.finding.severity != Severity::fail && alters_traits(before, after, criteria));
        });
    append(changes, proof.changes());
    return changes;
}

/// COMMAND takes this process's variables to nodes that were never looked at, or fails to.
Changes changes_for_remote_ranks(const Facts& facts, const Changes& recommended, const Criteria& criteria) {
    const Changes common = common_advice(facts, criteria);
    Proof proof(facts, criteria);
    for (const Change& change : recommended) {
        const Strings names = change.cure.variables();
        if (!all(names, [&](const std::string& name) { return reaches_remote_ranks(facts, name); })) continue;
        const bool is_common = any(common, [&](const Change& other) { return other.cure.does_same_as(change.cure); });
        const bool withdraws_fatal_value = change.finding.severity == Severity::fail && change.cure.set.empty();
        if (names.empty() || is_common || withdraws_fatal_value) proof.try_change(change);
    }
    return proof.changes();
}

/// Whether this process sees all that any rank of the job will.
bool sees_whole_job(const Facts& facts, const Plan& plan) {
    if (script_needs(facts.job).others_may_span_nodes) return false;
    // Each rank asks at a moment of its own, and with the variables that it has set by then.
    if (facts.job.in_program && plan.total_ranks() > 1) return false;
    const bool sees_own_gpu_only = plan.shape.local_rank && plan.shape.local_ranks && plan.gpus.known() &&
                                   std::ssize(plan.gpus->visible) < plan.shape.local_ranks->value;
    const bool starts_local_ranks = !plan.shape.nodes && !starts_remote_ranks(facts.job, plan.shape) &&
                                    stage_that(facts.job, &LauncherTraits::starts_tasks) != nullptr;
    return (plan.shape.one_node() && !sees_own_gpu_only) || starts_local_ranks;
}

std::string why_withheld(Withholding withholding) {
    switch (withholding) {
    case Withholding::other_nodes_may_differ: return "the job's other ranks might not make the same change";
    case Withholding::launcher_starts_other_nodes:
        return "it might not reach or suit the other nodes that COMMAND starts";
    case Withholding::script_launches_again:
        return "another launch of the script may have nodes that would not make it";
    case Withholding::report_only: break;
    }
    return "the tool only reports here";
}

std::string why_not_advised(const Cure& cure, const Job& job, const Criteria& criteria) {
    const Reading& reading = reading_of(job);
    for (const std::string& name : cure.variables()) {
        if (contains(criteria.keep, name)) return name + " is to be kept";
        if (const std::string* place = lookup(reading.places, name)) return sformat("{} sets {} itself", *place, name);
        if (job.command_variables.contains(name) || contains(job.command_unsets, name))
            return sformat("COMMAND sets or unsets {} itself", name);
        if (contains(cure.unset, name) && contains(script_needs(job).stops_without, name))
            return sformat("the script stops if {} is unset", name);
        if (contains(script_needs(job).reads, name))
            return sformat("the script reads {}, and would not run as it should with that changed", name);
    }
    if (!suits_script(cure, job)) return "the script sets that limit itself";
    return "with that change the finding would stay, or another would come";
}

} // namespace

Advice advise(const Facts& facts, const Plan& plan, const Survey& unmerged, const std::vector<Finding>& findings,
              const Criteria& criteria) {
    Advice advice;
    if (!criteria.gives_advice) return advice;
    if (any(findings, is_curable_alarm)) {
        const Advice* cached = criteria.advice_cache != nullptr ? criteria.advice_cache->find(findings) : nullptr;
        if (cached != nullptr && hold_together(cached->recommended, facts, unmerged, criteria)) {
            if (!criteria.hands_on_advice) return *cached; // its automatic part is then only shown
            advice.recommended = cached->recommended;
        } else {
            Proof proof(facts, criteria);
            proof.cure_all();
            advice.recommended = proof.changes();
        }
    }
    if (advice.recommended.empty() && !criteria.hands_on_advice) return advice;
    if (criteria.changes_nothing) {
        advice.withholding = Withholding::report_only;
    } else if (sees_whole_job(facts, plan)) {
        advice.automatic = advice.recommended;
    } else if (starts_remote_ranks(facts.job, plan.shape)) {
        advice.automatic = changes_for_remote_ranks(facts, advice.recommended, criteria);
        advice.withholding = Withholding::launcher_starts_other_nodes;
    } else if (script_needs(facts.job).others_may_span_nodes) {
        // Their other nodes need not run the tool, and need not get this one's variables.
        const Changes in_step = changes_in_step(facts, plan, advice.recommended, criteria);
        advice.automatic = plan.shape.spans_nodes() ? in_step : filtered(in_step, std::not_fn(&Change::is_job_wide));
        advice.withholding = Withholding::script_launches_again;
    } else {
        advice.automatic = changes_in_step(facts, plan, advice.recommended, criteria);
    }
    return advice;
}

Strings why_not_applied(const Facts& facts, const std::vector<Finding>& findings, const Advice& advice,
                        const Changes& applied, const Criteria& criteria) {
    Strings sentences;
    for (const Finding& finding : filtered(findings, is_curable_alarm)) {
        const auto is_for_it = [&](const Change& change) { return change.finding.id == finding.id; };
        if (any(applied, is_for_it)) continue;
        const Change* change = first(advice.recommended, is_for_it);
        const Cure& cure = change != nullptr ? change->cure : finding.cures.front();
        std::string why = "the job would still be a no-go";
        if (change == nullptr)
            why = why_not_advised(cure, facts.job, criteria);
        else if (!conflicts(cure, advice.automatic))
            why = why_withheld(advice.withholding);
        Strings names = cure.variables();
        for (const auto& [resource, value] : cure.raise) names.push_back(sformat("the {} limit", name_of(resource)));
        add_once(sentences, sformat("--apply did not change {} for {}: {}.", prose_list(names), finding.id, why));
    }
    return sentences;
}

} // namespace preflight
