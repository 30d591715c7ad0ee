#include "engine/check.h"

namespace preflight {
namespace {

std::vector<Check>& registry() {
    static std::vector<Check> checks;
    return checks;
}

} // namespace

Registration::Registration(Check check) { registry().push_back(std::move(check)); }

const std::vector<Check>& registered_checks() { return registry(); }

std::vector<const KnownIssue*> Input::issues_reported_by(const std::string& id) const {
    std::vector<const KnownIssue*> found;
    for (const KnownIssue& issue : known_issues)
        if (issue.reported_by == id && issue.applies(*this)) found.push_back(&issue);
    return found;
}

bool Check::is_among(const Strings& names) const {
    return !names.empty() && (contains(names, id) || contains(names, family_of(id)) || contains(names, second_family));
}

void require_answers(ProbeSet needs, const Facts& facts, const Plan& plan) {
    // The plan never does without these: a check that reads one finds out by itself.
    needs = needs - ProbeSet{Probe::logs, Probe::lookups, Probe::daemons};
    each_probed_part([&](Probe probe, auto part) {
        if (needs.has(probe) && !(facts.*part).known()) throw Unknown{(facts.*part).reason()};
    });
    if (needs.has(Probe::config_files) && plan.settings.unread) throw Unknown{plan.settings.unread->reason};
    if (needs.has(Probe::software) && plan.nccl() != nullptr && !plan.release.known())
        throw Unknown{plan.release.reason()};
}

std::vector<Cure> withdrawal_of(const Setting& setting) {
    const Cure mask{.set = {{setting.name, ""}}};
    if (setting.is_in_file()) return {mask};
    return {{.unset = {setting.name}}, mask};
}

std::string how_to_withdraw(const Setting& setting) {
    if (setting.is_in_file()) return sformat("remove line {} of {}", setting.line, setting.file);
    if (setting.source == Origin::Kind::command) return sformat("take {} out of {}", setting.name, setting.origin());
    return "unset " + setting.name;
}

} // namespace preflight
