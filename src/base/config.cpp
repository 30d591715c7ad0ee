#include "base/config.h"

#include <memory>

#include <yaml.h>

#include "base/error.h"
#include "base/json.h"
#include "base/json_index.h"
#include "base/lists.h"
#include "base/toml.h"

namespace preflight {
namespace {

std::string joined_key(const std::string& table, const std::string& key) {
    return table.empty() ? key : sformat("{}.{}", table, key);
}

/// By events, so that an alias is never expanded.
class YamlReader {
public:
    YamlReader(const std::string& text, std::string path)
        : path_(std::move(path)), parser_(&storage_, yaml_parser_delete) {
        yaml_parser_initialize(parser_.get());
        yaml_parser_set_input_string(parser_.get(), reinterpret_cast<const unsigned char*>(text.data()), text.size());
    }

    Config read() {
        next(); // the stream's start
        if (next().type == YAML_STREAM_END_EVENT) return {};
        const Event root = next();
        if (root.type != YAML_MAPPING_START_EVENT) refuse(root.line, "it should hold keys and values");
        read_table("", 0);
        next(); // the document's end
        if (const Event more = next(); more.type != YAML_STREAM_END_EVENT)
            refuse(more.line, "a second document starts");
        return std::move(config_);
    }

private:
    struct Event {
        yaml_event_type_t type;
        std::size_t line;
        std::string text;
    };

    static std::string text_of(const yaml_char_t* text) {
        return text != nullptr ? reinterpret_cast<const char*>(text) : "";
    }

    [[noreturn]] void refuse(std::size_t line, const char* why) const {
        throw InputError(sformat("{}:{}: {}", path_, line, why));
    }

    Event next() {
        yaml_event_t raw;
        if (yaml_parser_parse(parser_.get(), &raw) == 0) refuse(parser_->problem_mark.line + 1, parser_->problem);
        Event event{raw.type, raw.start_mark.line + 1};
        if (raw.type == YAML_SCALAR_EVENT) {
            constexpr std::size_t longest_value = 1024;
            event.text = text_of(raw.data.scalar.value).substr(0, longest_value);
            if (raw.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                is_one_of(event.text, {"~", "null", "Null", "NULL"}))
                event.text.clear();
            if (raw.data.scalar.anchor != nullptr) anchors_[text_of(raw.data.scalar.anchor)] = event.text;
        }
        if (raw.type == YAML_ALIAS_EVENT) event.text = anchors_[text_of(raw.data.alias.anchor)];
        yaml_event_delete(&raw);
        return event;
    }

    std::string read_value(const Event& start, const std::string& key, int depth) {
        constexpr int deepest = 64;
        if (depth > deepest) refuse(start.line, "it is nested too deeply");
        if (start.type == YAML_MAPPING_START_EVENT) read_table(key, depth + 1);
        if (start.type != YAML_SEQUENCE_START_EVENT) return start.text;
        Strings items;
        for (Event item = next(); item.type != YAML_SEQUENCE_END_EVENT; item = next())
            items.push_back(read_value(item, key, depth + 1));
        return join(items, ",");
    }

    void read_table(const std::string& table, int depth) {
        for (Event name = next(); name.type != YAML_MAPPING_END_EVENT; name = next()) {
            const std::string key = joined_key(table, read_value(name, table, depth));
            std::string value = read_value(next(), key, depth);
            config_[key] = {std::move(value), sformat("{}:{}", path_, name.line)};
        }
    }

    std::string path_;
    yaml_parser_t storage_{};
    std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_;
    std::map<std::string, std::string> anchors_;
    Config config_;
};

std::string scalar_text(const JsonValue& value) {
    switch (value.kind) {
    case JsonValue::Kind::boolean: return value.integer != 0 ? "true" : "false";
    case JsonValue::Kind::integer: return std::to_string(value.integer);
    case JsonValue::Kind::large_integer:
    case JsonValue::Kind::real: return json_text(value.real);
    default: return std::string(value.text);
    }
}

void add_json(const JsonValue& table, const std::string& prefix, const std::string& path, Config& config) {
    if (table.kind != JsonValue::Kind::object) return;
    for (const JsonValue* value : table.items()) {
        const std::string key = joined_key(prefix, std::string(value->key));
        config[key] = {scalar_text(*value), path};
        add_json(*value, key, path, config);
    }
}

void add_toml(const TomlValue& table, const std::string& prefix, Config& config) {
    for (const TomlValue& value : table.items) {
        const std::string key = joined_key(prefix, value.key);
        config[key] = {value.text, value.place};
        if (value.kind == TomlValue::Kind::table) add_toml(value, key, config);
    }
}

} // namespace

Config parse_config(const std::string& text, const std::string& path) {
    const bool is_json = path.ends_with(".json");
    if (!is_json && !path.ends_with(".toml")) return YamlReader(text, path).read();
    // Python's readers of these two refuse the mark, and ours would not.
    if (text.starts_with("\xef\xbb\xbf")) throw InputError(path + ":1: it starts with a byte-order mark");
    Config config;
    try {
        if (is_json)
            add_json(JsonIndex(text, path).root(), "", path, config);
        else
            add_toml(parse_toml(text, path), "", config);
    } catch (const InputError& error) { // its words may quote the file
        const std::string message = error.what();
        throw InputError(sformat("{}: it is not valid {}", message.substr(0, message.find(": ", path.size())),
                                 is_json ? "JSON" : "TOML"));
    }
    return config;
}

} // namespace preflight
