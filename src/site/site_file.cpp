#include "site/site_file.h"

#include <map>

#include "base/error.h"
#include "base/lists.h"

namespace preflight {
namespace {

bool is_table(const TomlValue& value) { return value.kind == TomlValue::Kind::table; }

void add_entry(const TomlValue& entry, SiteFile& file) {
    const Strings tables = {"nodes", "partition", "waiver"};
    Strings keys = tables;
    const bool is_known_table = contains(keys, entry.key);
    append(keys, file.option_names);
    const bool holds_tables = entry.kind == TomlValue::Kind::list && any(entry.items, is_table);
    if (!is_known_table && !is_table(entry) && !holds_tables) {
        if (!contains(keys, option_name(entry.key))) entry.refuse(unknown_name("key", entry.key, keys));
        file.options.push_back(entry);
        return;
    }
    const auto error_for = [&](const TomlValue& table) -> std::string {
        if (!is_known_table) return sformat("{}: {}", table.place, unknown_name("key", entry.key, tables));
        if (holds_tables && is_table(table)) return "";
        return sformat("{0}: write each '{1}' as a table under the heading [[{1}]]", table.place, entry.key);
    };
    for (const TomlValue& table : entry.kind == TomlValue::Kind::list ? entry.items : std::vector{entry})
        file.tables.push_back({.name = entry.key, .entries = table, .error = error_for(table)});
}

void add_entries(const TomlValue& document, SiteFile& file) {
    document.require_schema(1);
    for (const TomlValue& entry : document.items)
        if (entry.key != "schema") add_entry(entry, file);
}

void add_section(const TomlSection& section, SiteFile& file) {
    try {
        add_entries(parse_toml(section.text, file.path, section.first_line), file);
    } catch (const InputError& error) {
        const Strings heading = words(section.text.substr(0, section.text.find('\n')), "[] \t\r");
        for (const TomlValue& table : salvage_toml(section, file.path))
            file.tables.push_back(
                {.name = heading.empty() ? "" : heading.front(), .entries = table, .error = error.what()});
    }
}

std::optional<TomlValue> parse_as_a_whole(const std::string& text, const std::string& path) {
    try {
        return parse_toml(text, path);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

int line_of(const SiteFile::Table& table) {
    return static_cast<int>(parse_integer(split(table.entries.place, ":").back()).value_or(0));
}

} // namespace

SiteFile parse_site_file(const std::string& text, const std::string& path, const Strings& option_names) {
    SiteFile file{.path = path, .option_names = option_names};
    if (const std::optional<TomlValue> whole = parse_as_a_whole(text, path)) {
        add_entries(*whole, file);
    } else {
        const std::vector<TomlSection> sections = toml_sections(text);
        add_entries(parse_toml(sections.front().text, path), file);
        for (std::size_t i = 1; i < sections.size(); ++i) add_section(sections[i], file);
    }
    // The first [[nodes]] that matches wins, and one under a misspelt heading has its place among them.
    std::multimap<int, SiteFile::Table> by_line;
    for (const SiteFile::Table& table : file.tables) by_line.emplace(line_of(table), table);
    file.tables = mapped(by_line, [](const auto& entry) { return entry.second; });
    return file;
}

} // namespace preflight
