#include "facts/snapshot.h"

#include "base/error.h"
#include "base/lists.h"
#include "facts/fields.h"

namespace preflight {
namespace {

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Parameters>
constexpr bool is_a<Template<Parameters...>, Template> = true;

constexpr const char* unknown_key = "?"; // no host, variable or field has this name

template <class T>
Json encode(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        return value;
    } else if constexpr (std::is_same_v<T, Version> || std::is_same_v<T, Address>) {
        return value.text();
    } else if constexpr (std::is_enum_v<T>) {
        return stored_names(value).at(static_cast<std::size_t>(value));
    } else if constexpr (is_a<T, Fact>) {
        if (value.known()) return encode(*value);
        Json object;
        object[unknown_key] = value.reason();
        return object;
    } else if constexpr (is_a<T, std::optional>) {
        return value ? encode(*value) : Json();
    } else if constexpr (is_a<T, std::vector>) {
        Json array = Json::array();
        for (const auto& item : value) array.push_back(encode(item));
        return array;
    } else {
        Json object = Json::object();
        const auto add = [&](const std::string& name, const auto& item) { object[name] = encode(item); };
        if constexpr (is_a<T, std::map>)
            for (const auto& [name, item] : value) add(name, item);
        else
            each_field(value, add);
        return object;
    }
}

/// A value of the wrong kind. The path grows as it unwinds.
struct Mismatch {
    std::string expected;
    std::string path;
};

void expect(bool holds, const char* expected) {
    if (!holds) throw Mismatch{expected, ""};
}

std::string decode_text(const Json& json) {
    expect(json.is_string(), "text");
    return json.get<std::string>();
}

template <class T>
void decode(const Json& json, T& value);

template <class T>
void decode_at(const Json& json, T& value, const std::string& step) {
    try {
        decode(json, value);
    } catch (Mismatch& mismatch) {
        mismatch.path.insert(0, "/" + step);
        throw;
    }
}

template <class T>
T decode_scalar(const Json& json) {
    if constexpr (std::is_same_v<T, bool>) {
        expect(json.is_boolean(), "true or false");
        return json.get<bool>();
    } else if constexpr (std::is_same_v<T, int>) {
        expect(json.is_number_integer() && json >= INT32_MIN && json <= INT32_MAX, "a whole number");
        return json.get<int>();
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
        expect(json.is_number() && json.get<double>() >= 0, "a size");
        // Tools such as jq turn "unlimited", which is 2^64 - 1, into a floating-point number.
        return json.is_number_unsigned() || json.get<double>() < 0x1p63 ? json.get<std::uint64_t>() : unlimited;
    } else if constexpr (std::is_enum_v<T>) {
        const Strings names = stored_names(T{});
        const auto name = std::find(names.begin(), names.end(), decode_text(json));
        if (name == names.end()) throw Mismatch{"one of " + join(names), ""};
        return static_cast<T>(name - names.begin());
    } else {
        const std::optional<T> parsed = T::parse(decode_text(json));
        expect(parsed.has_value(), std::is_same_v<T, Version> ? "a version" : "an address");
        return *parsed;
    }
}

// A missing field keeps its default, which for a Fact is "unknown": that is how older snapshots open.
template <class T>
void decode(const Json& json, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
        value = decode_text(json);
    } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, Version> || std::is_same_v<T, Address>) {
        value = decode_scalar<T>(json);
    } else if constexpr (is_a<T, Fact>) {
        if (json.is_object() && json.contains(unknown_key)) {
            value = Unknown{decode_text(json[unknown_key])};
        } else {
            value = std::decay_t<decltype(*value)>{};
            decode(json, *value);
        }
    } else if constexpr (is_a<T, std::optional>) {
        if (json.is_null()) return;
        value = typename T::value_type{};
        decode(json, *value);
    } else if constexpr (is_a<T, std::vector>) {
        expect(json.is_array(), "a list");
        value.resize(json.size());
        for (std::size_t i = 0; i < value.size(); ++i) decode_at(json[i], value[i], std::to_string(i));
    } else if constexpr (is_a<T, std::map>) {
        expect(json.is_object(), "an object");
        for (auto item = json.begin(); item != json.end(); ++item) decode_at(*item, value[item.key()], item.key());
    } else {
        expect(json.is_object(), "an object");
        each_field(value, [&](const char* name, auto& field) {
            if (const auto item = json.find(name); item != json.end()) decode_at(*item, field, name);
        });
    }
}

void require_snapshot(const Json& json, const std::string& source) {
    if (!json.is_object() || !json.contains("schema") || !json.contains("host") || !json.contains("environment"))
        throw InputError(sformat("{}: not a snapshot; make one with `ncclpreflight snapshot`", source));
    if (json["schema"] != snapshot_schema)
        throw InputError(
            sformat("{}: snapshot schema {} is not one that this release reads ({}); upgrade ncclpreflight", source,
                    json_text(json["schema"]), snapshot_schema));
}

} // namespace

std::string write_snapshot(const Facts& facts) {
    Json json;
    json["schema"] = snapshot_schema;
    json.update(encode(facts));
    return json_text(json);
}

Facts read_snapshot(const std::string& text, const std::string& source) {
    const Json json = parse_json(text, source);
    require_snapshot(json, source);
    Facts facts;
    try {
        decode(json, facts);
    } catch (const Mismatch& mismatch) {
        throw InputError(sformat("{}: {} should be {}", source, mismatch.path, mismatch.expected));
    }
    if (facts.software.known() && facts.software->resolutions.empty())
        throw InputError(sformat("{}: /software/resolutions should not be empty", source));
    return facts;
}

} // namespace preflight
