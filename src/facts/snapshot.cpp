#include "facts/snapshot.h"

#include "base/error.h"
#include "base/lists.h"
#include "facts/fields.h"

namespace preflight {
namespace {

void require_snapshot(const ReadJson& json, const std::string& source) {
    if (!json.is_object() || !json.contains("schema") || !json.contains("host") || !json.contains("environment"))
        throw InputError(sformat("{}: not a snapshot; make one with `ncclpreflight snapshot`", source));
    if (!json["schema"].is_number()) throw InputError(sformat("{}: /schema should be a whole number", source));
    if (json["schema"] != snapshot_schema)
        throw InputError(
            sformat("{}: snapshot schema {} is not one that this release reads ({}); upgrade ncclpreflight", source,
                    json["schema"].dump(), snapshot_schema));
}

} // namespace

std::string write_snapshot(const Facts& facts) {
    // The schema comes first: that is how a snapshot is found on a line.
    return sformat("{{\"schema\":{},{}", snapshot_schema, json_text(codec::encode(facts)).substr(1));
}

Facts read_snapshot(const std::string& text, const std::string& file, int line) {
    const ReadJson json = parse_json(text, file, line);
    const std::string source = sformat("{}:{}", file, line);
    require_snapshot(json, source);
    Facts facts;
    codec::decode_document(json, facts, source);
    if (facts.software.known() && facts.software->resolutions.empty())
        throw InputError(sformat("{}: /software/resolutions should not be empty", source));
    return facts;
}

} // namespace preflight
