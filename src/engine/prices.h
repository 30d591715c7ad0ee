// What a slow finding costs, and what advice does. Each price comes from applying the cure to the facts.
#pragma once

#include "engine/advice.h"
#include "engine/catalogue.h"

namespace preflight {

/// A note that turns out to cost half the speed becomes a warning.
void price_note(Finding& note, const Input& in);
/// Those of checks whose findings the model can see.
void price_alarms(std::vector<Finding>& findings, const Facts& facts, const Plan& plan, const Catalogue& catalogue);
/// Puts the figures into the cost of each change that slows the job.
void price_advice(Advice& advice, const Facts& facts, const Plan& plan);

/// "about 66 GB/s, and 461 once cured (modelled)"
std::string price_text(const Price& price);

} // namespace preflight
