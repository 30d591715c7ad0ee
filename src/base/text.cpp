#include "base/text.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cctype>
#include <charconv>
#include <climits>

#include <utf8cpp/utf8/unchecked.h>

namespace preflight {
namespace {

/// The length of the printable UTF-8 character that starts the text; 0 if none does.
std::size_t printable_length(std::string_view text) {
    constexpr std::size_t longest_character = 4;
    const std::string_view start = text.substr(0, longest_character);
    if (utf8::find_invalid(start.begin(), start.end()) == start.begin()) return 0;
    const auto* end = start.begin();
    const char32_t code = utf8::unchecked::next(end);
    const bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
    const bool invisible = code == 0xfeff || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return control || invisible ? 0 : static_cast<std::size_t>(end - start.begin());
}

} // namespace

Strings split(std::string_view text, std::string_view separators) {
    Strings pieces;
    for (std::size_t start = 0;;) {
        const std::size_t end =
            separators.size() == 1 ? text.find(separators.front(), start) : text.find_first_of(separators, start);
        pieces.emplace_back(text.substr(start, end - start));
        if (end == std::string_view::npos) return pieces;
        start = end + 1;
    }
}

Strings words(std::string_view text, std::string_view separators) {
    std::bitset<UCHAR_MAX + 1> separates;
    for (const char c : separators) separates.set(static_cast<unsigned char>(c));
    const auto is_separator = [&](char c) { return separates[static_cast<unsigned char>(c)]; };
    Strings pieces;
    for (const auto* end = text.begin();;) {
        const auto* start = std::find_if_not(end, text.end(), is_separator);
        if (start == text.end()) return pieces;
        end = std::find_if(start, text.end(), is_separator);
        pieces.emplace_back(start, end);
    }
}

std::string join(const Strings& pieces, std::string_view separator) {
    std::string joined;
    for (const std::string& piece : pieces) {
        if (&piece != pieces.data()) joined += separator;
        joined += piece;
    }
    return joined;
}

std::string prose_list(const Strings& pieces) {
    constexpr std::size_t most = 8;
    if (pieces.size() < 2) return join(pieces);
    if (pieces.size() > most)
        return sformat("{} and {} more", join({pieces.begin(), pieces.begin() + most - 1}), pieces.size() - most + 1);
    return join({pieces.begin(), pieces.end() - 1}) + " and " + pieces.back();
}

std::string trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return "";
    return std::string(text.substr(first, text.find_last_not_of(blanks) - first + 1));
}

std::string single_spaced(std::string_view text) {
    std::string result = trim(text);
    std::ranges::replace_if(
        result, [](char c) { return c == '\t' || c == '\r' || c == '\n'; }, ' ');
    const auto repeats = std::ranges::unique(result, [](char a, char b) { return a == ' ' && b == ' '; });
    result.erase(repeats.begin(), repeats.end());
    return result;
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return result;
}

std::string upper(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    return result;
}

bool has_text(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string parent_path(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    if (slash == std::string_view::npos) return ".";
    return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::optional<std::int64_t> parse_integer(std::string_view text, int base) {
    if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return sformat("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string size_text(std::uint64_t bytes) {
    constexpr std::array units = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024; ++unit) amount /= 1024;
    if (amount >= 100) return sformat("{:.0f} {}", amount, units.at(unit));
    return sformat("{:.3g} {}", amount, units.at(unit));
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t length = printable_length(text);
        if (length == 0)
            result += sformat("\\x{:02x}", static_cast<unsigned char>(text[0]));
        else
            result += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string shell_quoted(std::string_view text) {
    const auto plain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) || has_text("_-.,/:+", {&c, 1});
    };
    if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) return std::string(text);
    return "'" + join(split(text, "'"), "'\\''") + "'";
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same_start = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    a.remove_prefix(same_start);
    b.remove_prefix(same_start);
    std::vector<std::size_t> two_above(b.size() + 1);
    std::vector<std::size_t> above(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    for (std::size_t j = 0; j <= b.size(); ++j) row[j] = j;
    for (std::size_t i = 1; i <= a.size(); ++i) {
        two_above.swap(above);
        above.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = std::min(row[j], two_above[j - 2] + 1);
        }
    }
    return row.back();
}

std::string nearest(std::string_view name, const Strings& candidates) {
    constexpr std::size_t longest_compared = 128;
    name = name.substr(0, longest_compared);
    std::string best;
    std::size_t best_distance = SIZE_MAX;
    for (const std::string& candidate : candidates) {
        const std::size_t distance = edit_distance(lower(name), lower(candidate));
        if (distance >= best_distance) continue;
        best = candidate;
        best_distance = distance;
    }
    return best;
}

std::string unknown_name(std::string_view kind, std::string_view name, const Strings& candidates) {
    const std::string meant = nearest(name, candidates);
    return sformat("unknown {} '{}'{}", kind, name, meant.empty() ? "" : sformat("; did you mean '{}'?", meant));
}

} // namespace preflight
