#include "site/bad_tables.h"

#include "base/error.h"
#include "site/profiles.h"

namespace preflight {
namespace {

bool is_slip_for(const std::string& written, const std::string& name) {
    constexpr std::size_t most_edits = 2;
    return written.size() <= name.size() + most_edits && edit_distance(lower(written), name) <= most_edits;
}

/// What is written under the key, or under a slip for it. In TOML that does not parse, each word counts.
Strings legible_values(const TomlValue& table, const std::string& key) {
    Strings values;
    if (table.kind != TomlValue::Kind::table) return values;
    for (const TomlValue& entry : table.items) {
        if (!is_slip_for(entry.key, key)) continue;
        if (entry.kind == TomlValue::Kind::other)
            append(values, mapped(words(entry.text, "\"'\n"), trim));
        else
            append(values, entry.items.empty() ? Strings{entry.text} : mapped(entry.items, &TomlValue::text));
    }
    return filtered(values,
                    [](const std::string& text) { return text.find_first_not_of("[], ") != std::string::npos; });
}

HostSet every_host() {
    HostSet hosts;
    hosts.add("*");
    return hosts;
}

/// A name is trusted up to its first odd character: node[01- may be any node*.
void add_likely_hosts(const std::string& list, HostSet& hosts) {
    try {
        HostSet more = hosts;
        more.add(list);
        hosts = more;
    } catch (const InputError&) {
        for (const std::string& name : words(lower(list), ",; \t")) {
            const std::size_t odd = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._*?");
            hosts.add(odd == std::string::npos ? name : name.substr(0, odd) + "*");
        }
    }
}

HostSet likely_hosts(const TomlValue& table) {
    HostSet hosts;
    for (const std::string& list : legible_values(table, "hosts")) add_likely_hosts(list, hosts);
    return hosts.empty() ? every_host() : hosts;
}

/// An id, a slip for one, or a family. The empty id stands for any.
Strings likely_checks(const Strings& names, const Strings& check_ids) {
    Strings ids;
    for (const std::string& name : words(join(names, ","), ", ")) {
        const auto may_be_meant = [&](const std::string& id) {
            return is_slip_for(option_name(name), id) || lower(name) == family_of(id);
        };
        const Strings meant = may_be_check(name, check_ids) ? Strings{name} : filtered(check_ids, may_be_meant);
        if (meant.empty()) return {""};
        append(ids, meant);
    }
    return ids.empty() ? Strings{""} : ids;
}

Strings likely_subjects(const TomlValue& table) {
    const Strings subjects = mapped(words(join(legible_values(table, "subject"), ","), ","), trim);
    const auto is_plain = [](const std::string& text) {
        return lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._: ") == std::string::npos;
    };
    return all(subjects, is_plain) ? subjects : Strings();
}

void guess_waivers(const Strings& ids, Waiver guess, SiteTables& tables) {
    guess.reason = sformat("the table at {} cannot be read, and may be meant for this", guess.place);
    for (const std::string& id : ids) {
        guess.finding = id;
        tables.guessed_waivers.push_back(guess);
    }
}

std::string likely_last_day(const TomlValue& table) {
    const TomlValue* until = table.kind == TomlValue::Kind::table ? table.find("until") : nullptr;
    return until != nullptr && until->kind == TomlValue::Kind::date ? until->text : "";
}

NodeKind guess_kind(const TomlValue& table, const HostSet& hosts) {
    NodeKind kind{.hosts = hosts,
                  .products = mapped(legible_values(table, "product"), lower),
                  .profile = join(legible_values(table, "profile")),
                  .place = table.place,
                  .is_guess = true};
    if (is_profile_path(kind.profile) && !kind.profile.starts_with('/'))
        kind.profile = sformat("{}/{}", parent_path(table.place), kind.profile);
    return kind;
}

/// An option that has slipped below a heading was meant for every node. Returns whether one could have spared any.
bool guess_at_stray_options(const TomlValue& table, bool may_have_profile, const Strings& check_ids,
                            SiteTables& tables) {
    if (table.kind != TomlValue::Kind::table) return false;
    const Waiver everywhere{.hosts = every_host(), .place = table.place};
    bool found = false;
    for (const TomlValue& entry : table.items) {
        const std::string name = option_name(entry.key);
        if (name == "skip")
            guess_waivers(likely_checks(legible_values(table, name), check_ids), everywhere, tables);
        else if (name == "only" || (name == "report-only" && entry.text != "false"))
            guess_waivers({""}, everywhere, tables);
        else if (name != "profile" || may_have_profile)
            continue;
        found = true;
    }
    return found;
}

} // namespace

void add_bad_table(const SiteFile::Table& table, const std::string& error, const Strings& check_ids,
                   SiteTables& tables) {
    const TomlValue& entries = table.entries;
    const auto has_key = [&](const std::string& key) { return !legible_values(entries, key).empty(); };
    const bool has_keys_of_waiver = has_key("finding") || has_key("reason") || has_key("until");
    const bool is_partition = is_slip_for(table.name, "partition") && !has_key("hosts");
    const bool may_be_kind = is_slip_for(table.name, "nodes") || has_key("product") ||
                             (has_key("profile") && !has_keys_of_waiver && !is_partition);
    const bool may_be_waiver = has_keys_of_waiver || (is_slip_for(table.name, "waiver") && !may_be_kind);
    const HostSet hosts = likely_hosts(entries);
    if (may_be_kind) tables.kinds.push_back(guess_kind(entries, hosts));
    if (may_be_waiver) {
        const Waiver guess{.subjects = likely_subjects(entries),
                           .hosts = hosts,
                           .until = likely_last_day(entries),
                           .place = entries.place};
        guess_waivers(likely_checks(legible_values(entries, "finding"), check_ids), guess, tables);
    }
    const bool has_stray_option = guess_at_stray_options(entries, may_be_kind || is_partition, check_ids, tables);
    tables.bad.push_back({.error = error, .hosts = has_stray_option ? every_host() : hosts});
}

} // namespace preflight
