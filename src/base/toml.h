// TOML as a small tree whose every error names the file and line. It keeps toml++'s heavy header in one source file.
#pragma once

#include "base/text.h"

namespace preflight {

inline constexpr std::size_t largest_toml_file = 1 << 20;

/// Each `as_` throws InputError if the value is of another kind.
struct TomlValue {
    enum class Kind { text, number, flag, date, list, table, other };

    Kind kind = Kind::other;
    std::string key;
    std::string place; ///< file:line
    std::string text;  ///< for a number, flag or date too, as it would be typed
    std::vector<TomlValue> items;

    const std::string& as_text() const;
    std::int64_t as_number(std::int64_t least = 0, std::int64_t most = INT64_MAX) const;
    bool as_flag() const;
    /// As 2031-03-31, with or without quotes in the file.
    const std::string& as_date() const;
    const std::vector<TomlValue>& as_list() const;
    Strings as_texts() const;
    const std::vector<TomlValue>& as_table() const;
    /// The position of the text among the choices, in any case.
    std::size_t as_choice(const Strings& choices) const;

    template <class Enum>
    Enum as_enum() const {
        return static_cast<Enum>(as_choice(names_of(Enum{})));
    }

    const TomlValue* find(std::string_view name) const;
    const TomlValue& at(std::string_view name) const;
    std::string text_or(std::string_view name, const std::string& fallback = "") const;
    void allow_keys(const Strings& names) const;
    /// A file without the key is taken to be of schema 1.
    void require_schema(int newest) const;
    [[noreturn]] void refuse(const std::string& why) const;
};

TomlValue parse_toml(std::string_view text, const std::string& source, int first_line = 1);

/// The lines under one heading of a file, or above the first.
struct TomlSection {
    std::string text;
    int first_line = 1;
};
/// For a file that does not parse as a whole. Its first section is what stands above any heading.
std::vector<TomlSection> toml_sections(const std::string& text);
/// What can be made of a section that does not parse: its keys, in one table or, where they repeat, in several. A value
/// that does not parse by itself is of the kind `other`, with its text as it was written.
std::vector<TomlValue> salvage_toml(const TomlSection& section, const std::string& source);

std::string toml_quoted(std::string_view text);

} // namespace preflight
