#include "triage/logs/info.h"

#include <re2/re2.h>

#include "base/lists.h"
#include "triage/logs/events.h"

namespace preflight::triage {
namespace {

using std::literals::operator""sv; // measured: it spares the INFO lines a strlen for each comparison

/// From "NCCL_ALGO set by environment to Ring", or "NCCL_IB_HCA set to mlx5_0".
void note_variable(Choices& choices, std::string_view message) {
    constexpr std::size_t longest_value = 200;
    const std::string_view name = message.substr(0, message.find(" set "sv));
    if (!is_one_of(name, {"NCCL_ALGO", "NCCL_PROTO", "NCCL_NVLS_ENABLE", "NCCL_P2P_DISABLE", "NCCL_IB_HCA"})) return;
    const std::size_t mark = message.find(" to "sv);
    if (mark == nowhere) return;
    std::string_view value = message.substr(mark + 4, longest_value);
    value = value.substr(0, value.find(' '));
    if (value.ends_with('.')) value.remove_suffix(1);
    choices.variables.emplace(name, value);
}

/// From "NET/IB: [0] mlx5_0:uverbs0:1/IB provider=Mlx5 speed=400000". A fused device has the sum of its ports.
void note_rail_rate(Choices& choices, std::string_view message) {
    constexpr int fastest_rate = 3200;
    if (message.find("ndevs="sv) != nowhere && message.find("ndevs=1"sv) == nowhere) return;
    const int rate = leading_number(word_after(message, " speed="sv)) / 1000;
    if (rate <= fastest_rate) choices.rail_rate = std::max(choices.rail_rate, rate);
}

} // namespace

bool note_choice(Record& record, const Piece& piece, std::string_view message) {
    Choices& choices = record.choices;
    const auto note = [&](Choices::Seen& seen, std::string_view text, char end) {
        constexpr std::size_t most_names = 16;
        constexpr std::size_t longest_name = 100;
        const std::string_view name = text.substr(0, std::min(text.find(end), longest_name));
        if (!seen.empty() && seen.begin()->first == name) return;
        // A second line may run into a name that ends its own.
        if (name.empty() || name.find(':') != nowhere || seen.size() >= most_names || seen.contains(name)) return;
        seen.emplace(name, quote_of(record.current_log(), piece, message));
    };
    switch (message[0]) {
    case 'C':
    case 'R': // "Ring 00", before NCCL 2.7
        if (const std::size_t at = find_mark(message, " NET/"sv); at != nowhere) {
            const std::string_view path = message.substr(at + 5);
            if (path.find('/') != nowhere) note(choices.channel_networks, path, '/');
            if (find_mark(path, "/GDRDMA"sv) != nowhere)
                ++choices.direct_channels;
            else if (find_mark(path, "NCCL "sv) == nowhere) // another line may have torn off its end
                ++choices.staged_channels;
        }
        return false;
    case 'B':
        if (!message.starts_with("Bootstrap"sv)) return false;
        note(choices.interfaces, nccl_lines::bootstrap_interface(message), ':');
        return true;
    case 'U':
        note(choices.networks, nccl_lines::network_used(message), '\0');
        return !nccl_lines::network_used(message).empty();
    case 'N':
        if (const std::string_view network = nccl_lines::network_offered(message); !network.empty()) {
            note(choices.offered_networks, network, ' ');
            return true;
        }
        if (message.starts_with("NET/IB"sv)) note_rail_rate(choices, message);
        if (message.starts_with("NCCL_"sv)) note_variable(choices, message);
        if (message.starts_with("NCCL_MAX_NCHANNELS set"sv) || message.starts_with("NCCL_MAX_CTAS set"sv))
            choices.channel_cap = message.substr(0, message.find(' '));
        if (!message.starts_with("NCCL version 2."sv)) return false;
        note(choices.releases, word_after(message, "version "sv), '+');
        return true;
    case 'F':
        if (message.starts_with("Failed to bind NVLink SHARP"sv)) choices.nvls_fell_back = true;
        return false;
    default:
        if (is_digit(message[0]) && message.substr(0, 18).find(" coll channels"sv) != nowhere)
            choices.channels = std::max(choices.channels, leading_number(message));
        return false;
    }
}

void note_rails(Record& record, const Process& process, std::string_view message) {
    if (message.find("OOB ") == nowhere || process.doubtful) return;
    const auto rails = static_cast<int>(nccl_lines::devices_offered(message).size());
    int& most = record.choices.rails[process.host];
    most = std::max(most, rails);
}

bool may_be_trouble(std::string_view message) {
    if (message.front() == 'C') return message.ends_with("retrying"sv);
    if (message.front() == 'T') return message.ends_with("first CPU"sv);
    if (message.front() < 'a') return false;
    const std::size_t source_end = message.find(' ');
    if (source_end == nowhere) return false;
    return is_digit(message[source_end - 1]) ? find_mark(message, " -> "sv) != nowhere : message.ends_with(" msec"sv);
}

void note_diagnostic(Record& record, const Piece& piece, std::string_view message) {
    constexpr std::size_t most_subjects = 8;
    static const RE2 finding(
        R"(\[INFO\] ([\w ]{1,40}?)(?::| \d).*(?:mismatch|differ|inactive|inconsistent|failed|only |)"
        R"(off median|errors (?:on|at)|detected .*(?:Restart|recommend)))",
        RE2::Latin1);
    std::string subject;
    if (record.choices.diagnostics.size() < most_subjects && RE2::PartialMatch(std::string(message), finding, &subject))
        record.choices.diagnostics.emplace(subject, quote_of(record.current_log(), {message, piece.line}, message));
}

bool is_about_communicator(std::string_view message) {
    if (message.back() == 'E') return message.ends_with(" COMPLETE"sv);
    if (message.back() == 'T') return message.ends_with("Init START"sv);
    return message.front() == 'c' && find_mark(message, " localRanks "sv) != nowhere;
}

void note_communicator(Record& record, int index, std::uint64_t line, std::string_view message) {
    Process& process = record.processes[index];
    const bool describes = message.back() != 'E' && message.back() != 'T';
    const int size = leading_number(word_after(message, describes ? " nRanks "sv : " nranks "sv));
    if (describes)
        record.choices.local_ranks =
            std::max(record.choices.local_ranks, leading_number(word_after(message, " localRanks "sv)));
    if (size > process.communicator_size && size <= most_ranks) {
        process.communicator_size = size;
        process.communicator_rank = plausible(leading_number(word_after(message, " rank "sv)));
        if (const int device = leading_number(word_after(message, " cudaDev "sv)); device != no_number)
            process.device = device;
    }
    if (message.ends_with("START"sv)) {
        ++process.open_starts;
        process.start_line = line;
        return;
    }
    if (message.ends_with("Init COMPLETE"sv) && process.open_starts > 0) --process.open_starts;
    if (message.ends_with("Destroy COMPLETE"sv)) process.open_starts = 0;
    if (!record.communicators.overflowed()) record.communicators.note(index, message);
}

} // namespace preflight::triage
