#include "triage/logs/matcher.h"

#include <map>
#include <memory>
#include <stdexcept>

#include <re2/re2.h>
#include <re2/set.h>

#include "base/lists.h"
#include "triage/logs/sieve.h"

namespace preflight::triage {
namespace {

RE2::Options roomy_options() {
    RE2::Options options(RE2::Latin1);
    options.set_max_mem(32 << 20); // the automaton for all patterns at once grows as it meets new lines
    return options;
}

/// A shell gives a signal as 128 more than its number, and Python as a negative code.
std::string signal_in_code(std::string_view code) {
    constexpr int shell_offset = 128;
    constexpr int last_signal = 31;
    if (skip(code, "-")) return std::string(code);
    const int signal = leading_number(code) - shell_offset;
    return signal > 0 && signal <= last_signal ? std::to_string(signal) : "";
}

const Signature* signature_of_death(std::string_view signal) {
    if (signal.empty()) return &signature_named("exit-code");
    const auto is_it = [&](const std::string& name) {
        return name.size() == signal.size() && lower(name) == lower(signal);
    };
    const Signature* known = first(signatures(), [&](const Signature& other) { return any(other.signals, is_it); });
    return known != nullptr ? known : &signature_named("stopped");
}

/// The signature for a line whose wording says how grave it is, and whose layer or signal says what it is about.
const Signature* combined(const Signature& wording, const Signature& subject) {
    static std::map<std::pair<const Signature*, const Signature*>, Signature> made;
    const auto [entry, is_new] = made.try_emplace({&wording, &subject}, wording);
    Signature& both = entry->second;
    if (!is_new) return &both;
    both.id = wording.is_layered ? subject.id + wording.id.substr(wording.id.find('-')) : subject.id;
    both.family = subject.family;
    both.finding = subject.finding;
    both.fix = subject.fix;
    if (!subject.message.empty()) both.message = subject.message;
    return &both;
}

const Signature* in_its_layer(const Signature& signature, std::string_view text) {
    static const auto words = mapped(
        layers(), [](const Signature& layer) { return std::make_unique<RE2>(join(layer.patterns, "|"), RE2::Latin1); });
    for (std::size_t index = 0; index < words.size(); ++index)
        if (RE2::PartialMatch(text, *words[index])) return combined(signature, layers()[index]);
    return &signature;
}

/// One pass over a line tries every pattern; only the winner runs again, for its groups.
class Matcher {
public:
    Matcher() : all_(roomy_options(), RE2::UNANCHORED) {
        for (const Signature& signature : signatures())
            for (const std::string& pattern : signature.patterns) {
                if (std::string error; all_.Add(pattern, &error) < 0)
                    throw std::logic_error(sformat("signature {}: {}", signature.id, error));
                patterns_.push_back({&signature, &pattern});
            }
        if (!all_.Compile()) throw std::logic_error("the signatures are too large to compile");
    }

    Match match(std::string_view text) {
        if (!all_.Match(text, &hits_)) return {};
        Pattern& pattern = patterns_.at(std::ranges::min(hits_));
        Match found{.signature = pattern.signature, .text = text};
        if (found.signature->role > Role::context) return found;
        if (!pattern.regex) pattern.regex = std::make_unique<RE2>(*pattern.source, RE2::Latin1);
        const auto& names = pattern.regex->NamedCapturingGroups();
        const int count = names.empty() ? 1 : 1 + pattern.regex->NumberOfCapturingGroups();
        std::vector<re2::StringPiece> groups(count);
        if (!pattern.regex->Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), count)) return found;
        found.text = {groups[0].data(), groups[0].size()};
        if (found.signature->is_layered) found.signature = in_its_layer(*found.signature, text);
        if (names.empty()) return found;
        const auto group = [&](const char* name) {
            const int* index = lookup(names, name);
            return index == nullptr ? std::string_view()
                                    : std::string_view(groups[*index].data(), groups[*index].size());
        };
        found.host = group("host");
        found.rank = plausible(leading_number(group("rank")));
        found.task = plausible(leading_number(group("task")));
        found.pid = leading_number(group("pid"));
        found.device = leading_number(group("device"));
        if (group("signal").empty() && group("code").empty()) return found;
        const Signature* death =
            signature_of_death(group("code").empty() ? std::string(group("signal")) : signal_in_code(group("code")));
        found.signature = pattern.signature->is_reported() ? death : combined(*pattern.signature, *death);
        return found;
    }

private:
    struct Pattern {
        const Signature* signature;
        const std::string* source;
        std::unique_ptr<RE2> regex;
    };

    RE2::Set all_;
    std::vector<Pattern> patterns_;
    std::vector<int> hits_;
};

Strings message_patterns() {
    // The first lines of what tracebacks.cpp, tables.cpp and the recorder follow for themselves.
    Strings patterns = {
        R"(Traceback \(most)",   R"(", line \d)", "Exception ignored",        "--- Logging error", "Last error:",
        R"(Root Cause \(first)", "host      : ",  " Pid +\\d+ on .* device ", " busbw ",           "WORLD INFO DICT",
        "NCCL version ",         R"("schema":)",  R"( \((job|node)\))",       "  profile ",        "UNSURE  ",
        " above exception"};
    for (const Signature& signature : signatures())
        if (signature.role < Role::progress) append(patterns, signature.patterns);
    return patterns;
}

Strings progress_patterns() {
    Strings patterns;
    for (const Signature& signature : signatures())
        if (signature.role == Role::progress) append(patterns, signature.patterns);
    return patterns;
}

} // namespace

Match match_signature(std::string_view text) {
    static Matcher matcher;
    return matcher.match(text);
}

bool may_be_message(std::string_view line) {
    static const Sieve<6> sieve(message_patterns());
    return sieve.may_match(line);
}

bool is_progress(std::string_view text) {
    static const Sieve<4> sieve(progress_patterns());
    return sieve.may_match(text) && match_signature(text).is(Role::progress);
}

} // namespace preflight::triage
