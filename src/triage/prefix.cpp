#include "triage/prefix.h"

#include <array>
#include <cmath>
#include <cstring>

#include <re2/re2.h>

#include "base/lists.h"

namespace preflight::triage {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::size_t longest_tag = 200;
constexpr double seconds_a_day = 86400;

constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
constexpr auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
constexpr auto is_lower_name_part = [](char c) {
    return is_lower(c) || is_digit(c) || c == '-' || c == '.' || c == '_';
};
constexpr auto is_host_part = [](char c) { return is_lower_name_part(c) || (c >= 'A' && c <= 'Z'); };

template <class Test>
std::string_view take_front(std::string_view& text, Test test) {
    const char* const start = text.data();
    const char* end = start;
    for (const char* const stop = start + text.size(); end != stop && test(*end);) ++end;
    text.remove_prefix(end - start);
    return {start, end};
}

template <class Test>
std::string_view take_back(std::string_view& text, Test test) {
    const char* const end = text.data() + text.size();
    const char* start = end;
    for (const char* const stop = text.data(); start != stop && test(start[-1]);) --start;
    text.remove_suffix(end - start);
    return {start, end};
}

bool skip(std::string_view& text, std::string_view start) {
    if (!text.starts_with(start)) return false;
    text.remove_prefix(start.size());
    return true;
}

constexpr auto is_space = [](char c) { return c == ' '; };
bool is_number(std::string_view text) { return !text.empty() && all(text, is_digit); }

bool starts_with_date(std::string_view text) {
    return text.size() >= 19 && text[4] == '-' && text[7] == '-' && text[13] == ':' && is_digit(text[0]);
}

void add_label(Prefix& prefix, std::string_view label) {
    prefix.label += label;
    prefix.outer_length = prefix.label.size();
}

// Each strip_ takes one kind of prefix off the text, and says whether it was there.

/// `kubectl logs --timestamps`, and the files of a container runtime.
bool strip_timestamp(std::string_view& text, Prefix& /*prefix*/) {
    if (!starts_with_date(text)) return false;
    text.remove_prefix(std::min(text.find(' ', 11), text.size() - 1) + 1);
    if (!skip(text, "stdout F ")) skip(text, "stderr F ");
    return true;
}

/// "12: " from srun, "node7: " from pdsh, "worker-1  | " from Compose.
bool strip_name(std::string_view& text, Prefix& prefix) {
    take_front(text, is_space);
    const std::string_view name = take_front(text, is_lower_name_part);
    if (name.size() > longest_tag || !any(name, is_digit) || !prefix.label.empty()) return false;
    if (skip(text, ": ") || text == ":") {
        if (is_number(name))
            prefix.task = leading_number(name);
        else if (name.starts_with("rank"))
            prefix.rank = leading_number(name.substr(4));
        else
            prefix.label_host = name;
    } else if (take_front(text, is_space).empty() || !is_lower(name[0]) || !skip(text, "| ")) {
        return false;
    }
    add_label(prefix, name);
    return true;
}

/// "(RayTrainWorker pid=812, ip=10.0.0.7) "
bool strip_ray(std::string_view& text, Prefix& prefix) {
    if (!text.starts_with('(')) return false;
    const std::size_t end = text.substr(0, longest_tag).find(") ");
    if (end == nowhere || !has_text(text.substr(0, end), "pid=")) return false;
    add_label(prefix, text.substr(0, end));
    text.remove_prefix(end + 2);
    return true;
}

bool strip_bracket(std::string_view& text, Prefix& prefix) {
    const std::size_t end = text.starts_with('[') ? text.substr(0, longest_tag).find(']') : nowhere;
    if (end == nowhere) return false;
    const std::string_view tag = text.substr(1, end - 1);
    std::string_view word = tag;
    const int number = leading_number(take_back(word, is_digit));
    text.remove_prefix(end + 1);
    if (skip(text, "<stdout>:") || skip(text, "<stderr>:") || (word.empty() && text.starts_with(' '))) {
        prefix.task = number; // Open MPI's --tag-output, MPICH's -prepend-rank
        add_label(prefix, tag);
    } else if (tag.starts_with("pod/")) {
        prefix.label_host = tag.substr(4, tag.find('/', 4) - 4);
        add_label(prefix, tag);
    } else if (number != no_number && !word.empty() && all(word, is_lower) && skip(text, ":")) {
        (word == "rank" ? prefix.rank : prefix.local_rank) = number;
        if (word != "rank") prefix.label += tag;
    } else if (!starts_with_date(tag)) {
        return false;
    }
    skip(text, " ");
    return true;
}

/// "host:pid:tid [device] ", wherever it stands: a progress bar leaves no newline before it.
void strip_nccl(Prefix& prefix) {
    const std::size_t mark = find_mark(prefix.body, " NCCL ");
    const std::size_t device = mark == nowhere ? nowhere : prefix.body.rfind(" [", mark);
    if (device == nowhere) return;
    std::string_view head = prefix.body.substr(0, device);
    const auto take_number = [&] {
        const int number = leading_number(take_back(head, is_digit));
        if (!head.ends_with(':')) return no_number;
        head.remove_suffix(1);
        return number;
    };
    const int thread = take_number();
    const int pid = take_number();
    const std::string_view host = take_back(head, is_host_part);
    if (thread == no_number || pid == no_number || host.empty() || host.size() > longest_tag) return;
    prefix.host = host;
    prefix.pid = pid;
    prefix.body.remove_prefix(device + 1);
}

/// "[rank3]:" after a progress bar, or after another rank's unfinished line.
void strip_late_rank(Prefix& prefix) {
    const std::size_t at = prefix.body.find("[rank");
    if (at == nowhere) return;
    std::string_view text = prefix.body.substr(at + 5);
    const int rank = leading_number(take_front(text, is_digit));
    if (rank == no_number || !skip(text, "]:")) return;
    skip(text, " ");
    prefix.rank = rank;
    prefix.body = text;
}

double day_start(int month, int day) {
    constexpr std::array days_before = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    return (days_before.at(std::clamp(month, 1, 12) - 1) + day) * seconds_a_day;
}

} // namespace

