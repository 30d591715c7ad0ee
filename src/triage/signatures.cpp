#include "triage/signatures.h"

#include <memory>
#include <stdexcept>

#include <re2/re2.h>
#include <re2/set.h>

#include "base/built_in.h"
#include "base/lists.h"
#include "base/toml.h"

namespace preflight::triage {
namespace {

Signature read_signature(const TomlValue& table) {
    table.allow_keys(
        {"id", "role", "family", "finding", "releases", "message", "fix", "reported", "match", "examples"});
    const std::size_t role = table.at("role").as_choice({"machine", "cause", "exception", "crash", "abort", "link",
                                                         "hint", "summary", "exit", "timeout", "lost", "teardown",
                                                         "ending", "context", "progress", "harmless"});
    const TomlValue* reported = table.find("reported");
    return {.id = table.at("id").as_text(),
            .role = static_cast<Role>(role),
            .family = table.text_or("family", "unknown"),
            .finding = table.text_or("finding"),
            .releases = table.text_or("releases"),
            .message = table.text_or("message"),
            .fix = table.text_or("fix"),
            .reported = reported != nullptr && reported->as_flag(),
            .patterns = table.at("match").as_texts(),
            .examples = table.at("examples").as_texts()};
}

/// One pass over a line tries every pattern; only the winner runs again, for its groups.
class Matcher {
public:
    Matcher() : all_(RE2::Options(RE2::Latin1), RE2::UNANCHORED) {
        for (const Signature& signature : signatures())
            for (const std::string& pattern : signature.patterns) {
                if (std::string error; all_.Add(pattern, &error) < 0)
                    throw std::logic_error(sformat("signature {}: {}", signature.id, error));
                patterns_.push_back({&signature, std::make_unique<RE2>(pattern, RE2::Latin1)});
            }
        if (!all_.Compile()) throw std::logic_error("the signatures are too large to compile");
    }

    Match match(std::string_view text) const {
        const re2::StringPiece subject(text.data(), text.size());
        std::vector<int> hits;
        if (!all_.Match(subject, &hits)) return {};
        const Pattern& pattern = patterns_.at(*std::min_element(hits.begin(), hits.end()));
        Match found{.signature = pattern.signature, .text = text};
        if (found.signature->role >= Role::progress) return found;
        const auto& names = pattern.regex->NamedCapturingGroups();
        const int count = names.empty() ? 1 : 1 + pattern.regex->NumberOfCapturingGroups();
        std::vector<re2::StringPiece> groups(count);
        if (!pattern.regex->Match(subject, 0, subject.size(), RE2::UNANCHORED, groups.data(), count)) return found;
        const auto group = [&](const char* name) {
            const int* index = lookup(names, name);
            return index == nullptr ? std::string_view()
                                    : std::string_view(groups[*index].data(), groups[*index].size());
        };
        found.text = {groups[0].data(), groups[0].size()};
        found.host = group("host");
        found.rank = leading_number(group("rank"));
        found.task = leading_number(group("task"));
        found.pid = leading_number(group("pid"));
        return found;
    }

private:
    struct Pattern {
        const Signature* signature;
        std::unique_ptr<RE2> regex;
    };

    RE2::Set all_;
    std::vector<Pattern> patterns_;
};

} // namespace

const std::vector<Signature>& signatures() {
    static const std::vector<Signature> loaded = [] {
        const std::string path = "src/triage/signatures.toml";
        const TomlValue file = parse_toml(std::string(built_in_files().at(path)), path);
        file.require_schema(1);
        return mapped(file.at("signature").as_list(), read_signature);
    }();
    return loaded;
}

const Signature& signature_named(std::string_view id) {
    const Signature* found = first(signatures(), [&](const Signature& signature) { return signature.id == id; });
    if (found == nullptr) throw std::logic_error(sformat("no signature is called {}", id));
    return *found;
}

Match match_signature(std::string_view text) {
    static const Matcher matcher;
    return matcher.match(text);
}

} // namespace preflight::triage
