// An enum's names, as they are typed, printed and stored.
#pragma once

#include <optional>

#include "base/text.h"

/// The names of an enum's values, in their order. Those that reach a file are a promise: add, never rename or remove.
#define VALUES(Type, ...)                                                                                              \
    inline const Strings& names_of(Type) {                                                                             \
        static const Strings names = {__VA_ARGS__};                                                                    \
        return names;                                                                                                  \
    }

namespace preflight {

template <class Enum>
requires std::is_enum_v<Enum>
const std::string& name_of(Enum value) { return names_of(value).at(static_cast<std::size_t>(value)); }

template <class Enum>
std::optional<Enum> value_named(std::string_view name) {
    const Strings& names = names_of(Enum{});
    for (std::size_t i = 0; i < names.size(); ++i)
        if (names[i] == name) return static_cast<Enum>(i);
    return std::nullopt;
}

} // namespace preflight
