#include "base/yaml.h"

#include <map>

#include <yaml.h>

#include "base/lists.h"

namespace preflight {
namespace {

constexpr const char* unrendered_template =
    "it is a template that has not been rendered; give the output of `helm template` or the like";

/// JSON writes some characters as two escapes, which YAML refuses.
std::string without_surrogates(std::string text) {
    const std::size_t start = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    if (start == std::string::npos || text[start] != '{') return text;
    for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos && at + 6 <= text.size(); at += 2) {
        const std::int64_t code = text[at + 1] == 'u' ? parse_integer(text.substr(at + 2, 4), 16).value_or(0) : 0;
        if (code >= 0xd800 && code <= 0xdfff) text.replace(at + 2, 4, "fffd");
    }
    return text;
}

class YamlParser {
public:
    YamlParser(const std::string& text, const std::string& path)
        : text_(without_surrogates(text)), lines_(split(text, "\n")), file_(std::make_shared<const std::string>(path)),
          parser_(&storage_, yaml_parser_delete) {
        yaml_parser_initialize(parser_.get());
        yaml_parser_set_input_string(parser_.get(), reinterpret_cast<const unsigned char*>(text_.data()), text_.size());
    }

    std::vector<Yaml> documents() {
        std::vector<Yaml> found;
        next(); // the stream's start
        while (next().type != YAML_STREAM_END_EVENT) {
            anchors_.clear();
            found.push_back(read_value(next(), 0));
            next(); // the document's end
        }
        return found;
    }

private:
    struct Event {
        yaml_event_type_t type = YAML_NO_EVENT;
        int line = 0;
        int last_line = 0;
        std::string anchor;
        std::string text;
        yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE;
    };

    static std::string text_of(const yaml_char_t* text) {
        return text != nullptr ? reinterpret_cast<const char*>(text) : "";
    }
    static int line_of(const yaml_mark_t& mark) { return static_cast<int>(mark.line) + 1; }
    std::string source_line(int number) const {
        return number <= std::ssize(lines_) ? trim(lines_[static_cast<std::size_t>(number - 1)]) : "";
    }

    [[noreturn]] void refuse(int line, const std::string& why) const { throw YamlError(*file_, line, why); }

    /// The parser stumbles some lines after a template's action.
    [[noreturn]] void refuse_syntax(int line, const std::string& why) const {
        constexpr int reach = 3;
        for (int number = std::max(1, line - reach); number <= line; ++number) {
            const std::string source = source_line(number);
            if (!source.starts_with('#') && (has_text(source, "{{") || has_text(source, "{%")))
                refuse(number, unrendered_template);
        }
        refuse(line, why);
    }

    Event next() {
        yaml_event_t raw;
        if (yaml_parser_parse(parser_.get(), &raw) == 0) {
            int line = line_of(parser_->problem_mark);
            if (parser_->error == YAML_READER_ERROR)
                line = static_cast<int>(split(text_.substr(0, parser_->problem_offset), "\n").size());
            std::string why = sformat("it is not valid YAML: {}", parser_->problem != nullptr ? parser_->problem : "");
            if (parser_->context != nullptr && line_of(parser_->context_mark) < line)
                why += sformat(", {} from line {}", parser_->context, line_of(parser_->context_mark));
            refuse_syntax(line, why);
        }
        Event event{.type = raw.type, .line = line_of(raw.start_mark), .last_line = line_of(raw.end_mark)};
        if (raw.type == YAML_SCALAR_EVENT) {
            event.anchor = text_of(raw.data.scalar.anchor);
            event.text = text_of(raw.data.scalar.value);
            event.style = raw.data.scalar.style;
        }
        if (raw.type == YAML_ALIAS_EVENT) event.anchor = text_of(raw.data.alias.anchor);
        if (raw.type == YAML_SEQUENCE_START_EVENT) event.anchor = text_of(raw.data.sequence_start.anchor);
        if (raw.type == YAML_MAPPING_START_EVENT) event.anchor = text_of(raw.data.mapping_start.anchor);
        yaml_event_delete(&raw);
        return event;
    }

    /// Folding joins lines, so each of the text's is found by how it starts.
    std::vector<int> lines_of_text(const Event& event) const {
        if (event.style != YAML_LITERAL_SCALAR_STYLE && event.style != YAML_FOLDED_SCALAR_STYLE) return {event.line};
        std::vector<int> found;
        int source = event.line + 1;
        for (const std::string& line : split(event.text, "\n")) {
            const std::string content = trim(line);
            if (!content.empty())
                while (source < event.last_line && source_line(source).empty()) ++source;
            found.push_back(source);
            for (std::size_t taken = 0; taken < content.size() && source <= event.last_line; ++source)
                taken += source_line(source).size() + 1;
        }
        return found;
    }

