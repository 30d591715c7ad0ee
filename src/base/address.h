#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace preflight {

/// An IP address, or a RoCE GID. IPv4 is held as a GID holds it: ::ffff:a.b.c.d.
struct Address {
    std::array<std::uint8_t, 16> bytes{};

    static std::optional<Address> parse(const std::string& text);
    std::string text() const;

    bool is_ipv4() const;
    bool is_zero() const { return *this == Address{}; }
    bool is_loopback() const;
    bool is_link_local() const;
    /// Whether the first `bits` of the two agree. For IPv4 they count from the start of a.b.c.d.
    bool shares_prefix(const Address& other, int bits) const;

    bool operator==(const Address&) const = default;
};

} // namespace preflight
