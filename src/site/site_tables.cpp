#include "site/site_tables.h"

#include "base/error.h"
#include "base/lists.h"
#include "site/profiles.h"

namespace preflight {
namespace {

/// One value, or a list of them.
std::vector<TomlValue> one_or_more(const TomlValue& value) {
    if (value.kind != TomlValue::Kind::list) return {value};
    if (value.items.empty()) value.refuse(sformat("'{}' is empty", value.key));
    return value.items;
}

/// On one line, with single spaces.
std::string filled_text(const TomlValue& value) {
    std::string text = join(words(value.as_text()), " ");
    if (text.empty()) value.refuse(sformat("'{}' is empty", value.key));
    return text;
}

HostSet read_hosts(const TomlValue& value) {
    HostSet hosts;
    for (const TomlValue& item : one_or_more(value)) {
        const std::string list = filled_text(item);
        try {
            hosts.add(list);
        } catch (const InputError& error) {
            item.refuse(sformat("hosts: {}", error.what()));
        }
    }
    if (hosts.empty()) value.refuse("'hosts' is empty");
    return hosts;
}

Strings read_subjects(const TomlValue& value) {
    Strings subjects;
    for (const TomlValue& item : one_or_more(value)) {
        const std::string text = item.kind == TomlValue::Kind::number ? item.text : filled_text(item);
        if (has_text(text, "*")) item.refuse("a subject is no glob; name each one, or leave the key out for all");
        append(subjects, mapped(split(text, ","), trim));
    }
    return subjects;
}

Waiver read_waiver(const TomlValue& table) {
    if (table.find("hosts") == nullptr) table.refuse("'hosts' is missing; for every node, write hosts = \"*\"");
    const TomlValue& finding = table.at("finding");
    if (!is_check_id(finding.as_text()))
        finding.refuse(sformat("'{}' should be the id of one check, such as rdma.port-down", finding.text));
    const TomlValue* subject = table.find("subject");
    return {.finding = finding.text,
            .subjects = subject != nullptr ? read_subjects(*subject) : Strings(),
            .hosts = read_hosts(table.at("hosts")),
            .reason = filled_text(table.at("reason")),
            .until = table.at("until").as_date(),
            .place = finding.place};
}

NodeKind read_kind(const TomlValue& table, const std::string& folder) {
    const TomlValue& profile = table.at("profile");
    NodeKind kind{.profile = profile.as_text(), .place = profile.place};
    if (const TomlValue* hosts = table.find("hosts")) kind.hosts = read_hosts(*hosts);
    if (const TomlValue* product = table.find("product"))
        kind.products = mapped(one_or_more(*product), [](const TomlValue& item) { return lower(filled_text(item)); });
    if (kind.hosts.empty() && kind.products.empty()) table.refuse("[[nodes]] needs 'hosts' or 'product'");
    if (contains(built_in_profile_names(), kind.profile)) return kind;
    if (!is_profile_path(kind.profile)) profile.refuse(unknown_name("profile", kind.profile, built_in_profile_names()));
    if (!kind.profile.starts_with('/')) kind.profile = sformat("{}/{}", folder, kind.profile);
    return kind;
}

std::vector<TomlValue> tables_named(const TomlValue& file, const std::string& name, const Strings& keys,
                                    const Strings& options) {
    const TomlValue* list = file.find(name);
    if (list == nullptr) return {};
    const auto is_table = [](const TomlValue& item) { return item.kind == TomlValue::Kind::table; };
    if (list->kind != TomlValue::Kind::list || !all(list->items, is_table))
        list->refuse(sformat("write each '{0}' as a table under the heading [[{0}]]", name));
    for (const TomlValue& table : list->items) {
        for (const TomlValue& entry : table.items)
            if (!contains(keys, entry.key) && contains(options, join(split(entry.key, "_"), "-")))
                entry.refuse(sformat("'{}' is an option, so it must stand above the first [[table]]", entry.key));
        table.allow_keys(keys);
    }
    return list->items;
}

} // namespace

SiteTables read_site_tables(const TomlValue& file, const std::string& folder, const Strings& options) {
    const auto kinds = tables_named(file, "nodes", {"hosts", "product", "profile"}, options);
    const auto waivers = tables_named(file, "waiver", {"finding", "subject", "hosts", "reason", "until"}, options);
    return {.kinds = mapped(kinds, [&](const TomlValue& table) { return read_kind(table, folder); }),
            .waivers = mapped(waivers, read_waiver)};
}

} // namespace preflight
