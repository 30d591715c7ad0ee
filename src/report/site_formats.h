#pragma once

#include "report/formats.h"
#include "site/review.h"

namespace preflight {

std::string render_site_text(const SiteReview& review, const Style& style);
std::string render_site_json(const SiteReview& review);

} // namespace preflight