int leading_number(std::string_view text) {
    constexpr std::size_t most_digits = 9;
    const std::string_view digits = take_front(text, is_digit);
    if (digits.empty() || digits.size() > most_digits) return no_number;
    int number = 0;
    for (const char digit : digits) number = number * 10 + (digit - '0');
    return number;
}

std::size_t find_mark(std::string_view text, std::string_view mark) {
    if (text.size() < mark.size()) return nowhere;
    const char* const pattern = mark.data();
    const std::size_t key = pattern[0] == ' ' ? 1 : 0; // spaces are too common to search for
    const std::size_t last = mark.size() - 1;
    const char* const start = text.data() + key;
    const char* const stop = start + (text.size() - mark.size()) + 1;
    for (const char* at = start; at != stop; ++at) {
        at = static_cast<const char*>(std::memchr(at, pattern[key], stop - at));
        if (at == nullptr) break;
        if ((at - key)[last] == pattern[last] && std::memcmp(at - key, pattern, last) == 0) return at - start;
    }
    return nowhere;
}

std::string_view word_after(std::string_view message, std::string_view name) {
    const std::size_t at = find_mark(message, name);
    if (at == nowhere) return {};
    message.remove_prefix(at + name.size());
    return message.substr(0, message.find(' '));
}

Prefix parse_prefix(std::string_view line) {
    constexpr int most_prefixes = 6;
    Prefix prefix{.body = line};
    const auto stripped = [&](auto strip) {
        std::string_view text = prefix.body;
        if (!strip(text, prefix)) return false;
        prefix.body = text;
        return true;
    };
    for (int count = 0; count < most_prefixes && prefix.rank == no_number; ++count)
        if (!stripped(strip_bracket) && !stripped(strip_timestamp) && !stripped(strip_name) && !stripped(strip_ray))
            break;
    strip_nccl(prefix);
    if (prefix.pid == no_number && prefix.rank == no_number) strip_late_rank(prefix);
    return prefix;
}

std::optional<Moment> moment_of(std::string_view line) {
    static const RE2 stamp(
        R"((?:\d{4}-(\d\d)-(\d\d)[T _]|\b[IWEF](\d\d?)(\d\d) |\b([A-Z][a-z]{2}) +(\d\d?) (?:\d{4} )?))"
        R"((\d\d):(\d\d):(\d\d)(?:[.,](\d{1,9}))?)",
        RE2::Latin1);
    std::array<re2::StringPiece, 11> groups;
    if (!stamp.Match({line.data(), line.size()}, 0, std::min(line.size(), longest_tag), RE2::UNANCHORED, groups.data(),
                     groups.size()))
        return std::nullopt;
    const auto text = [&](std::size_t group) {
        return std::string_view(groups.at(group).data(), groups.at(group).size());
    };
    const auto number = [&](std::size_t group) { return std::max(0, leading_number(text(group))); };
    int month = number(1) + number(3);
    if (!text(5).empty()) {
        const std::size_t at = std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(text(5));
        if (at == nowhere) return std::nullopt;
        month = static_cast<int>(at / 3) + 1;
    }
    const double fraction = number(10) / std::pow(10.0, static_cast<double>(text(10).size()));
    return Moment{day_start(month, number(2) + number(4) + number(6)) + number(7) * 3600 + number(8) * 60 + number(9) +
                      fraction,
                  !text(10).empty()};
}

double seconds_between(const Moment& from, const Moment& to) {
    const bool fine = from.has_fraction && to.has_fraction;
    const double gap = fine ? to.seconds - from.seconds : std::floor(to.seconds) - std::floor(from.seconds);
    return std::remainder(gap, 365 * seconds_a_day); // a job may run over New Year
}

} // namespace preflight::triage
