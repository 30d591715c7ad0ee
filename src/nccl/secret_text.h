// Reports get posted in bug reports, so what they quote from a script or a log passes through here.
#pragma once

#include "base/text.h"

namespace preflight {

/// In place of a value, or of a part of one.
inline constexpr std::string_view withheld_mark = "(withheld)";

/// The text without the user, password and query of any URL in it.
std::string without_credentials(std::string_view text);

/// A line of shell or of a log without credentials, without what has the name or the shape of a secret, and without the
/// value of any variable that has no known reader.
std::string without_secrets(std::string_view line);

} // namespace preflight
