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

bool is_one_gpu(const Subject& subject) {
    return (subject.kind == Subject::Kind::gpu || subject.kind == Subject::Kind::nvlinks) && !subject.name.empty();
}

/// A finding that names no subject is about the node as a whole.
Subjects subjects_to_cover(const Finding& finding) {
    return finding.subjects.empty() ? Subjects{Subject::every(Subject::Kind::aspect)} : finding.subjects;
}

} // namespace

bool Waiver::is_for(const Finding& found) const {
    return finding.empty() ? found.severity == Severity::fail : finding == found.id;
}

bool Waiver::covers(const Subject& subject) const {
    if (subjects.empty()) return true;
    if (subject.name.empty()) return false;
    const Strings spellings = spellings_of(subject);
    return any(subjects, [&](const std::string& written) { return contains(spellings, lower(written)); });
}

SiteWaivers::SiteWaivers(std::vector<Waiver> all, std::string today) : today_(std::move(today)) {
    for (Waiver& waiver : all)
        if (waiver.until.empty()) waiver.until = today_;
    all_ = std::make_shared<const std::vector<Waiver>>(std::move(all));
}

SiteWaivers SiteWaivers::on_node(const Facts& facts) const {
    SiteWaivers own = *this;
    if (!empty()) own.gpus_ = gpus_of_node(facts);
    return own;
}

Strings SiteWaivers::ids_on(const std::string& host) const {
    Strings ids;
    for (const Waiver& waiver : *all_)
        if (!waiver.finding.empty() && is_in_force(waiver) && waiver.hosts.has(host)) add_once(ids, waiver.finding);
    return ids;
}

Subjects SiteWaivers::names_on_node(const Subject& subject) const {
    if (!gpus_ || !is_one_gpu(subject)) return {subject};
    Subjects names = {Subject::every(subject.kind)}; // which only a waiver without subjects covers
    if (const NodeGpu* gpu = lookup(*gpus_, subject.name)) {
        if (gpu->number) names.push_back({subject.kind, std::to_string(*gpu->number)});
        names.push_back({subject.kind, gpu->address});
        names.push_back({subject.kind, gpu->uuid});
    }
    return names;
}

std::string SiteWaivers::text_on_node(const Subject& subject) const {
    const NodeGpu* gpu = gpus_ && is_one_gpu(subject) ? lookup(*gpus_, subject.name) : nullptr;
    return subject_text(gpu != nullptr && gpu->number ? Subject::gpu(*gpu->number) : subject);
}

Strings SiteWaivers::notes_on_numbers(const Finding& finding) const {
    if (!gpus_) return {};
    Strings notes;
    for (const Subject& subject : filtered(finding.subjects, is_one_gpu)) {
        const NodeGpu* gpu = lookup(*gpus_, subject.name);
        if (gpu == nullptr || !gpu->number)
            notes.push_back(sformat("the node's number for this job's GPU {} is unknown", subject.name));
        else if (std::to_string(*gpu->number) != subject.name)
            notes.push_back(sformat("GPU {} here is the node's gpu {}", subject.name, *gpu->number));
    }
    return notes;
}

const Waiver* SiteWaivers::longest_for(const Finding& finding, const Subject& subject, const std::string& host) const {
    const Waiver* longest = nullptr;
    for (const Waiver& waiver : *all_) {
        if (!waiver.is_for(finding) || !waiver.hosts.has(host)) continue;
        if (!any(names_on_node(subject), [&](const Subject& name) { return waiver.covers(name); })) continue;
        if (longest == nullptr || waiver.until > longest->until) longest = &waiver;
    }
    return longest;
}

std::optional<WaivedFinding> SiteWaivers::waive(const Finding& finding, const Strings& hosts) const {
    Strings reasons;
    std::string until;
    for (const std::string& host : hosts)
        for (const Subject& subject : subjects_to_cover(finding)) {
            const Waiver* waiver = longest_for(finding, subject, host);
            if (waiver == nullptr || !is_in_force(*waiver)) return std::nullopt;
            add_once(reasons, waiver->reason);
            if (until.empty() || waiver->until < until) until = waiver->until;
        }
    WaivedFinding waived{.finding = finding, .reason = join(reasons, "; "), .until = until};
    waived.finding.cures.clear();
    append(waived.finding.evidence, notes_on_numbers(finding));
    return waived;
}

void SiteWaivers::explain_standing(Finding& finding, const Strings& hosts) const {
    const auto is_for_it = [&](const Waiver& waiver) {
        return waiver.is_for(finding) && any(hosts, [&](const std::string& host) { return waiver.hosts.has(host); });
    };
    if (!any(*all_, is_for_it)) return;
    Strings notes;
    Strings uncovered;
    std::string ended;
    for (const std::string& host : hosts)
        for (const Subject& subject : subjects_to_cover(finding)) {
            const Waiver* waiver = longest_for(finding, subject, host);
            if (waiver == nullptr) uncovered.push_back(hosts.size() > 1 ? host : text_on_node(subject));
            if (waiver == nullptr || is_in_force(*waiver)) continue;
            ended = std::max(ended, waiver->until);
            add_once(notes, sformat("it was waived until {} ({}): {}", waiver->until, waiver->place, waiver->reason));
        }
    uncovered.erase(std::unique(uncovered.begin(), uncovered.end()), uncovered.end());
    for (const Waiver& waiver : *all_)
        if (!uncovered.empty() && is_in_force(waiver) && is_for_it(waiver))
            notes.push_back(sformat("the waiver{} ({}) does not cover {}",
                                    waiver.subjects.empty() ? "" : " for " + prose_list(waiver.subjects), waiver.place,
                                    prose_list(uncovered)));
    append(notes, notes_on_numbers(finding));
    // The formats of one line show no evidence.
    if (!ended.empty()) finding.message += sformat(" Its waiver ended on {}.", ended);
    finding.evidence.insert(finding.evidence.begin(), notes.begin(), notes.end());
}

} // namespace preflight
