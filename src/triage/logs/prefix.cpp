#include "triage/logs/prefix.h"

#include <array>

#include <re2/re2.h>

#include "triage/logs/logger.h"

namespace preflight::triage {
namespace {

constexpr std::size_t longest_tag = 200;

constexpr auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
constexpr auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
constexpr auto host_bytes = [] { // a table, since every line's first word is scanned with it
    std::array<bool, 256> table{};
    for (char c = 1; c <= 'z'; ++c)
        table.at(c) = is_lower(c) || is_upper(c) || is_digit(c) || c == '-' || c == '.' || c == '_';
    return table;
}();
constexpr auto is_host_part = [](char c) { return host_bytes[static_cast<unsigned char>(c)]; };
constexpr auto is_lower_name_part = [](char c) { return is_host_part(c) && !is_upper(c); };

bool starts_with_date(std::string_view text) {
    return text.size() >= 19 && text[4] == '-' && text[7] == '-' && text[13] == ':' && is_digit(text[0]);
}

void add_label(Prefix& prefix, std::string_view label) {
    prefix.label = mixed(prefix.label, label);
    prefix.outer_label = prefix.label;
}

// Each strip_ takes one kind of prefix off the text, and says whether it was there.

/// "gpu7 train.sh[42]: " or "gpu7 kernel: ", after the time in a line of syslog or journalctl.
bool strip_syslog_source(std::string_view& text, Prefix& prefix) {
    if (text.starts_with('-')) return false; // how loggers part their fields
    std::string_view rest = text;
    const std::string_view host = take_front(rest, is_host_part);
    if (std::ranges::all_of(host, is_upper)) return false; // a logger's level is no host
    if (host.size() > longest_tag || !skip(rest, " ")) return false;
    const std::string_view unit = take_front(rest, is_host_part);
    const bool has_pid = skip(rest, "[") && !take_front(rest, is_digit).empty() && skip(rest, "]");
    if (unit != "kernel" && !has_pid) return false;
    if (!skip(rest, ":")) return false;
    prefix.label_host = host;
    add_label(prefix, text.substr(0, text.size() - rest.size()));
    skip(rest, " ");
    text = rest;
    return true;
}

/// `kubectl logs --timestamps`, the files of a container runtime, and `journalctl -o short-iso`.
bool strip_timestamp(std::string_view& text, Prefix& prefix) {
    if (!starts_with_date(text)) return false;
    text.remove_prefix(std::min(text.find(' ', 11), text.size() - 1) + 1);
    if (!skip(text, "stdout F ") && !skip(text, "stderr F ")) strip_syslog_source(text, prefix);
    return true;
}

/// "May 19 03:22:00 gpu7 train.sh[42]: "
bool strip_syslog(std::string_view& text, Prefix& prefix) {
    if (text.size() < 16 || text[3] != ' ' || text[6] != ' ' || text[9] != ':' || text[12] != ':') return false;
    text.remove_prefix(std::min(text.find(' ', 15), text.size() - 1) + 1);
    return strip_syslog_source(text, prefix);
}

/// "12: " from srun, "node7: " from pdsh, "worker-1  | " from Compose, "node7 12: " from PALS.
bool strip_name(std::string_view& text, Prefix& prefix) {
    if (prefix.label != 0) return false;
    take_front(text, is_space);
    const std::string_view start = text;
    const std::string_view name = take_front(text, is_lower_name_part);
    if (name.size() > longest_tag || std::ranges::none_of(name, is_digit)) return false;
    if (skip(text, ": ") || text == ":") {
        if (std::ranges::all_of(name, is_digit))
            prefix.task = leading_number(name);
        else if (name.starts_with("rank"))
            prefix.rank = leading_number(name.substr(4));
        else
            prefix.label_host = name;
    } else if (take_front(text, is_space).empty() || !is_lower(name[0])) {
        return false;
    } else if (!skip(text, "| ")) {
        const int task = leading_number(take_front(text, is_digit));
        if (task == no_number || !skip(text, ": ")) return false;
        prefix.task = task;
        prefix.label_host = name;
    }
    add_label(prefix, start.substr(0, start.size() - text.size()));
    return true;
}

/// "(RayTrainWorker pid=812, ip=10.0.0.7) "
bool strip_process_tag(std::string_view& text, Prefix& prefix) {
    const std::size_t end = find_mark(text.substr(0, longest_tag), ") ");
    if (end == nowhere || find_mark(text.substr(0, end), "pid=") == nowhere) return false;
    prefix.process_tag = text.substr(1, end - 1);
    add_label(prefix, prefix.process_tag);
    text.remove_prefix(end + 2);
    return true;
}

bool strip_bracket(std::string_view& text, Prefix& prefix) {
    const std::size_t end = text.substr(0, longest_tag).find(']');
    if (end == nowhere) return false;
    const std::string_view tag = text.substr(1, end - 1);
    std::string_view word = tag;
    const int number = leading_number(take_back(word, is_digit));
    text.remove_prefix(end + 1);
    if (skip(text, "<stdout>:") || skip(text, "<stderr>:") || (word.empty() && text.starts_with(' '))) {
        prefix.task = number; // Open MPI's --tag-output, MPICH's -prepend-rank
        add_label(prefix, tag);
    } else if (std::string_view pod = tag; skip(pod, "pod/")) {
        prefix.label_host = pod.substr(0, pod.find('/'));
        add_label(prefix, tag);
    } else if (number != no_number && !word.empty() && std::ranges::all_of(word, is_lower) && skip(text, ":")) {
        if (word == "rank") {
            prefix.rank = number;
        } else {
            prefix.local_rank = number;
            prefix.label = mixed(prefix.label, tag);
        }
    } else if (!starts_with_date(tag)) {
        return false;
    }
    skip(text, " ");
    return true;
}

/// Takes ":123" off the end.
int take_last_field(std::string_view& text) {
    const int number = leading_number(take_back(text, is_digit));
    if (!text.ends_with(':')) return no_number;
    text.remove_suffix(1);
    return number;
}

/// "host:pid:tid [device] ", wherever it stands: a progress bar leaves no newline before it.
void strip_nccl(Prefix& prefix) {
    const std::size_t mark = std::min({find_mark(prefix.body, " NCCL INFO "), find_mark(prefix.body, " NCCL WARN "),
                                       find_mark(prefix.body, " NCCL ATTN ")});
    const std::size_t bracket = mark == nowhere ? nowhere : prefix.body.rfind(" [", mark);
    if (bracket == nowhere) return;
    std::string_view head = prefix.body.substr(0, bracket);
    const int thread = take_last_field(head);
    const int pid = take_last_field(head);
    const std::string_view host = take_back(head, is_host_part);
    const int device = leading_number(prefix.body.substr(bracket + 2));
    if (thread == no_number || pid == no_number || device == no_number || host.empty() || host.size() > longest_tag)
        return;
    prefix.host = host;
    prefix.pid = pid;
    prefix.device = device;
    prefix.torn = !head.empty() && !strip_logger(head).message.empty();
    prefix.body.remove_prefix(bracket + 1);
}

/// "[rank3]:" after a logger's header, a progress bar, or another rank's unfinished line.
void strip_late_rank(Prefix& prefix) {
    const std::size_t at = find_mark(prefix.body, "[rank");
    if (at == nowhere) return;
    std::string_view text = prefix.body.substr(at + 5);
    const int rank = leading_number(take_front(text, is_digit));
    if (rank == no_number || !skip(text, "]:")) return;
    skip(text, " ");
    prefix.rank = rank;
    prefix.body = text;
}

bool strip_any(std::string_view& text, Prefix& prefix) {
    if (text.starts_with('[')) return strip_bracket(text, prefix);
    if (text.starts_with('(')) return strip_process_tag(text, prefix);
    if (!text.empty() && is_upper(text[0])) return strip_syslog(text, prefix);
    return strip_timestamp(text, prefix) || strip_name(text, prefix);
}

} // namespace

// Every line of a log comes here, so its helpers are inlined.
[[gnu::flatten]] Prefix parse_labels(std::string_view line) {
    constexpr int most_prefixes = 6;
    Prefix prefix{.body = line};
    for (int count = 0; count < most_prefixes && prefix.rank == no_number && strip_any(line, prefix); ++count)
        prefix.body = line;
    return prefix;
}

Prefix parse_prefix(std::string_view line) {
    Prefix prefix = parse_labels(line);
    if (prefix.process_tag.empty() && find_mark(prefix.body, "pid=") != nowhere) { // a logger may pass tagged lines on
        std::string_view message = strip_logger(prefix.body).message;
        if (message.starts_with('(') && strip_process_tag(message, prefix)) prefix.body = message;
    }
    strip_nccl(prefix);
    if (prefix.pid == no_number && prefix.rank == no_number) strip_late_rank(prefix);
    return prefix;
}

ProcessTag read_process_tag(std::string_view tag) {
    // A place in one parallel group is the rank only where there is no other group.
    static const RE2 rank(R"((?:\brank=|^(?:Vllm)?Worker(?:_[DP]P0)*[ _]TP)(\d+))", RE2::Latin1);
    ProcessTag read{.pid = leading_number(word_after(tag, "pid=")), .address = word_after(tag, " ip=")};
    RE2::PartialMatch(tag, rank, &read.rank);
    return read;
}

} // namespace preflight::triage
