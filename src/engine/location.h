// Where in the job's files a finding is.
#pragma once

#include "engine/check.h"

namespace preflight {

struct Location {
    std::string file;
    int line = 1;
};

/// Of a place such as "train.sh:12". One that is a whole file starts on line 1. Nothing if it is in no file.
std::optional<Location> location_of(const std::string& place);

/// Where its subject was written; else, for the job's own fault, where the job is launched. It may be empty.
std::string place_for(const Finding& finding, const Input& in);

} // namespace preflight
