// Reads JSON into one flat list of values. Building a tree would take longer than judging a snapshot.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace preflight {

/// The values inside a list or an object follow it directly.
struct JsonValue {
    enum class Kind : std::uint8_t { null, boolean, integer, large_integer, real, text, list, object };

    std::string_view key; ///< in its object
    std::string_view text;
    std::int64_t integer = 0; ///< a boolean's too, and the bits of a large one, which is 2^63 or more
    double real = 0;          ///< of any number
    std::uint32_t size = 0;   ///< of a list or an object
    std::uint32_t span = 1;   ///< the values that it takes up, itself included
    Kind kind = Kind::null;

    bool is_number() const { return kind == Kind::integer || kind == Kind::large_integer || kind == Kind::real; }
    const JsonValue* first_item() const { return this + 1; }
    /// What follows it and all that is inside it.
    const JsonValue* next() const { return this + span; }
    /// Null if it is no object or has no such member.
    const JsonValue* find(std::string_view name) const;
    /// Of a list or an object; none for any other value.
    std::vector<const JsonValue*> items() const;

    /// These throw InputError, which names the key, if it is missing or its value is of another kind.
    const JsonValue& at(std::string_view name) const;
    const JsonValue& of_kind(Kind wanted) const;
    std::string as_text() const { return std::string(of_kind(Kind::text).text); }
    std::string text_or(std::string_view name, const std::string& fallback = "") const;
    bool is_true(std::string_view name) const;
};

class JsonIndex {
public:
    /// Throws InputError with `source` and the line, also for absurd nesting.
    JsonIndex(std::string_view text, const std::string& source, int first_line = 1);
    /// For text that may be anything. If it is no JSON, the root is null.
    explicit JsonIndex(std::string_view text);
    JsonIndex(const JsonIndex&) = delete;
    JsonIndex& operator=(const JsonIndex&) = delete;

    const JsonValue& root() const { return values_.front(); }

private:
    /// What is wrong, after the source's name; empty if nothing is.
    std::string read(std::string_view text, int first_line);

    std::string unescaped_; ///< the values point into it
    std::vector<JsonValue> values_;
};

} // namespace preflight