    /// Each copy is paid for, so that a few lines of aliases cannot fill the memory.
    void pay_for_copy(const Yaml& value, int line, int depth) {
        bytes_for_copies_ -= static_cast<std::int64_t>(sizeof(Yaml) + value.key.size() + value.text.size());
        if (bytes_for_copies_ < 0 || depth > deepest) refuse(line, "its aliases expand too far");
        for (const Yaml& item : value.items) pay_for_copy(item, line, depth + 1);
    }

    Yaml read_value(const Event& start, int depth) {
        if (depth > deepest) refuse(start.line, "it is nested too deeply");
        if (start.type == YAML_ALIAS_EVENT) {
            const Yaml* named = lookup(anchors_, start.anchor);
            if (named == nullptr) refuse(start.line, "an alias names no anchor above it");
            pay_for_copy(*named, start.line, depth);
            return *named;
        }
        Yaml value{.file = file_, .line = start.line};
        if (start.type == YAML_MAPPING_START_EVENT) {
            value.kind = Yaml::Kind::table;
            value.items = read_table(depth + 1);
        } else if (start.type == YAML_SEQUENCE_START_EVENT) {
            value.kind = Yaml::Kind::list;
            for (Event item = next(); item.type != YAML_SEQUENCE_END_EVENT; item = next())
                value.items.push_back(read_value(item, depth + 1));
        } else if (start.style != YAML_PLAIN_SCALAR_STYLE ||
                   !is_one_of(start.text, {"", "~", "null", "Null", "NULL"})) {
            value.kind = Yaml::Kind::scalar;
            value.text = start.text;
            value.is_quoted = start.style != YAML_PLAIN_SCALAR_STYLE;
            value.text_lines = lines_of_text(start);
        }
        if (start.anchor.empty()) return value;
        pay_for_copy(value, start.line, depth);
        return anchors_[start.anchor] = value;
    }

    /// Of a key that is written twice the last counts, and any that is written beats a merged one.
    std::vector<Yaml> read_table(int depth) {
        std::vector<Yaml> items;
        std::map<std::string, std::size_t> positions;
        const auto add = [&](Yaml item, bool replaces) {
            const auto [position, is_new] = positions.try_emplace(item.key, items.size());
            if (is_new)
                items.push_back(std::move(item));
            else if (replaces)
                items[position->second] = std::move(item);
        };
        for (Event name = next(); name.type != YAML_MAPPING_END_EVENT; name = next()) {
            if (name.type == YAML_MAPPING_START_EVENT) refuse_syntax(name.line, "a key should be a plain word");
            const Yaml key = read_value(name, depth);
            Yaml value = read_value(next(), depth);
            if (key.text != "<<" || key.is_quoted) {
                value.key = key.text;
                value.line = name.line;
                add(std::move(value), true);
                continue;
            }
            for (const Yaml& table : value.kind == Yaml::Kind::list ? value.items : std::vector{value})
                for (const Yaml& item : table.items) add(item, false);
        }
        return items;
    }

    static constexpr int deepest = 64;

    std::string text_;
    Strings lines_;
    std::shared_ptr<const std::string> file_;
    yaml_parser_t storage_{};
    std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_;
    std::map<std::string, Yaml> anchors_;
    std::int64_t bytes_for_copies_ = 16 << 20;
};

} // namespace

const Yaml& Yaml::operator[](std::string_view name) const {
    static const Yaml absent;
    if (kind != Kind::table) return absent;
    const Yaml* found = first(items, [&](const Yaml& item) { return item.key == name; });
    return found != nullptr ? *found : absent;
}

const Yaml& Yaml::at(std::string_view path) const {
    const std::size_t dot = path.find('.');
    return dot == std::string_view::npos ? (*this)[path] : (*this)[path.substr(0, dot)].at(path.substr(dot + 1));
}

std::optional<bool> Yaml::truth() const {
    if (is_one_of(lower(text), {"true", "yes", "on", "y"})) return true;
    if (is_one_of(lower(text), {"false", "no", "off", "n"})) return false;
    return std::nullopt;
}

std::string Yaml::place() const { return file ? sformat("{}:{}", *file, line) : ""; }

std::string Yaml::place_of_line(int number) const {
    if (!file || text_lines.empty()) return place();
    return sformat("{}:{}", *file, text_lines[std::clamp<std::size_t>(number, 1, text_lines.size()) - 1]);
}

std::vector<Yaml> parse_yaml(const std::string& text, const std::string& path) {
    return YamlParser(text, path).documents();
}

} // namespace preflight
