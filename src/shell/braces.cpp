#include "shell/braces.h"

#include <cctype>

#include "base/lists.h"

namespace preflight {
namespace {

using Parts = std::vector<Syntax>;

constexpr std::size_t most_brace_words = 1024;

struct TooManyWords {};

bool is_sign(const Syntax& part, std::string_view sign) {
    return part.kind == Syntax::Kind::literal && part.text == sign;
}

/// Each brace and comma outside quotes becomes a part of its own.
Parts with_signs_apart(const Parts& parts) {
    Parts apart;
    for (const Syntax& part : parts) {
        if (part.kind != Syntax::Kind::literal) apart.push_back(part);
        for (std::string_view rest = part.kind == Syntax::Kind::literal ? part.text : ""; !rest.empty();) {
            const std::size_t length = std::clamp<std::size_t>(rest.find_first_of("{,}"), 1, rest.size());
            apart.push_back({.kind = Syntax::Kind::literal, .text = rest.substr(0, length)});
            rest.remove_prefix(length);
        }
    }
    return apart;
}

/// Of FIRST..LAST or FIRST..LAST..STEP, in numbers or letters. None if it is no range.
Strings range_of(std::string_view text) {
    const Strings pieces = split(text, ".");
    const bool has_step = pieces.size() == 5 && pieces[3].empty();
    if ((pieces.size() != 3 && !has_step) || !pieces[1].empty()) return {};
    const Strings ends = {pieces[0], pieces[2]};
    if (has_text(text, "+")) throw TooManyWords{}; // bash's releases differ on it
    const bool are_letters = all(ends, [](const std::string& end) {
        return end.size() == 1 && std::isalpha(static_cast<unsigned char>(end.front())) != 0;
    });
    const std::optional<std::int64_t> from = are_letters ? ends[0].front() : parse_integer(ends[0]);
    const std::optional<std::int64_t> to = are_letters ? ends[1].front() : parse_integer(ends[1]);
    const std::optional<std::int64_t> step = has_step ? parse_integer(pieces[4]) : 1;
    if (!from || !to || !step) return {};
    if (any(std::vector{*from, *to, *step},
            [](std::int64_t number) { return number < INT32_MIN || number > INT32_MAX; }))
        throw TooManyWords{};
    const bool is_padded = any(ends, [](const std::string& end) {
        return (end.size() > 1 && end.starts_with('0')) || (end.size() > 2 && end.starts_with("-0"));
    });
    const std::size_t width = is_padded ? std::max(ends[0].size(), ends[1].size()) : 1;
    const std::int64_t stride = std::max<std::int64_t>(std::abs(*step), 1) * (*from <= *to ? 1 : -1);
    Strings items;
    for (std::int64_t at = *from; stride > 0 ? at <= *to : at >= *to; at += stride) {
        if (items.size() == most_brace_words) throw TooManyWords{};
        items.push_back(are_letters ? std::string(1, static_cast<char>(at)) : sformat("{:0{}}", at, width));
    }
    return items;
}

struct BraceGroup {
    std::vector<Parts> choices; ///< none if the brace is plain text
    std::size_t end = 0;        ///< the index of the closing brace
};

BraceGroup group_at(const Parts& parts, std::size_t start, std::list<std::string>& texts) {
    std::vector<Parts> choices(1);
    int depth = 0;
    std::size_t end = start + 1;
    for (; end < parts.size() && (depth > 0 || !is_sign(parts[end], "}")); ++end) {
        if (is_sign(parts[end], "{")) ++depth;
        if (is_sign(parts[end], "}")) --depth;
        if (depth == 0 && is_sign(parts[end], ","))
            choices.emplace_back();
        else
            choices.back().push_back(parts[end]);
    }
    if (end == parts.size()) return {};
    if (choices.size() > 1) return {choices, end};
    if (end != start + 2 || parts[start + 1].kind != Syntax::Kind::literal) return {};
    choices.clear();
    for (const std::string& item : range_of(parts[start + 1].text))
        choices.push_back({{.kind = Syntax::Kind::literal, .text = texts.emplace_back(item)}});
    return {choices, end};
}

void add_brace_words(const Parts& parts, BraceExpansion& expansion) {
    for (std::size_t start = 0; start < parts.size(); ++start) {
        if (!is_sign(parts[start], "{")) continue;
        const BraceGroup group = group_at(parts, start, expansion.texts);
        for (const Parts& choice : group.choices) {
            Parts word(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(start));
            append(word, choice);
            word.insert(word.end(), parts.begin() + static_cast<std::ptrdiff_t>(group.end) + 1, parts.end());
            add_brace_words(word, expansion);
        }
        if (!group.choices.empty()) return;
    }
    if (expansion.words.size() == most_brace_words) throw TooManyWords{};
    expansion.words.push_back({.kind = Syntax::Kind::word, .parts = parts});
}

/// $A{x,y} reads $Ax and $Ay.
bool lengthens_a_name(const Syntax& word) {
    const auto join_up = [](const Syntax& one, const Syntax& next) {
        const bool is_bare = one.kind == Syntax::Kind::parameter && !one.text.starts_with('{');
        return (is_bare || is_sign(one, "$")) && next.kind == Syntax::Kind::literal &&
               (std::isalnum(static_cast<unsigned char>(next.text.front())) != 0 || next.text.front() == '_');
    };
    return std::adjacent_find(word.parts.begin(), word.parts.end(), join_up) != word.parts.end();
}

} // namespace

std::optional<BraceExpansion> expand_braces(const Syntax& word) {
    constexpr std::size_t most_parts = 256;
    const Parts parts = with_signs_apart(word.parts);
    if (parts.size() > most_parts) return std::nullopt;
    BraceExpansion expansion;
    try {
        add_brace_words(parts, expansion);
    } catch (const TooManyWords&) {
        return std::nullopt;
    }
    if (any(expansion.words, lengthens_a_name)) return std::nullopt;
    return expansion;
}

} // namespace preflight
