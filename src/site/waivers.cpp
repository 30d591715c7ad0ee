#include "site/waivers.h"

#include "base/lists.h"

namespace preflight {
namespace {

/// The NVLinks of a GPU go by that GPU too, and a port by its adapter.
Strings spellings_of(const Subject& subject) {
    Strings names = {lower(subject.name)};
    if (subject.kind == Subject::Kind::port) names.push_back(split(names.front(), ":").front());
    Strings kinds = {name_of(subject.kind)};
    if (subject.kind == Subject::Kind::nvlinks) kinds.emplace_back("gpu");
    Strings spellings = names;
    for (const std::string& kind : kinds)
        for (const std::string& name : names)
            for (const char* separator : {" ", ":", ""}) spellings.push_back(sformat("{}{}{}", kind, separator, name));
    return spellings;
}

/// A finding that names no subject is about the node as a whole.
Subjects subjects_to_cover(const Finding& finding) {
    return finding.subjects.empty() ? Subjects{Subject::every(Subject::Kind::aspect)} : finding.subjects;
}

} // namespace

bool Waiver::covers(const Subject& subject) const {
    if (subjects.empty()) return true;
    if (subject.name.empty()) return false;
    const Strings spellings = spellings_of(subject);
    return any(subjects, [&](const std::string& written) { return contains(spellings, lower(written)); });
}

Strings SiteWaivers::ids_on(const std::string& host) const {
    Strings ids;
    for (const Waiver& waiver : all_)
        if (is_in_force(waiver) && waiver.hosts.has(host)) add_once(ids, waiver.finding);
    return ids;
}

const Waiver* SiteWaivers::longest_for(const std::string& id, const Subject& subject, const std::string& host) const {
    const Waiver* longest = nullptr;
    for (const Waiver& waiver : all_) {
        if (waiver.finding != id || !waiver.hosts.has(host) || !waiver.covers(subject)) continue;
        if (longest == nullptr || waiver.until > longest->until) longest = &waiver;
    }
    return longest;
}

std::optional<WaivedFinding> SiteWaivers::waive(const Finding& finding, const Strings& hosts) const {
    Strings reasons;
    std::string until;
    for (const std::string& host : hosts)
        for (const Subject& subject : subjects_to_cover(finding)) {
            const Waiver* waiver = longest_for(finding.id, subject, host);
            if (waiver == nullptr || !is_in_force(*waiver)) return std::nullopt;
            add_once(reasons, waiver->reason);
            if (until.empty() || waiver->until < until) until = waiver->until;
        }
    WaivedFinding waived{.finding = finding, .reason = join(reasons, "; "), .until = until};
    waived.finding.cures.clear();
    return waived;
}

void SiteWaivers::explain_standing(Finding& finding, const Strings& hosts) const {
    const auto is_for_it = [&](const Waiver& waiver) {
        return waiver.finding == finding.id &&
               any(hosts, [&](const std::string& host) { return waiver.hosts.has(host); });
    };
    if (!any(all_, is_for_it)) return;
    Strings notes;
    Strings uncovered;
    std::string ended;
    for (const std::string& host : hosts)
        for (const Subject& subject : subjects_to_cover(finding)) {
            const Waiver* waiver = longest_for(finding.id, subject, host);
            if (waiver == nullptr) uncovered.push_back(hosts.size() > 1 ? host : subject_text(subject));
            if (waiver == nullptr || is_in_force(*waiver)) continue;
            ended = std::max(ended, waiver->until);
            add_once(notes, sformat("it was waived until {} ({}): {}", waiver->until, waiver->place, waiver->reason));
        }
    uncovered.erase(std::unique(uncovered.begin(), uncovered.end()), uncovered.end());
    for (const Waiver& waiver : all_)
        if (!uncovered.empty() && is_in_force(waiver) && is_for_it(waiver))
            notes.push_back(sformat("the waiver{} ({}) does not cover {}",
                                    waiver.subjects.empty() ? "" : " for " + prose_list(waiver.subjects), waiver.place,
                                    prose_list(uncovered)));
    // The formats of one line show no evidence.
    if (!ended.empty()) finding.message += sformat(" Its waiver ended on {}.", ended);
    finding.evidence.insert(finding.evidence.begin(), notes.begin(), notes.end());
}

} // namespace preflight
