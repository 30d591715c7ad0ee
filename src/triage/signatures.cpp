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

Signature read_signature(const TomlValue& table) {
    table.allow_keys(
        {"id", "role", "author", "family", "finding", "releases", "message", "fix", "signals", "match", "examples"});
    Signature signature{.id = table.at("id").as_text(),
                        .family = table.text_or("family", "unknown"),
                        .finding = table.text_or("finding"),
                        .releases = table.text_or("releases"),
                        .message = table.text_or("message"),
                        .fix = table.text_or("fix")};
    if (const TomlValue* role = table.find("role"))
        signature.role = static_cast<Role>(role->as_choice(
            {"machine", "cause", "exception", "crash", "abort", "link", "hint", "warning", "summary", "exit", "absent",
             "timeout", "lost", "teardown", "ending", "context", "start", "progress", "harmless"}));
    if (const TomlValue* author = table.find("author"))
        signature.author = static_cast<Author>(author->as_choice({"rank", "launcher", "system", "peer"}));
    if (const TomlValue* signals = table.find("signals")) signature.signals = signals->as_texts();
    if (const TomlValue* patterns = table.find("match"))
        signature.patterns = mapped(patterns->as_texts(), with_xid_codes);
    if (const TomlValue* examples = table.find("examples")) signature.examples = examples->as_texts();
    return signature;
}

std::vector<Signature> read_signatures(const std::string& path) {
    const TomlValue file = parse_toml(std::string(built_in_files().at(path)), path);
    file.require_schema(1);
    return mapped(file.at("signature").as_list(), read_signature);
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

const Signature& signature_named(std::string_view id) {
    const auto is_it = [&](const Signature& signature) { return signature.id == id; };
    const Signature* found = first(signatures(), is_it);
    if (found == nullptr) found = first(conclusions(), is_it);
    if (found == nullptr) throw std::logic_error(sformat("no signature is called {}", id));
    return *found;
}

} // namespace preflight::triage
