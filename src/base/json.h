// A report as JSON, put together before it is written. To read JSON, see json_index.h.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <type_traits>

#include "base/text.h"

namespace preflight {

struct JsonMember;

/// An object keeps its keys in the order in which they were added.
class Json {
public:
    Json() = default;
    Json(std::nullptr_t) {}
    Json(std::string text) : kind_(Kind::text), text_(std::move(text)) {}
    Json(std::string_view text) : Json(std::string(text)) {}
    Json(const char* text) : Json(std::string(text)) {}
    /// An object: {{"key", value}, ...}
    Json(std::initializer_list<JsonMember> members);

    template <class Number>
    requires std::is_arithmetic_v<Number> Json(Number number) {
        if constexpr (std::is_same_v<Number, bool>)
            *this = literal(number ? "true" : "false");
        else if constexpr (std::is_integral_v<Number>)
            *this = literal(std::to_string(number));
        else
            *this = real(number);
    }
    template <class Item>
    Json(const std::vector<Item>& items) : kind_(Kind::list) {
        for (const Item& item : items) push_back(item);
    }
    template <class Value>
    Json(const std::map<std::string, Value>& members) : kind_(Kind::object) {
        for (const auto& [key, value] : members) (*this)[key] = value;
    }

    static Json array();
    static Json object();

    void push_back(Json item);
    /// Adds the member if it is not there.
    Json& operator[](std::string_view key);

private:
    enum class Kind { literal, text, list, object };

    static Json literal(std::string text);
    static Json real(double number);
    template <class Writer>
    void write(Writer& writer) const;
    friend std::string json_text(const Json& value, int indent);

    Kind kind_ = Kind::literal;
    std::string text_ = "null";
    Strings keys_;
    std::vector<Json> items_;
};

struct JsonMember {
    std::string_view key;
    Json value;
};

/// In ASCII, so that no control character reaches a terminal. Bytes that are not UTF-8 become U+FFFD.
/// An indent of 0 gives one line.
std::string json_text(const Json& value, int indent = 0);

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

} // namespace preflight
