// The keys are a promise to scripts: add, never rename or remove.
#include "report/finding_json.h"

#include <cmath>

#include "engine/catalogue.h"
#include "engine/location.h"

namespace preflight {
namespace {

Json subject_json(const Subject& subject) { return {{"kind", name_of(subject.kind)}, {"name", or_null(subject.name)}}; }

} // namespace

Json location_json(const std::string& place) {
    const std::optional<Location> location = location_of(place);
    if (!location) return nullptr;
    return {{"file", location->file}, {"line", location->line}};
}

Json speed_json(double busbw) { return busbw > 0 ? Json(std::round(busbw * 10) / 10) : Json(); }

Json finding_json(const Finding& finding) {
    Json json = {
        {"id", finding.id},           {"severity", name_of(finding.severity)}, {"owner", name_of(finding.owner)},
        {"message", finding.message}, {"evidence", finding.evidence},          {"fix", finding.fix}};
    json["action"] = name_of(finding.action.value_or(Action::none));
    if (finding.price) json["busbw_if_cured"] = speed_json(finding.price->cured());
    json["subjects"] = mapped(finding.subjects, subject_json);
    json["location"] = location_json(finding.place);
    if (!finding.nodes.empty() || is_cluster_check(finding.id)) json["nodes"] = finding.nodes;
    return json;
}

Json growth_json(const Growth& growth) {
    return {{"counter", growth.now.counter->key},
            {"subject", subject_json(growth.now.device)},
            {"before", growth.before},
            {"now", growth.now.value},
            {"seconds", or_null(growth.seconds)},
            {"alarming", growth.is_alarming}};
}

Json waived_json(const WaivedFinding& waived) {
    Json json = finding_json(waived.finding);
    json["reason"] = waived.reason;
    json["until"] = waived.until;
    return json;
}

} // namespace preflight
