#include "triage/logs/recorder.h"

#include <re2/re2.h>

#include "base/error.h"
#include "triage/logs/info.h"
#include "triage/logs/logger.h"

namespace preflight::triage {
namespace {

/// Building the sieve takes as long as studying this many lines.
constexpr std::uint64_t lines_before_sieve = 2000;
constexpr int lines_after_message = 32;
constexpr int first_lines = 50;
/// With more than these, a logger is passing ordinary output on as errors.
constexpr std::uint64_t few_vague_errors = 20;

/// As the later lines of a message are.
bool is_indented(std::string_view body) { return body.starts_with("  ") || body.starts_with('\t'); }

} // namespace

bool Recorder::read(const std::string& name, const Source& source) {
    runs_.start_file(name);
    start_log();
    report_lines_ = 0;
    std::uint64_t lines = 0;
    std::uint64_t last_line = 0;
    try {
        read_lines(source, [&](const Piece& piece) {
            if (piece.text.empty()) return;
            last_line = piece.line;
            if (piece.text != "{" && piece.text != "}") ++lines; // they may be those of a report in JSON
            if (piece.text[0] != '{' || !take_json(piece)) take_text(piece);
        });
    } catch (const InputError&) {
        runs_.finish_file();
        throw;
    }
    take_cut_traceback(last_line);
    runs_.finish_file();
    record_.lines += lines - std::min(lines, report_lines_);
    return report_lines_ == 0 || lines > report_lines_;
}

void Recorder::start_log() {
    writers_.start_log();
    events_.start_log();
    tables_.clear();
    tracebacks_.clear();
    open_frame_ = {};
    line_of_stream_ = 0;
    lines_to_study_ = 0;
    lines_to_date_ = first_lines;
    awaits_progress_ = false;
}

void Recorder::start_run(const Piece& piece) {
    runs_.start_run(piece.line);
    start_log();
}

/// The record's lines are read as `kubectl logs` would print them.
bool Recorder::take_json(const Piece& piece) {
    if (!is_docker_line(piece.text) && lines_read_ > lines_before_sieve && lines_to_study_ == 0 &&
        find_mark(piece.text, info_mark) == nowhere && !may_be_message(piece.text))
        return false;
    const std::optional<JsonLine> record = unwrap_json(piece.text);
    if (!record) return false;
    std::string lead = record->host.empty() ? "" : sformat("[pod/{}] ", record->host);
    if (record->time.size() > 10 && record->time[4] == '-') lead += record->time + " ";
    read_lines(source_of(record->text), [&](const Piece& part) {
        if (!part.text.empty()) take_text({lead + std::string(part.text), piece.line, part.starts_line});
    });
    return true;
}

void Recorder::take_text(const Piece& piece) {
    if (lines_to_date_ > 0) {
        std::optional<Moment>& start = record_.logs.back().start;
        start = moment_of(piece.text);
        lines_to_date_ = start ? 0 : lines_to_date_ - 1;
        // An error's own time says nothing of when the job began.
        if (const Match match = start ? match_signature(piece.text) : Match();
            match.signature != nullptr && match.signature->role <= Role::context)
            start.reset();
    }
    if (const std::size_t mark = find_mark(piece.text, info_mark); mark != nowhere) return take_info(piece, mark);
    const bool stands_out = ++lines_read_ <= lines_before_sieve || may_be_message(piece.text);
    if (!stands_out && lines_to_study_ == 0 && !tables_.expects_results()) return skim(piece);
    if (lines_to_study_ > 0) --lines_to_study_;
    const std::size_t tear = tear_before_traceback(piece.text);
    if (tear > 0) study({piece.text.substr(0, tear), piece.line, piece.starts_line});
    study({piece.text.substr(tear), piece.line, piece.starts_line && tear == 0});
    if (stands_out && tracebacks_.expects_more()) lines_to_study_ = lines_after_message;
}

// Nearly all of a large log is INFO lines of no interest, so their prefix is not even read.
void Recorder::take_info(const Piece& piece, std::size_t mark) {
    constexpr std::uint64_t lines_read_in_full = 1000;
    constexpr std::size_t longest_plain_prefix = 100;
    if (mark > longest_plain_prefix && may_be_message(piece.text.substr(0, mark)))
        study({piece.text.substr(0, mark), piece.line, piece.starts_line}); // an error that this line ran into
    std::string_view message = piece.text.substr(mark + info_mark.size());
    take_back(message, is_space);
    if (message.empty()) return;
    if (is_about_communicator(message)) return take_communicator(piece, mark, message);
    if (may_be_trouble(message)) return study(piece);
    if (tables_.expects_results()) tables_.hold_row(piece.text.substr(0, mark));
    if (!note_choice(record_, piece, message) && piece.line > lines_read_in_full) return;
    const int process = writers_.info_writer(piece.text, mark).process;
    if (process == no_number) return;
    if (nccl_lines::network_offered(message) == "IB") note_rails(record_, record_.processes[process], message);
    if (message.starts_with("Init timings")) record_.processes[process].open_starts = 0;
    if (!nccl_lines::network_used(message).empty()) take_start_step(piece, process);
}

void Recorder::take_start_step(const Piece& piece, int process) {
    record_.processes[process].step_log = record_.current_log();
    record_.processes[process].step_line = record_.logs.back().last_start_step = piece.line;
    awaits_progress_ = awaits_progress_ || record_.processes[process].communicator_size == 0;
}

void Recorder::take_communicator(const Piece& piece, std::size_t mark, std::string_view message) {
    const int index = writers_.info_writer(piece.text, mark).process;
    if (index == no_number) return;
    if (message.back() == 'E' && find_mark(message.substr(4), "NCCL ") != nowhere) { // two lines in one
        record_.logs.back().has_torn_line = true;
        return;
    }
    Process& process = record_.processes[index];
    const bool is_first = process.communicator_size == 0;
    note_communicator(record_, index, piece.line, message);
    if (is_first && runs_.process_starts_run(index)) {
        start_run(piece);
        runs_.process_starts_run(index);
    }
    if (is_first) process.stream = writers_.info_writer(piece.text, mark).stream;
    if (message.ends_with("Init COMPLETE")) take_start_step(piece, index);
    awaits_progress_ = awaits_progress_ || process.open_starts > 0;
}

int Recorder::stream_of(const Piece& piece, const Prefix& prefix) {
    const bool continues = !piece.starts_line && prefix.label == 0 && line_of_stream_ == piece.line;
    const int labelled = writers_.stream_of(prefix);
    if (!continues) line_stream_ = labelled;
    line_of_stream_ = piece.line;
    return line_stream_;
}

void Recorder::take_cut_traceback(std::uint64_t last_line) {
    constexpr std::uint64_t lines_of_a_frame = 4;
    if (open_frame_.line == 0 || last_line >= open_frame_.line + lines_of_a_frame) return;
    const Piece piece{open_frame_.text, open_frame_.line, true};
    const Prefix prefix = parse_prefix(piece.text);
    if (record_.logs.back().shows_failure && prefix.rank == no_number) return; // it would add nothing
    take_message(piece, prefix, {writers_.stream_of(prefix)},
                 {.match = {&signature_named("traceback-cut"), prefix.body}});
}

void Recorder::take_plain(const Piece& piece) {
    ++record_.logs.back().plain_lines;
    events_.note_plain_line(piece.text);
}

/// For a line that holds no message: whose it is, and whether it shows that the job went on after an error.
void Recorder::skim(const Piece& piece) {
    const Prefix prefix = parse_labels(piece.text);
    if (may_be_glog_error(prefix.body)) return study(piece);
    const int index = stream_of(piece, prefix);
    Stream& stream = record_.streams[index];
    ++stream.lines;
    take_plain(piece);
    stream.in_own_report = false;
    if ((stream.awaits_progress || awaits_progress_ || runs_.has_ended()) && is_progress(prefix.body))
        take_progress(piece, index);
}

void Recorder::study(const Piece& piece) {
    if (const Prefix labels = parse_labels(piece.text); is_own_report(piece, stream_of(piece, labels), labels.body)) {
        ++report_lines_;
        return;
    }
    const Prefix prefix = parse_prefix(piece.text);
    const Writer writer = writers_.writer_of(prefix, stream_of(piece, prefix));
    ++record_.streams[writer.stream].lines;
    if (tables_.take(writer.stream, piece.line, prefix.body)) {
        lines_to_study_ = lines_after_message;
        return;
    }
    if (const std::size_t at = find_mark(prefix.body, "NCCL version 2.");
        at != nowhere && has_text(word_after(prefix.body, "NCCL version "), "+cuda"))
        note_choice(record_, piece, prefix.body.substr(at));
    if (const std::size_t at = find_mark(prefix.body, "NCCL DIAG "); at != nowhere)
        note_diagnostic(record_, piece, prefix.body.substr(at + 10));
    const Reading reading = tracebacks_.read(writer.stream, prefix, piece);
    const Match& match = reading.match;
    if (reading.is_unhandled_frame) open_frame_ = {record_.current_log(), piece.line, std::string(piece.text)};
    if (match.signature != nullptr || !tracebacks_.expects_more()) open_frame_.line = 0;
    const bool is_grave = match.signature != nullptr && !match.is(Role::hint);
    const bool is_error = match.is_known() || (is_grave && record_.logs.back().vague_lines < few_vague_errors);
    const bool is_plain = !is_error && !tracebacks_.expects_more() && !is_indented(prefix.body);
    if (is_plain && !prefix.body.empty() && prefix.pid == no_number) take_plain(piece);
    if (match.is(Role::progress)) take_progress(piece, writer.stream);
    if (match.is(Role::start) && runs_.has_ended()) start_run(piece);
    if (match.signature != nullptr && match.signature->role <= Role::context)
        take_message(piece, prefix, writer, reading);
}

/// ncclpreflight's reports quote the errors that they predict or find. Their other lines are indented.
bool Recorder::is_own_report(const Piece& piece, int stream, std::string_view body) {
    static const RE2 heading(
        R"(^(?:print |# )?(?:(?:NO-GO|GO|UNSURE)(?: \(not enforced\))?(?:  \S+  profile | [a-z]+\.[a-z0-9-]+: ))"
        R"(|(?:FAIL|WARN|INFO) [a-z]+\.[\w.-]+ \((?:job|node)\)|(?:FAILED|STUCK)  [a-z0-9-]+ \([a-z]+\))"
        R"(|(?:CLEAN|UNSURE)  no failure in |ncclpreflight: |\{"schema": ?\d|  "schema": \d))",
        RE2::Latin1);
    static const RE2 refusal(R"(^(?:print |# )?NO-GO [^(])", RE2::Latin1);
    const std::string_view text = body.starts_with(' ') ? body : strip_logger(body).message;
    bool& in_report = record_.streams[stream].in_own_report;
    if (RE2::PartialMatch(text, heading)) {
        if (RE2::PartialMatch(text, refusal)) record_.logs.back().refusal_line = piece.line;
        lines_to_study_ = lines_after_message;
        return in_report = true;
    }
    in_report = in_report &&
                (text.starts_with(' ') || text.starts_with("print ") || text.empty() || text == "For the next run:");
    if (in_report) lines_to_study_ = lines_after_message;
    return in_report;
}

void Recorder::take_progress(const Piece& piece, int stream) {
    if (runs_.progress_starts_run(piece.text)) return start_run(piece);
    if (runs_.follows_table(stream)) {
        start_run(piece);
        record_.logs.back().may_be_same_run = true;
        return;
    }
    record_.streams[stream].last_progress = piece.line;
    record_.streams[stream].awaits_progress = false;
    Log& log = record_.logs.back();
    log.last_progress = std::max(log.last_progress, piece.line);
    awaits_progress_ = false;
}

void Recorder::take_message(const Piece& piece, const Prefix& prefix, Writer writer, const Reading& reading) {
    const Match& match = reading.match;
    const Signature& signature = *match.signature;
    if (signature.is_vague && signature.role != Role::hint) ++record_.logs.back().vague_lines;
    if (signature.role != Role::context && !(signature.is_vague && is_hint(signature.role)))
        lines_to_study_ = lines_after_message;
    if (!reading.innermost.empty() && record_.stacks.size() < most_writers)
        record_.stacks[{writer.stream, prefix.rank}] = {reading.frames, record_.kept(reading.innermost), piece.line};
    if (signature.role == Role::ending && !match.host.empty() && match.task == no_number) // nccl-tests' last words
        if (const int process = writers_.process_named(match.host, match.pid, writer.stream); process != no_number)
            events_.name_test_process(process);
    const bool says_more = !signature.is_reported() && signature.role <= reading.beats_wrapper &&
                           !is_hint(signature.role) && !signature.is_vague;
    if (reading.wrapper != no_number && says_more) record_.events[reading.wrapper].wraps_another = true;
    const int event = events_.add(piece, prefix, writer, reading);
    if (event == no_number) return;
    if (signature.id.ends_with("-exception")) tracebacks_.follow_exception(writer.stream, prefix, event);
    runs_.note_event(record_.events[event]);
    record_.streams[writer.stream].awaits_progress = true;
    awaits_progress_ = true;
}

} // namespace preflight::triage
