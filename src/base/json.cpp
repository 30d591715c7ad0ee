#include "base/json.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace preflight {

namespace {

void refuse_deep_nesting(std::string_view text, const std::string& source) {
    constexpr int deepest = 64;
    int depth = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '\\') ++i;
        if (c == '"') in_string = !in_string;
        if (in_string) continue;
        if (c == ']' || c == '}') --depth;
        if ((c == '[' || c == '{') && ++depth > deepest)
            throw InputError(sformat("{}: nested more than {} deep", source, deepest));
    }
}

} // namespace

ReadJson parse_json(const std::string& text, const std::string& source, int first_line) {
    refuse_deep_nesting(text, source);
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) throw InputError(sformat("{}: it is empty", source));
    try {
        return ReadJson::parse(text);
    } catch (const Json::parse_error& error) {
        const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
        const std::string_view lines = before.substr(0, text.find_last_not_of(" \r\n"));
        const auto line = first_line + std::count(lines.begin(), lines.end(), '\n');
        if (error.byte > text.find_last_not_of(" \r\n") + 1)
            throw InputError(sformat("{}:{}: the JSON is cut short after {} bytes", source, line, text.size()));
        const std::size_t column = before.size() - before.rfind('\n');
        throw InputError(sformat("{}:{}: not valid JSON at column {}", source, line, column));
    } catch (const Json::out_of_range&) {
        throw InputError(sformat("{}: a number is too large", source));
    }
}

std::string json_text(const Json& value, int indent) {
    return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

} // namespace preflight
