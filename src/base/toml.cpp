#include "base/toml.h"

#include <sstream>

#define TOML_MAX_NESTED_VALUES 64
#define TOML_ASSERT(condition) static_assert(true) // some of its assertions fire on input that it goes on to refuse
#include <toml++/toml.h>

#include "base/error.h"
#include "base/lists.h"

namespace preflight {
namespace {

/// toml++ limits the nesting of values, but a.b.c... nests tables without limit, and can overflow the stack.
void refuse_deep_keys(const std::string& text, const std::string& source) {
    int line = 0;
    for (const std::string& row : split(text, "\n")) {
        ++line;
        for (const std::string& piece : split(row, "=")) {
            constexpr std::ptrdiff_t most_dots = 1000; // prose and lists have dots too; the exact limit comes later
            if (std::count(piece.begin(), piece.end(), '.') > most_dots)
                throw InputError(sformat("{}:{}: nested more than {} deep", source, line, TOML_MAX_NESTED_VALUES));
        }
    }
}

TomlValue convert(const toml::node& node, const std::string& key, const std::string& source, int depth) {
    using Kind = TomlValue::Kind;
    TomlValue value{.key = key, .place = sformat("{}:{}", source, std::max(1U, node.source().begin.line))};
    if (depth > TOML_MAX_NESTED_VALUES) value.refuse(sformat("nested more than {} deep", TOML_MAX_NESTED_VALUES));
    const auto scalar = [&](Kind kind, const std::string& text) {
        value.kind = kind;
        value.text = text;
    };
    if (const auto* text = node.as_string()) scalar(Kind::text, text->get());
    if (const auto* number = node.as_integer()) scalar(Kind::number, std::to_string(number->get()));
    if (const auto* real = node.as_floating_point()) scalar(Kind::number, sformat("{}", real->get()));
    if (const auto* flag = node.as_boolean()) scalar(Kind::flag, flag->get() ? "true" : "false");
    if (const auto* list = node.as_array()) {
        value.kind = Kind::list;
        for (const toml::node& item : *list) value.items.push_back(convert(item, key, source, depth + 1));
    }
    if (const auto* table = node.as_table()) {
        value.kind = Kind::table;
        for (const auto& [name, item] : *table)
            value.items.push_back(convert(item, std::string(name.str()), source, depth + 1));
    }
    return value;
}

void require_kind(const TomlValue& value, TomlValue::Kind kind, const char* description) {
    if (value.kind != kind) value.refuse(sformat("'{}' should be {}", value.key, description));
}

} // namespace

void TomlValue::refuse(const std::string& why) const { throw InputError(sformat("{}: {}", place, why)); }

const std::string& TomlValue::as_text() const {
    require_kind(*this, Kind::text, "text in quotes");
    return text;
}

std::int64_t TomlValue::as_number(std::int64_t least, std::int64_t most) const {
    const auto number = kind == Kind::number ? parse_integer(text) : std::nullopt;
    if (!number || *number < least || *number > most)
        refuse(sformat("'{}' should be a whole number from {}{}", key, least,
                       most == INT64_MAX ? "" : sformat(" to {}", most)));
    return *number;
}

bool TomlValue::as_flag() const {
    require_kind(*this, Kind::flag, "true or false");
    return text == "true";
}

const std::vector<TomlValue>& TomlValue::as_list() const {
    require_kind(*this, Kind::list, "a list");
    return items;
}

Strings TomlValue::as_texts() const { return mapped(as_list(), &TomlValue::as_text); }

const std::vector<TomlValue>& TomlValue::as_table() const {
    require_kind(*this, Kind::table, "a table");
    return items;
}

std::size_t TomlValue::as_choice(const Strings& choices) const {
    const auto choice = std::find(choices.begin(), choices.end(), as_text());
    if (choice == choices.end()) refuse(unknown_name("value", text, choices));
    return static_cast<std::size_t>(choice - choices.begin());
}

const TomlValue* TomlValue::find(std::string_view name) const {
    return first(as_table(), [&](const TomlValue& item) { return item.key == name; });
}

const TomlValue& TomlValue::at(std::string_view name) const {
    const TomlValue* item = find(name);
    if (item == nullptr) refuse(sformat("'{}' is missing", name));
    return *item;
}

std::string TomlValue::text_or(std::string_view name, const std::string& fallback) const {
    const TomlValue* item = find(name);
    return item != nullptr ? item->as_text() : fallback;
}

void TomlValue::allow_keys(const Strings& names) const {
    for (const TomlValue& item : as_table())
        if (!contains(names, item.key)) item.refuse(unknown_name("key", item.key, names));
}

void TomlValue::require_schema(int newest) const {
    if (const TomlValue* schema = find("schema"); schema != nullptr && schema->as_number(1) > newest)
        schema->refuse(
            sformat("schema {} is newer than this release reads ({}); upgrade ncclpreflight", schema->text, newest));
}

TomlValue parse_toml(const std::string& text, const std::string& source) {
    refuse_deep_keys(text, source);
    try {
        return convert(toml::parse(text, std::string_view(source)), "", source, 0);
    } catch (const toml::parse_error& error) {
        throw InputError(sformat("{}:{}: {}", source, error.source().begin.line, error.description()));
    }
}

std::string toml_quoted(std::string_view text) {
    std::ostringstream stream;
    stream << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
    return stream.str();
}

} // namespace preflight
