#include "triage/logs/tables.h"

#include <cmath>
#include <functional>
#include <utility>

#include <re2/re2.h>

#include "base/lists.h"

namespace preflight::triage {
namespace {

/// A line of torchrun's table of failures, such as "rank      : 11 (local_rank: 3)".
struct WorkerField {
    std::string_view name;
    std::string_view value;
    int number = no_number; ///< in the brackets
};

std::optional<WorkerField> worker_field_around(std::string_view before, std::string_view after) {
    constexpr std::size_t longest_value = 100;
    take_back(before, is_space);
    WorkerField field{.name = take_back(before, std::not_fn(is_space)),
                      .value = take_front(after, std::not_fn(is_space))};
    if (!is_one_of(field.name, {"host", "rank", "exitcode"})) return std::nullopt;
    if (field.value.empty() || field.value.size() > longest_value) return std::nullopt;
    take_front(after, is_space);
    if (after.empty()) return field;
    if (!skip(after, "(local_rank: ") && !skip(after, "(pid: ")) return std::nullopt;
    field.number = leading_number(take_front(after, is_digit));
    if (field.number == no_number || !after.starts_with(')')) return std::nullopt; // the line was cut
    return field;
}

/// A logger's header may have such a colon too, and so may a line that ran into this one.
std::optional<WorkerField> worker_field_in(std::string_view body) {
    constexpr std::string_view colon = " : ";
    for (std::size_t at = find_mark(body, colon); at != nowhere; at = body.find(colon, at + 1))
        if (const auto field = worker_field_around(body.substr(0, at), body.substr(at + colon.size()))) return field;
    return std::nullopt;
}

} // namespace

void Tables::clear() {
    unfinished_workers_.clear();
    in_results_ = false;
}

void Tables::hold_row(std::string_view start) {
    constexpr std::size_t longest_row = 400;
    start = start.substr(0, start.rfind(" ["));
    take_back(start, std::not_fn(is_space)); // the row's last field ran into NCCL's prefix
    if (start.find_first_not_of(' ') != nowhere && held_row_.size() + start.size() < longest_row)
        held_row_ += sformat("{}0 ", start);
}

bool Tables::take(int stream, std::uint64_t line, std::string_view body) {
    return take_failure(stream, line, body) || take_device(stream, body) || take_world(stream, body) ||
           take_result(body);
}

bool Tables::take_failure(int stream, std::uint64_t line, std::string_view body) {
    if (has_text(body, "Root Cause (first observed")) unfinished_workers_[stream] = {.failed_first = true};
    const std::optional<WorkerField> field = worker_field_in(body);
    if (!field) return false;
    Worker& worker = unfinished_workers_[stream];
    if (field->name == "host" && record_.names.size() < most_writers) worker.host = record_.kept(field->value);
    if (field->name == "rank") {
        worker.rank = plausible(leading_number(field->value));
        worker.local_rank = field->number;
    }
    if (field->name != "exitcode") return true;
    worker.stream = stream;
    worker.line = line;
    worker.pid = field->number;
    record_.streams[stream].has_agent = true;
    if (record_.workers.size() < most_writers) record_.workers.push_back(worker);
    worker = {};
    return false;
}

bool Tables::take_device(int stream, std::string_view body) {
    if (find_mark(body, " Pid ") == nowhere) return false;
    static const RE2 row(R"(# +Rank +(\d+)(?: Group +\d+)? Pid +(\d+) on +([\w.-]+) device )", RE2::Latin1);
    int rank = no_number;
    int pid = no_number;
    std::string host;
    if (!RE2::PartialMatch(body, row, &rank, &pid, &host)) return false;
    note_device(rank, host, body);
    const int process = writers_.process_named(host, pid, stream);
    if (process == no_number) return true;
    record_.streams[stream].process.add(process);
    // With -g one process has several ranks, and its first stands for it.
    if (int& known = record_.processes[process].rank; known == no_number) known = plausible(rank);
    return true;
}

void Tables::note_device(int rank, const std::string& host, std::string_view body) {
    constexpr std::size_t longest_name = 60;
    if (rank == 0) {
        listed_ = {.gpu = trim(body.substr(body.rfind(']') + 1, longest_name))};
        listed_hosts_.clear();
    }
    if (rank != listed_.ranks || rank >= most_ranks) return;
    listed_hosts_.insert(host);
    ++listed_.ranks;
    listed_.nodes = static_cast<int>(listed_hosts_.size());
}

/// The output need not name its collective. The ratio of the two bandwidths does, and shows that no GPU went unlisted.
void Tables::note_all_reduce(std::uint64_t bytes, double algbw, double busbw) {
    constexpr double rounding = 0.02;
    if (listed_.ranks < 2) return;
    if (std::abs(algbw * 2 * (listed_.ranks - 1) / listed_.ranks - busbw) > rounding + busbw / 1000) return;
    TestedAllReduce& largest = record_.choices.all_reduce;
    if (std::pair(bytes, busbw) <= std::pair(largest.bytes, largest.busbw)) return;
    largest = listed_;
    largest.bytes = bytes;
    largest.busbw = busbw;
}

bool Tables::take_world(int stream, std::string_view body) {
    if (find_mark(body, "WORLD INFO DICT") == nowhere) return false;
    static const RE2 lone_node(R"(WORLD INFO DICT: \{'[^']+': \[([\d, ]{1,400})\]\})", RE2::Latin1);
    if (std::string gpus; RE2::PartialMatch(body, lone_node, &gpus))
        record_.streams[stream].lone_node_ranks = static_cast<int>(std::ranges::count(gpus, ',')) + 1;
    return true;
}

bool Tables::take_result(std::string_view body) {
    if (has_text(body, " algbw ") && has_text(body, " busbw ")) in_results_ = true;
    if (!in_results_) return false;
    static const RE2 average(R"(# Avg bus bandwidth +: (\d+(?:\.\d+)?))", RE2::Latin1);
    // After the size: count, type, operation and root; then time, two bandwidths and errors, out of place and in place.
    static const RE2 row(R"((?:^| )(\d+) +\d+ +[a-z]\w+ .* ([\d.]+) +\S+ +[\d.e+]+ +([\d.]+) +([\d.]+) +\S+ *$)",
                         RE2::Latin1);
    const std::string subject = std::exchange(held_row_, {}) + std::string(body);
    Choices& choices = record_.choices;
    if (double value = 0; RE2::PartialMatch(subject, average, &value)) {
        choices.average_bandwidth = value;
        in_results_ = false;
        return false;
    }
    std::uint64_t bytes = 0;
    double out_of_place = 0;
    double algbw_in_place = 0;
    double in_place = 0;
    if (!RE2::PartialMatch(subject, row, &bytes, &out_of_place, &algbw_in_place, &in_place)) return false;
    if (has_text(subject, " sum ")) note_all_reduce(bytes, algbw_in_place, in_place);
    if (const double best = std::max(out_of_place, in_place); best > choices.peak_bandwidth.value_or(0)) {
        choices.peak_bandwidth = best;
        choices.peak_bytes = bytes;
    }
    record_.logs.back().last_progress = std::numeric_limits<std::uint64_t>::max(); // every rank has started
    return true;
}

} // namespace preflight::triage
