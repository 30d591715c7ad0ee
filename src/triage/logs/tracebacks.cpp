#include "triage/logs/tracebacks.h"

#include <utility>

#include <re2/re2.h>

#include "triage/logs/logger.h"

namespace preflight::triage {
namespace {

constexpr std::size_t longest_margin = 400;
constexpr std::string_view traceback_title = "Traceback (most recent call last):";

bool names_error_class(std::string_view text) {
    static const RE2 error_class(R"( ?[\w.]*(?:Error|Exception)(?::.*)?)", RE2::Latin1);
    return RE2::FullMatch(text, error_class);
}

/// The text after a start that differs from the margin only in its numbers; else all of it.
std::string_view without_margin(std::string_view text, std::string_view margin) {
    std::string_view rest = text;
    while (!margin.empty()) {
        if (is_digit(margin[0])) {
            take_front(margin, is_digit);
            if (take_front(rest, is_digit).empty()) return text;
        } else if (rest.starts_with(margin[0])) {
            rest.remove_prefix(1);
            margin.remove_prefix(1);
        } else {
            return rest.empty() && margin == " " ? rest : text;
        }
    }
    return rest;
}

/// All of the line that comes before `part`, which lies within it.
std::string_view text_before(std::string_view line, std::string_view part) {
    return line.substr(0, std::min(static_cast<std::size_t>(part.data() - line.data()), longest_margin));
}

bool is_in_library(std::string_view frame) { return has_text(frame, "-packages/") || has_text(frame, "/lib/python"); }

/// A traceback starts at the frame that caught the exception, so only an uncaught one starts here.
bool is_top_of_program(std::string_view frame) {
    return frame.ends_with("_run_module_as_main") || (frame.ends_with("in <module>") && !has_text(frame, "-packages/"));
}

/// The message as it would be read with these words before it.
Match said_as(const std::string& words, std::string_view message) {
    return {.signature = match_signature(words + std::string(message)).signature, .text = message};
}

/// The line as it stands, and else what follows a logger's header: some patterns hold only at a message's start.
Reading read_alone(const Prefix& prefix, std::string_view line) {
    Reading reading{.match = match_signature(prefix.body)};
    if (reading.match.signature != nullptr && reading.match.signature->role > Role::context) return reading;
    const Logged logged = strip_logger(prefix.body);
    const Match inner = logged.has_header() ? match_signature(logged.message) : Match();
    if (inner.is(Role::harmless) || (inner.is_known() && !reading.match.is_known())) reading.match = inner;
    const Level level = logged.level();
    if (level >= Level::error && !reading.match.is_known()) {
        if (logged.message.empty() || logged.message.starts_with("  ")) return {}; // it only goes on with a message
        if (!reading.match.is(Role::warning))
            reading.match = said_as(level == Level::fatal ? "FATAL: " : "ERROR: ", logged.message);
    }
    if (reading.match.signature == nullptr || prefix.pid != no_number) return reading;
    reading.handling = {.uncaught = level == Level::fatal,
                        .logged = logged.has_header(),
                        .minor =
                            level == Level::warning || (level == Level::info && reading.match.signature->is_vague)};
    if (prefix.rank == no_number) reading.rank = rank_in_header(text_before(line, logged.message));
    return reading;
}

} // namespace

const Signature& any_exception() {
    static const Signature& signature = signature_named("python-exception");
    return signature;
}

std::size_t tear_before_traceback(std::string_view line) {
    if (!line.ends_with(traceback_title)) return 0;
    const std::string_view lead = line.substr(0, line.find(traceback_title));
    return lead.find_last_of(" :]") == lead.size() - 1 ? 0 : lead.size();
}

void Tracebacks::open(State& state, const Prefix& prefix, std::string_view line, std::size_t title) {
    const std::string_view lead = prefix.body.substr(0, std::min(title, longest_margin));
    const bool continues = state.announces_another || lead.ends_with("Original ");
    if (!continues && !state.is_handled) state.exception = no_number;
    ++state.open;
    state.margin = lead;
    state.has_frame = false;
    const Logged logged = strip_logger(lead);
    state.start = {.handling = {.logged = logged.has_header(), .minor = logged.level() == Level::warning},
                   .rank = rank_in_header(text_before(line, logged.message)),
                   .moment = moment_of(line),
                   .wrapper = std::exchange(state.exception, no_number),
                   // A timeout while a handler cleans up is no more than an effect.
                   .beats_wrapper = continues ? Role::lost : Role::exception};
    state.announces_another = state.is_handled = false;
}

Reading Tracebacks::read_inside(State& state, std::string_view body) {
    if (const std::size_t frame = find_mark(body, " File \""); frame < longest_margin) {
        state.margin = body.substr(0, frame > 0 ? frame - 1 : 0);
        // A logger that wraps every line may only be passing the program's output on.
        if (!trim(state.margin).empty()) state.start.handling.logged = false;
        if (!std::exchange(state.has_frame, true)) {
            Handling& handling = state.start.handling;
            handling.uncaught = !handling.logged && !handling.minor && is_top_of_program(trim(body));
        }
        if (const std::string_view place = body.substr(frame + 1, longest_margin); !is_in_library(place)) {
            state.start.frames = mixed(state.start.frames, place);
            state.start.innermost = place;
        }
        state.after_frame = true;
        const Handling& handling = state.start.handling;
        return {.is_unhandled_frame = !state.ignored && !handling.logged && !handling.minor};
    }
    const std::string_view text = without_margin(body, state.margin);
    if (text.starts_with("   ") || text.starts_with("  [Previous line")) {
        state.after_frame = true;
        return {};
    }
    // A bare name in lower case is a program's, such as srun's.
    static const RE2 any_class(R"( ?(?:(?:[\w<>]+\.)+\w|[A-Z_])\w*[a-z]\w*(?:: .*|: ?)?)", RE2::Latin1);
    const Match match = match_signature(text);
    if (!(std::exchange(state.after_frame, false) ? RE2::FullMatch(text, any_class) : names_error_class(text)))
        return {.match = match};
    --state.open;
    if (std::exchange(state.ignored, false)) return {};
    Reading reading = state.start;
    reading.match = match;
    if (!match.is_known() || (match.signature->role >= Role::context && !match.is(Role::harmless)))
        reading.match = {.signature = &any_exception(), .text = text};
    state.announces_another = trim(text).ends_with(':') || has_text(text, ": Caught ");
    state.says_nothing = !has_text(text, ": ");
    return reading;
}

Reading Tracebacks::read_outside(State& state, const Prefix& prefix, std::string_view line) {
    const std::string_view text = without_margin(prefix.body, state.margin);
    Reading reading = read_alone(prefix, line);
    // PyTorch repeats NCCL's last warning on the line after these words.
    const bool repeats_warning = std::exchange(state.after_last_error, trim(text).ends_with("Last error:"));
    const bool own_record = prefix.pid != no_number || strip_logger(text).has_header() || names_error_class(text);
    if (repeats_warning && !own_record && !reading.match.is_known() && !trim(text).empty() &&
        !has_text(text, "Traceback") && !has_text(text, "Exception raised from") && !text.starts_with(' '))
        reading.match = said_as("NCCL WARN ", text);
    if (has_text(text, "During handling of the above exception")) state.is_handled = true;
    if (state.says_nothing && has_text(text, " above exception")) state.announces_another = true;
    if (state.later_lines > 0 && !own_record) {
        reading.wrapper = state.exception;
        if (reading.rank == no_number) reading.rank = state.start.rank;
        reading.handling = state.start.handling;
    }
    if (state.later_lines > 0) --state.later_lines;
    if (state.later_lines == 0) state.exception = no_number;
    return reading;
}

Reading Tracebacks::read(int stream, const Prefix& prefix, const Piece& piece) {
    const std::string_view line = piece.text;
    const std::string_view body = prefix.body;
    const std::size_t title = find_mark(body, traceback_title);
    // PyTorch's checkpoints gather the ranks' tracebacks, and put "(RANK 3)" after each title.
    const std::string_view after_title = title == nowhere ? "" : body.substr(title + traceback_title.size());
    const int named_rank = after_title.starts_with(" (RANK ") ? rank_in_header(after_title) : no_number;
    const bool opens = title != nowhere && (trim(body).ends_with("call last):") || named_rank != no_number);
    const bool ignores_next = has_text(body, "Exception ignored ") || body.ends_with("--- Logging error ---");
    const std::pair key(stream, prefix.rank);
    auto entry = states_.find(key);
    if (entry == states_.end() && (opens || ignores_next || has_text(body, "Last error:")) &&
        states_.size() < most_writers)
        entry = states_.emplace(key, State()).first;
    expects_more_ = false;
    if (entry == states_.end()) return read_alone(prefix, line);

    State& state = entry->second;
    if (opens) {
        open(state, prefix, line, title);
        state.start.first_line = piece.line;
        if (named_rank != no_number) state.start.rank = named_rank;
    }
    state.ignored = state.ignored || ignores_next;
    expects_more_ = state.open > 0 || ignores_next || has_text(body, "Last error:");
    if (opens || ignores_next) return {};
    const bool from_nccl = prefix.pid != no_number;
    return state.open > 0 && !from_nccl ? read_inside(state, body) : read_outside(state, prefix, line);
}

void Tracebacks::follow_exception(int stream, const Prefix& prefix, int event) {
    constexpr int most_lines = 8;
    if (states_.size() >= most_writers) return;
    State& state = states_[{stream, prefix.rank}];
    state.exception = event;
    state.later_lines = most_lines;
}

} // namespace preflight::triage
