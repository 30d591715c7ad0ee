#include "nccl/secret_text.h"

#include <re2/re2.h>

#include "base/lists.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

/// Each pattern has two groups: what leads up to a value, and the value. `is_plain` gets both, and spares the value.
using IsPlain = bool (*)(const std::string& lead, const std::string& value);

std::string without_values(std::string_view line, const RE2& pattern, IsPlain is_plain) {
    const re2::StringPiece subject(line.data(), line.size());
    std::string clean;
    std::size_t done = 0;
    for (re2::StringPiece found[3]; pattern.Match(subject, done, line.size(), RE2::UNANCHORED, found, 3);) {
        const auto start = static_cast<std::size_t>(found[2].data() - line.data());
        clean += line.substr(done, start - done);
        done = start;
        if (is_plain(std::string(found[1]), std::string(found[2]))) continue; // the value may hold another assignment
        clean += "...";
        done += found[2].size();
    }
    return clean.append(line.substr(done));
}

/// A small number, a switch, or the name of another variable gives nothing away.
bool tells_nothing(const std::string& value) {
    static const RE2 plain(R"((?i)['"]?(?:-?\d{1,5}|true|false|none|null|\$\{?\w+\}?|\.\.\.)?['"]?[,.;:)\]}]*)",
                           RE2::Latin1);
    return RE2::FullMatch(value, plain);
}

bool is_plain_setting(const std::string& lead, const std::string& value) {
    const bool is_numeric_password = has_text(lower(lead), "pass") && value.find_first_of("0123456789") < 2;
    return tells_nothing(value) && !is_numeric_password;
}

/// A name need not suggest a secret to hold one.
bool is_plain_variable(const std::string& lead, const std::string& value) {
    return tells_nothing(value) || is_listed_variable(words(lead, "'\"=: \\").front());
}

bool is_never_plain(const std::string& /*lead*/, const std::string& /*value*/) { return false; }

/// A quoted value may have lost its end where the line was cut.
const std::string any_value = R"(((?:\\?'[^']*'?|\\?"[^"]*"?|[^\s'"])+))";
const std::string one_value = R"((\\?'[^']*'?|\\?"[^"]*"?|[^\s'"]+))";
const std::string secret_word = "(?:token|secret|passw(?:or)?d|passphrase|credentials?|"
                                "(?:api|access|secret|private|account|auth|license|wandb)[_-]?key)";

std::string without_named_secrets(std::string_view line) {
    static const RE2 header(R"((?i)((?:authorization|cookie)\\?['"]?: *\\?['"]?)([^'"]+))", RE2::Latin1);
    static const RE2 assigned(
        R"((?i)(\w*(?:token|secret|pass|pwd|key|auth|credential|cookie|signature)\w*=))" + one_value, RE2::Latin1);
    // On a command line, and in a list of its words in Python or YAML.
    static const RE2 option(R"((?i)(--[\w.-]*(?:token|secret|passw(?:or)?d|key|auth|credentials?)(?: +|\\?['"]?, *)))" +
                                one_value,
                            RE2::Latin1);
    // In JSON, YAML, a header or a sentence. Only the end of the name counts here, or every KeyError would.
    static const RE2 field("(?i)(" + secret_word + R"((?:\\?['"]?: *| = ))" + ")" + one_value, RE2::Latin1);
    static const RE2 login(R"((?:^|[\s'"])((?:-u|--user)(?: |['"], *['"])[^\s'":]+:)([^\s'"]+))", RE2::Latin1);
    // Python's requests gives a URL without its host.
    static const RE2 query(R"((url: /[^\s?]*\?)(\S+))", RE2::Latin1);
    std::string clean(line);
    for (const RE2* pattern : {&header, &login, &query}) clean = without_values(clean, *pattern, is_never_plain);
    for (const RE2* pattern : {&assigned, &option, &field}) clean = without_values(clean, *pattern, is_plain_setting);
    return clean;
}

/// The keys of Hugging Face, OpenAI, GitHub, GitLab, Slack, NVIDIA, AWS, Google and Weights & Biases, and web tokens.
std::string without_known_shapes(std::string_view line) {
    static const RE2 shape(R"(\b(hf_|gh[pousr]_|A[KS]IA|[Bb]earer |login['",\s]+)([A-Za-z0-9]{16}[\w.=+/-]*))",
                           RE2::Latin1);
    static const RE2 dashed(R"(\b(sk-|github_pat_|glpat-|xox[a-z]-|nvapi-|AIza|wandb_v1_|eyJ|Bearer )([\w.=+/-]{20,}))",
                            RE2::Latin1);
    return without_values(without_values(line, shape, is_never_plain), dashed, is_never_plain);
}

std::string without_unlisted_values(std::string_view line) {
    static const RE2 in_single_quotes(R"(('[A-Z][A-Z0-9_]*=)([^']+))", RE2::Latin1);
    static const RE2 in_double_quotes(R"(("[A-Z][A-Z0-9_]*=)([^"]+))", RE2::Latin1);
    static const RE2 assigned(R"((?:^|[^\w'"])([A-Z][A-Z0-9_]*=))" + any_value, RE2::Latin1);
    static const RE2 in_dictionary(R"((['"][A-Z][A-Z0-9_]*\\?['"]: *))" + one_value, RE2::Latin1);
    std::string clean(line);
    for (const RE2* pattern : {&in_single_quotes, &in_double_quotes, &assigned, &in_dictionary})
        clean = without_values(clean, *pattern, is_plain_variable);
    return clean;
}

} // namespace

std::string without_credentials(std::string_view text) {
    std::string clean(text);
    if (text.find_first_of("@?") == std::string_view::npos) return clean;
    static const RE2 user_in_url(R"((://)[^\s]*@)", RE2::Latin1);
    static const RE2 user_before_host(R"(^[^\s/:@]+:[^\s/]*@)", RE2::Latin1);
    static const RE2 query(R"((://[^\s?]*\?)\S*)", RE2::Latin1);
    RE2::GlobalReplace(&clean, user_in_url, sformat("\\1{}@", withheld_mark));
    RE2::Replace(&clean, user_before_host, sformat("{}@", withheld_mark));
    RE2::GlobalReplace(&clean, query, sformat("\\1{}", withheld_mark));
    return clean;
}

std::string without_secrets(std::string_view line) {
    const std::string clean = join(mapped(split(line, " "), without_credentials), " ");
    return without_unlisted_values(without_known_shapes(without_named_secrets(clean)));
}

} // namespace preflight
