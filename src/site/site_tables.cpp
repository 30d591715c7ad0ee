#include "site/site_tables.h"

#include "base/error.h"
#include "base/lists.h"
#include "site/bad_tables.h"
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
    std::string text = single_spaced(value.as_text());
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

Waiver read_waiver(const TomlValue& table, const Strings& check_ids) {
    if (table.find("hosts") == nullptr) table.refuse("'hosts' is missing; for every node, write hosts = \"*\"");
    const TomlValue& finding = table.at("finding");
    if (!has_text(finding.as_text(), "."))
        finding.refuse(sformat("'{}' should be the id of one check, such as rdma.port-down", finding.text));
    if (!may_be_check(finding.text, check_ids)) finding.refuse(unknown_name("check", finding.text, check_ids));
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

void allow_only(const Strings& keys, const TomlValue& table, const Strings& options) {
    for (const TomlValue& entry : table.items)
        if (!contains(keys, entry.key) && contains(options, option_name(entry.key)))
            entry.refuse(sformat("'{}' is an option, so it must stand above the first [[table]]", entry.key));
    table.allow_keys(keys);
}

void add_table(const SiteFile::Table& table, const SiteFile& file, const Strings& check_ids, SiteTables& tables) {
    if (!table.error.empty()) throw InputError(table.error);
    if (table.name == "nodes") {
        allow_only({"hosts", "product", "profile"}, table.entries, file.option_names);
        tables.kinds.push_back(read_kind(table.entries, parent_path(file.path)));
    } else if (table.name == "partition") {
        allow_only({"name", "snapshot", "profile", "default"}, table.entries, file.option_names);
        tables.partitions.push_back(read_partition(table.entries, parent_path(file.path)));
    } else {
        allow_only({"finding", "subject", "hosts", "reason", "until"}, table.entries, file.option_names);
        tables.waivers.push_back(read_waiver(table.entries, check_ids));
    }
}

} // namespace

SiteTables read_site_tables(const SiteFile& file, const Strings& check_ids) {
    SiteTables tables{.path = file.path};
    for (const SiteFile::Table& table : file.tables) {
        try {
            add_table(table, file, check_ids, tables);
        } catch (const InputError& error) {
            add_bad_table(table, error.what(), check_ids, tables);
        }
    }
    return tables;
}

std::vector<Waiver> waivers_under(const ContextPolicy& policy, const SiteTables& tables) {
    std::vector<Waiver> waivers = tables.waivers;
    if (policy.drains_node) append(waivers, tables.guessed_waivers);
    return waivers;
}

std::vector<UnreadInput> bad_tables_for(const SiteTables& tables, const std::string& host) {
    Strings errors;
    for (const BadTable& table : tables.bad)
        if (table.hosts.has(host)) add_once(errors, "line " + table.error.substr(tables.path.size() + 1));
    if (errors.empty()) return {};
    return {{tables.path, sformat("each table with a mistake is left out ({})", prose_list(errors))}};
}

} // namespace preflight
