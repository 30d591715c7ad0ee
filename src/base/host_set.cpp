#include "base/host_set.h"

#include <bitset>
#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/lists.h"

namespace preflight {
namespace {

constexpr std::size_t longest_host_name = 255;
constexpr std::size_t longest_host_number = 18;

/// The places in a name up to which the pieces so far can have matched.
using NamePlaces = std::bitset<longest_host_name + 1>;

bool is_host_number(const std::string& text) {
    return !text.empty() && text.size() <= longest_host_number &&
           text.find_first_not_of("0123456789") == std::string::npos;
}

HostSet::Range read_host_range(const std::string& text) {
    const Strings ends = mapped(split(text, "-"), trim);
    if (ends.size() > 2 || !all(ends, is_host_number))
        throw InputError(sformat("[{}] should hold numbers, as in node[01-16,20]", text));
    const HostSet::Range range{.first = parse_integer(ends.front()).value_or(0),
                               .last = parse_integer(ends.back()).value_or(0),
                               .width = ends.front().size()};
    if (range.first > range.last) throw InputError(sformat("the range {} runs backwards", text));
    return range;
}

void step_over_number(const std::vector<HostSet::Range>& ranges, std::string_view name, std::size_t start,
                      NamePlaces& ends) {
    std::int64_t number = 0;
    const std::string_view rest = name.substr(start, longest_host_number);
    for (std::size_t length = 1; length <= rest.size(); ++length) {
        const char digit = rest[length - 1];
        if (digit < '0' || digit > '9') return;
        number = number * 10 + (digit - '0');
        const auto holds_it = [&](const HostSet::Range& range) {
            const bool is_written_so = length == range.width || (length > range.width && rest.front() != '0');
            return is_written_so && number >= range.first && number <= range.last;
        };
        if (any(ranges, holds_it)) ends.set(start + length);
    }
}

NamePlaces step_over(const HostSet::Piece& piece, std::string_view name, const NamePlaces& starts) {
    NamePlaces ends;
    for (std::size_t place = 0; place <= name.size(); ++place) {
        if (piece.character == '*') ends[place] = starts[place] || (place > 0 && ends[place - 1]);
        if (piece.character == '*' || !starts[place] || place == name.size()) continue;
        if (!piece.ranges.empty())
            step_over_number(piece.ranges, name, place, ends);
        else if (piece.character == '?' || std::tolower(piece.character) == name[place])
            ends.set(place + 1);
    }
    return ends;
}

/// Each of the starts with each text that the piece stands for, if that makes no more than `room` names.
Strings continued(const Strings& starts, const HostSet::Piece& piece, std::size_t room) {
    if (piece.character == '*' || piece.character == '?')
        throw InputError("a glob does not say which hosts there are; write names or ranges, as in node[01-16]");
    Strings names;
    const auto add_name = [&](std::string name) {
        if (names.size() == room) throw InputError("that is too many hosts");
        names.push_back(std::move(name));
    };
    for (const std::string& start : starts) {
        if (piece.ranges.empty()) add_name(start + piece.character);
        for (const HostSet::Range& range : piece.ranges)
            for (std::int64_t number = range.first; number <= range.last; ++number)
                add_name(sformat("{}{:0{}}", start, number, range.width));
    }
    return names;
}

} // namespace

Strings HostSet::names() const {
    constexpr std::size_t most_hosts = 200'000;
    Strings hosts;
    for (const std::vector<Piece>& pattern : patterns_) {
        Strings own = {""};
        for (const Piece& piece : pattern) own = continued(own, piece, most_hosts - hosts.size());
        append(hosts, own);
    }
    return hosts;
}

void HostSet::add(std::string_view list) {
    const std::string text(list);
    bool starts_name = true;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (has_text(", \t\r\n", text.substr(i, 1))) {
            starts_name = true;
            continue;
        }
        if (std::exchange(starts_name, false)) patterns_.emplace_back();
        if (text[i] == '[') {
            const std::size_t end = text.find(']', i);
            if (end == std::string::npos) throw InputError("a [ is never closed");
            patterns_.back().push_back(
                {.ranges = mapped(split(text.substr(i + 1, end - i - 1), ","), read_host_range)});
            i = end;
        } else if (std::isalnum(static_cast<unsigned char>(text[i])) != 0 || has_text("-._*?", text.substr(i, 1))) {
            patterns_.back().push_back({.character = text[i]});
        } else {
            throw InputError(sformat("'{}' should be names, globs or ranges, as in node07,gpu-*,node[01-16]", list));
        }
    }
}

bool HostSet::has(const std::string& host) const {
    if (host.size() > longest_host_name) return false;
    const std::string name = lower(host);
    const std::size_t short_length = std::min(name.find('.'), name.size());
    return any(patterns_, [&](const std::vector<Piece>& pattern) {
        NamePlaces places(1);
        for (const Piece& piece : pattern) {
            places = step_over(piece, name, places);
            if (places.none()) return false;
        }
        return places[name.size()] || places[short_length];
    });
}

} // namespace preflight
