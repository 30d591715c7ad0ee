#include "report/site_formats.h"

#include <array>

#include "base/json.h"
#include "base/layout.h"
#include "report/colour.h"

namespace preflight {
namespace {

Verdict verdict_on(const SiteReview& review) {
    if (review.has(Severity::fail)) return Verdict::fail;
    return review.has(Severity::warn) ? Verdict::warn : Verdict::pass;
}

} // namespace

std::string render_site_text(const SiteReview& review, const Style& style) {
    constexpr std::array colours = {Colour::green, Colour::yellow, Colour::red};
    const Verdict verdict = verdict_on(review);
    std::string text = sformat("{}  {}    {} [[nodes]], {}\n",
                               painted(upper(name_of(verdict)), colours.at(static_cast<std::size_t>(verdict)), style),
                               printable(review.path), review.kinds, counted(review.waivers, "waiver"));
    if (!review.remarks.empty()) text += "\n";
    for (const Severity severity : {Severity::fail, Severity::warn})
        for (const SiteRemark& remark : review.remarks)
            if (remark.severity == severity) text += wrapped(upper(name_of(severity)) + "  ", remark.text, style.width);
    text += "\n";
    for (const ProfileUse& use : review.uses)
        text += wrapped("",
                        sformat("{} get{} profile {}  ({})", host_ranges(use.hosts), use.hosts.size() == 1 ? "s" : "",
                                use.profile, use.why),
                        style.width);
    if (review.uses.empty() && review.kinds + review.waivers > 0)
        text += wrapped("", "Add --hosts or --from to see each node's profile, and the tables that match no node.",
                        style.width);
    if (text.ends_with("\n\n")) text.pop_back();
    return text;
}

std::string render_site_json(const SiteReview& review) {
    const auto remark_json = [](const SiteRemark& remark) {
        return Json{{"severity", name_of(remark.severity)}, {"message", remark.text}};
    };
    const auto use_json = [](const ProfileUse& use) {
        return Json{{"profile", use.profile}, {"why", use.why}, {"hosts", use.hosts}};
    };
    const Json json = {{"schema", 1},
                       {"verdict", name_of(verdict_on(review))},
                       {"file", review.path},
                       {"problems", mapped(review.remarks, remark_json)},
                       {"profiles", mapped(review.uses, use_json)}};
    return json_text(json, 2) + "\n";
}

} // namespace preflight
