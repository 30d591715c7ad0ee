// What keeps a report without a failure from being a GO.
#pragma once

#include "engine/criteria.h"

namespace preflight {

/// Something that a GO would rest on, and that was not seen.
struct BlindSpot {
    std::string missing; ///< in whole sentences
    std::string fix;     ///< the one thing to do about it
    Strings nodes;       ///< in a report on several
};

std::vector<BlindSpot> blind_spots_of(const Facts& facts, const Plan& plan, const Criteria& criteria);

/// Nothing if no launch was given, or its launcher and shape were read.
std::optional<BlindSpot> unread_launch(const Facts& facts, const Plan& plan);
/// Nothing unless the node's only GPUs are AMD's.
std::optional<BlindSpot> foreign_gpus(const Facts& facts);

/// None of the line is repeated: it may hold secrets, and values that are only this node's.
std::string where_tool_goes(const Remark& spot);

} // namespace preflight
