#include "triage/logs/logger.h"

#include <re2/re2.h>

#include "base/json_index.h"

namespace preflight::triage {
namespace {

constexpr std::string_view docker_start = R"({"log":")";

std::string first_text(const JsonValue& record, std::initializer_list<const char*> keys) {
    for (const char* key : keys)
        if (const JsonValue* field = record.find(key); field != nullptr && field->kind == JsonValue::Kind::text)
            return field->as_text();
    return "";
}

/// Most of Docker's lines hold no escape but their last newline, and need no parser.
std::optional<JsonLine> plain_docker_line(std::string_view line) {
    line.remove_prefix(docker_start.size());
    const std::string_view text = line.substr(0, line.find('\\'));
    line.remove_prefix(text.size());
    if (!skip(line, R"(\n",)")) return std::nullopt;
    const std::string_view time = word_after(line, R"("time":")");
    return JsonLine{.text = std::string(text), .time = std::string(time.substr(0, time.find('"')))};
}

} // namespace

Level Logged::level() const {
    if (!has_header()) return Level::none;
    static const RE2 warning(R"(\b(?:DEBUG|WARNING|WARN|W\d{3,4})\b|(?:^|\[)W )", RE2::Latin1);
    static const RE2 fatal(R"(\bFATAL\b|(?:^|\[)F\d{0,4} |\d C \d+ \d+\]|(?i)\[fatal\])", RE2::Latin1);
    static const RE2 error(R"(\b(?:ERROR|CRITICAL)\b|(?:^|\[)E\d{0,4} |\d E \d+ \d+\]|(?i)\[(?:error|critical)\])",
                           RE2::Latin1);
    static const RE2 info(R"((?i:\binfo\b)|(?:^|\[)I\d{0,4} )", RE2::Latin1);
    if (RE2::PartialMatch(header, warning)) return Level::warning;
    if (RE2::PartialMatch(header, fatal)) return Level::fatal;
    if (RE2::PartialMatch(header, error)) return Level::error;
    return RE2::PartialMatch(header, info) ? Level::info : Level::none;
}

Logged strip_logger(std::string_view text) {
    static const RE2 header(R"((?:(?: *[-|] +| +)?(?:)"
                            R"(\[[^\[\]]*\]:?)"
                            R"(|[IWEF](?:\d{4} [\d:.]+ +\d+)? \S+:\d+\])"
                            R"(|(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL)\b(?::[\w.]+:|:)?)"
                            R"(|(?:[\d/-]{5,10}[ T])?\d\d:\d\d:\d\d[\d.,Z+]*:?)"
                            R"(|(?:[a-z_][\w.:]*) [-|]))+(?: +[-|])? ?)",
                            RE2::Latin1);
    re2::StringPiece found;
    if (!header.Match(text, 0, text.size(), RE2::ANCHOR_START, &found, 1)) return {.message = text};
    return {.header = text.substr(0, found.size()), .message = text.substr(found.size())};
}

int rank_in_header(std::string_view header) {
    static const RE2 named(R"((?i:[\[( |]|^)(?i:(?:global[ _])?rank)[ :=_]{0,2}(\d+)(?:/\d+)?(?:[\])]| [-|])|)"
                           R"(\d\d:\d\d[\d.]*(?: [DP]P0)* TP(\d+)(?: EP\d+)?\])",
                           RE2::Latin1);
    std::string by_name;
    std::string by_place;
    if (has_text(lower(header), "local rank") || !RE2::PartialMatch(header, named, &by_name, &by_place))
        return no_number;
    return plausible(leading_number(by_name + by_place));
}

bool is_docker_line(std::string_view line) { return line.starts_with(docker_start); }

std::optional<JsonLine> unwrap_json(std::string_view line) {
    if (is_docker_line(line))
        if (std::optional<JsonLine> plain = plain_docker_line(line)) return plain;
    const JsonIndex index(line);
    const JsonValue& record = index.root();
    JsonLine read{.text = first_text(record, {"log", "message", "msg", "MESSAGE", "textPayload", "text", "event"}),
                  .time = first_text(record, {"time", "timestamp", "@timestamp", "asctime", "ts"}),
                  .host = first_text(record, {"_HOSTNAME", "hostname", "host"})};
    if (const std::string trace = first_text(record, {"exc_info", "exception", "traceback"}); !trace.empty())
        read.text += "\n" + trace;
    if (read.text.empty()) return std::nullopt;
    return read;
}

} // namespace preflight::triage
