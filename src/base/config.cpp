#include "base/config.h"

#include "base/error.h"
#include "base/json.h"
#include "base/json_index.h"
#include "base/toml.h"
#include "base/yaml.h"

namespace preflight {
namespace {

std::string joined_key(const std::string& table, const std::string& key) {
    return table.empty() ? key : sformat("{}.{}", table, key);
}

std::string add_yaml(const Yaml& value, const std::string& key, Config& config) {
    constexpr std::size_t longest_value = 1024;
    Strings items;
    for (const Yaml& item : value.items) {
        if (value.kind == Yaml::Kind::list) {
            items.push_back(add_yaml(item, key, config));
            continue;
        }
        const std::string own_key = joined_key(key, item.key.substr(0, longest_value));
        std::string text = add_yaml(item, own_key, config);
        config[own_key] = {std::move(text), item.place()};
    }
    return value.kind == Yaml::Kind::list ? join(items, ",") : value.text.substr(0, longest_value);
}

Config yaml_config(const std::string& text, const std::string& path) {
    const std::vector<Yaml> documents = parse_yaml(text, path);
    if (documents.empty()) return {};
    if (documents.front().kind != Yaml::Kind::table)
        throw YamlError(path, documents.front().line, "it should hold keys and values");
    if (documents.size() > 1) throw YamlError(path, documents[1].line, "a second document starts");
    Config config;
    add_yaml(documents.front(), "", config);
    return config;
}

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
    if (!is_json && !path.ends_with(".toml")) return yaml_config(text, path);
    // Python's readers of these two refuse the mark, and ours would not.
    if (text.starts_with(byte_order_mark)) throw InputError(path + ":1: it starts with a byte-order mark");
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
