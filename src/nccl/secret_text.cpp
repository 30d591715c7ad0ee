#include "nccl/secret_text.h"

#include <memory>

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

struct SecretForm {
    std::string pattern;
    IsPlain is_plain = is_never_plain;
};

std::vector<SecretForm> secret_forms() {
    return {
        // An HTTP header.
        {R"((?i)((?:authorization|cookie)\\?['"]?: *\\?['"]?)([^'"]+))"},
        // A login, as curl takes it.
        {R"((?:^|[\s'"])((?:-u|--user)(?: |['"], *['"])[^\s'":]+:)([^\s'"]+))"},
        // Python's requests gives a URL without its host.
        {R"((url: /[^\s?]*\?)(\S+))"},
        // An assignment to a name that suggests a secret.
        {R"((?i)(\w*(?:token|secret|pass|pwd|key|auth|credential|cookie|signature)\w*=))" + one_value,
         is_plain_setting},
        // On a command line, and in a list of its words in Python or YAML.
        {R"((?i)(--[\w.-]*(?:token|secret|passw(?:or)?d|key|auth|credentials?)(?: +|\\?['"]?, *)))" + one_value,
         is_plain_setting},
        // In JSON, YAML, a header or a sentence. Only the end of the name counts here, or every KeyError would.
        {"(?i)(" + secret_word + R"((?:\\?['"]?: *| = ))" + ")" + one_value, is_plain_setting},
        // Keys of Hugging Face, OpenAI, GitHub, GitLab, Slack, NVIDIA, AWS, Google and Weights & Biases; web tokens.
        {R"(\b(hf_|gh[pousr]_|A[KS]IA|[Bb]earer |login['",\s]+)([A-Za-z0-9]{16}[\w.=+/-]*))"},
        {R"(\b(sk-|github_pat_|glpat-|xox[a-z]-|nvapi-|AIza|wandb_v1_|eyJ|Bearer )([\w.=+/-]{20,}))"},
        // Any variable: in single quotes, in double quotes, bare, and in a dictionary.
        {R"(('[A-Z][A-Z0-9_]*=)([^']+))", is_plain_variable},
        {R"(("[A-Z][A-Z0-9_]*=)([^"]+))", is_plain_variable},
        {R"((?:^|[^\w'"])([A-Z][A-Z0-9_]*=))" + any_value, is_plain_variable},
        {R"((['"][A-Z][A-Z0-9_]*\\?['"]: *))" + one_value, is_plain_variable}};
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
    static const std::vector<SecretForm> forms = secret_forms();
    static const RE2 any_form("[@?]|(?:" + join(mapped(forms, &SecretForm::pattern), ")|(?:") + ")", RE2::Latin1);
    if (!RE2::PartialMatch(line, any_form)) return std::string(line); // one pass settles most lines

    static const auto patterns =
        mapped(forms, [](const SecretForm& form) { return std::make_unique<RE2>(form.pattern, RE2::Latin1); });
    std::string clean = join(mapped(split(line, " "), without_credentials), " ");
    for (std::size_t i = 0; i < forms.size(); ++i) clean = without_values(clean, *patterns[i], forms[i].is_plain);
    return clean;
}

} // namespace preflight
