#include "triage/signatures.h"

#include <stdexcept>

#include "base/built_in.h"
#include "base/lists.h"
#include "base/toml.h"
#include "nccl/xids.h"

namespace preflight::triage {
namespace {

std::string with_xid_codes(std::string pattern) {
    const std::vector<std::pair<std::string_view, XidKind>> marks = {{"{program-xids}", XidKind::program},
                                                                     {"{harmless-xids}", XidKind::harmless},
                                                                     {"{node-xids}", XidKind::node},
                                                                     {"{graded-xids}", XidKind::graded}};
    for (const auto& [mark, kind] : marks) {
        const std::size_t at = pattern.find(mark);
        if (at == std::string::npos) continue;
        const Strings codes = mapped(xids_of(kind), [](int code) { return std::to_string(code); });
        pattern.replace(at, mark.size(), sformat("(?:{})", join(codes, "|")));
    }
    return pattern;
}

void read_keys(const TomlValue& table, Signature& signature) {
    table.allow_keys({"id", "like", "role", "author", "symptom", "vague", "layered", "family", "finding", "message",
                      "fix", "next_run", "signals", "match", "examples"});
    signature.id = table.text_or("id", signature.id);
    signature.family = table.text_or("family", signature.family);
    signature.finding = table.text_or("finding", signature.finding);
    signature.message = table.text_or("message", signature.message);
    signature.fix = table.text_or("fix", signature.fix);
    if (const TomlValue* role = table.find("role")) signature.role = role->as_enum<Role>();
    if (const TomlValue* author = table.find("author")) signature.author = author->as_enum<Author>();
    if (const TomlValue* symptom = table.find("symptom")) signature.is_symptom = symptom->as_flag();
    if (const TomlValue* vague = table.find("vague")) signature.is_vague = vague->as_flag();
    if (const TomlValue* layered = table.find("layered")) signature.is_layered = layered->as_flag();
    if (const TomlValue* settings = table.find("next_run")) signature.next_run = settings->as_texts();
    if (const TomlValue* signals = table.find("signals")) signature.signals = signals->as_texts();
    if (const TomlValue* patterns = table.find("match"))
        signature.patterns = mapped(patterns->as_texts(), with_xid_codes);
    if (const TomlValue* examples = table.find("examples")) signature.examples = examples->as_texts();
}

std::vector<Signature> read_signatures(const std::string& path) {
    const TomlValue file = parse_toml(built_in_files().at(path), path);
    file.require_schema(1);
    const auto& tables = file.at("signature").as_list();
    return mapped(tables, [&](const TomlValue& table) {
        Signature signature{.place = static_cast<std::size_t>(&table - tables.data())};
        if (const std::string like = table.text_or("like"); !like.empty())
            for (const TomlValue& other : tables)
                if (other.text_or("id") == like) read_keys(other, signature);
        read_keys(table, signature);
        return signature;
    });
}

} // namespace

const std::vector<Signature>& signatures() {
    static const std::vector<Signature> loaded = read_signatures("src/triage/signatures.toml");
    return loaded;
}

const std::vector<Signature>& conclusions() {
    static const std::vector<Signature> loaded = read_signatures("src/triage/conclusions.toml");
    return loaded;
}

const std::vector<Signature>& layers() {
    static const std::vector<Signature> loaded = read_signatures("src/triage/layers.toml");
    return loaded;
}

const Signature& signature_named(std::string_view id) {
    const auto is_it = [&](const Signature& signature) { return signature.id == id; };
    const Signature* found = first(signatures(), is_it);
    if (found == nullptr) found = first(conclusions(), is_it);
    if (found == nullptr) throw std::logic_error(sformat("no signature is called {}", id));
    return *found;
}

} // namespace preflight::triage
