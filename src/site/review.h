// What a site's file will do, before it is deployed.
#pragma once

#include "site/site_tables.h"

namespace preflight {

struct SiteRemark {
    Severity severity = Severity::warn; ///< a failure is a mistake
    std::string text;                   ///< it starts with the file and line
};

/// The nodes that get one profile for one reason.
struct ProfileUse {
    std::string profile;
    std::string why; ///< such as the table's place
    Strings hosts;
};

struct SiteReview {
    std::string path;
    std::size_t kinds = 0;
    std::size_t waivers = 0;
    std::vector<SiteRemark> remarks;
    std::vector<ProfileUse> uses;

    bool has(Severity severity) const {
        return any(remarks, [&](const SiteRemark& remark) { return remark.severity == severity; });
    }
};

/// `nodes` are all of the site's, or none. `today` is as 2031-03-31.
SiteReview review_site(const SiteTables& tables, const std::string& usual_profile, const std::vector<NodeName>& nodes,
                       const std::string& today);

} // namespace preflight
