#include "engine/advice.h"

#include "base/lists.h"
#include "job/environment.h"
#include "job/secrets.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

/// A script that reads a variable may take another course once that is changed.
void read_script_again(Facts& facts, const Cure& cure) {
    if (!facts.job.read_again) return;
    const Strings read = script_needs(facts.job).reads;
    if (!any(cure.variables(), [&](const std::string& name) { return contains(read, name); })) return;
    Strings shown;
    for (const Environment* variables : {&facts.environment, &facts.job.command_variables})
        for (const auto& [name, value] : *variables)
            if (value != withheld_mark) shown.push_back(name);
    const Doubts doubts = facts.job.reading->doubts;
    facts.job = with_command_of(facts.job, facts.job.read_again(cure.set, cure.unset));
    facts.job.reading->doubts.python = facts.job.reading->doubts.python || doubts.python;
    add_choices_by_hardware(facts);
    withhold_secrets(facts, shown);
}

/// With a cure that --live has tried, the job's all-reduce is the one of that trial.
void take_tried_all_reduce(Facts& facts) {
    const CureTrial* cure = facts.trials ? facts.trials->working_cure() : nullptr;
    if (cure != nullptr && variable_text(job_environment(facts), cure->variable) == cure->value)
        facts.trials->all_reduce = cure->all_reduce;
}

} // namespace

bool Change::is_job_wide() const { return any(cure.variables(), preflight::is_job_wide); }

Changes Advice::withheld() const {
    return filtered(recommended, [&](const Change& change) { return !conflicts(change.cure, automatic); });
}

Cure combined(const Changes& changes) {
    Cure whole;
    for (const Change& change : changes) {
        whole.set.insert(change.cure.set.begin(), change.cure.set.end());
        append(whole.unset, change.cure.unset);
        whole.raise.insert(change.cure.raise.begin(), change.cure.raise.end());
    }
    return whole;
}

bool conflicts(const Cure& cure, const Changes& changes) {
    const Cure made = combined(changes);
    return any(cure.raise, [&](const auto& limit) { return made.raise.contains(limit.first); }) ||
           any(cure.variables(), [taken = made.variables()](const std::string& name) { return contains(taken, name); });
}

std::string cost_of(const Cure& cure) {
    if (!cure.cost.empty()) return cure.cost;
    for (const auto& [name, value] : cure.set) {
        const Variable variable = variable_named(name);
        const bool is_costly =
            variable.safe_when_off ? value == "0" : !value.empty() && parse_integer(value) != variable.usual;
        if (is_costly && !variable.cost.empty()) return std::string(variable.cost);
    }
    return "";
}

Facts with_cure(Facts facts, const Cure& cure) {
    facts.advised = true;
    for (const std::string& name : cure.unset) facts.environment.erase(name);
    for (const auto& [name, value] : cure.set) facts.environment[name] = value;
    read_script_again(facts, cure);
    take_tried_all_reduce(facts);
    if (!facts.system.known()) return facts;
    for (const auto& [resource, value] : cure.raise) {
        Limit& limit = facts.system->limits.resources[resource];
        limit.soft = std::min(value, limit.hard);
    }
    return facts;
}

bool suits_script(const Cure& cure, const Job& job) {
    const ScriptNeeds script = script_needs(job);
    return !any(cure.unset, [&](const std::string& name) { return contains(script.stops_without, name); }) &&
           !any(cure.raise, [&](const auto& limit) { return contains(script.sets_limits, name_of(limit.first)); });
}

} // namespace preflight
