#include "base/version.h"

#include <array>

#include "base/text.h"

namespace preflight {

std::optional<Version> Version::parse(std::string_view text) {
    constexpr int largest_part = 1'000'000;
    const Strings pieces = split(text, ".");
    std::array<int, 3> parts{};
    if (pieces.size() > parts.size()) return std::nullopt;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        const auto number = parse_integer(pieces[i]);
        if (!number || *number < 0 || *number > largest_part) return std::nullopt;
        parts.at(i) = static_cast<int>(*number);
    }
    return Version{parts[0], parts[1], parts[2]};
}

std::optional<Version> Version::parse_prefix(std::string_view text) {
    Strings pieces = words(text.substr(0, text.find_first_not_of("0123456789.")), ".");
    if (pieces.size() > 3) pieces.resize(3);
    return parse(join(pieces, "."));
}

std::string Version::text() const { return sformat("{}.{}.{}", major, minor, patch); }

std::string Version::major_minor() const { return sformat("{}.{}", major, minor); }

} // namespace preflight
