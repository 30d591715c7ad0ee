#include "base/address.h"

#include <algorithm>

#include <arpa/inet.h>

namespace preflight {
namespace {

constexpr std::size_t ipv4_offset = 12;
constexpr Address ipv4_mapped{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

} // namespace

std::optional<Address> Address::parse(const std::string& text) {
    Address address = ipv4_mapped;
    if (inet_pton(AF_INET, text.c_str(), &address.bytes[ipv4_offset]) == 1) return address;
    if (inet_pton(AF_INET6, text.c_str(), address.bytes.data()) == 1) return address;
    return std::nullopt;
}

std::string Address::text() const {
    std::array<char, INET6_ADDRSTRLEN> buffer{};
    inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &bytes[is_ipv4() ? ipv4_offset : 0], buffer.data(), buffer.size());
    return buffer.data();
}

bool Address::is_ipv4() const {
    return std::equal(bytes.begin(), bytes.begin() + ipv4_offset, ipv4_mapped.bytes.begin());
}

bool Address::is_loopback() const {
    constexpr Address ipv6_loopback{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
    return is_ipv4() ? bytes[ipv4_offset] == 127 : *this == ipv6_loopback;
}

bool Address::is_link_local() const {
    if (is_ipv4()) return bytes[ipv4_offset] == 169 && bytes[ipv4_offset + 1] == 254;
    return bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80;
}

bool Address::shares_prefix(const Address& other, int bits) const {
    if (is_ipv4() != other.is_ipv4()) return false;
    for (std::size_t i = is_ipv4() ? ipv4_offset : 0; i < bytes.size() && bits > 0; ++i, bits -= 8)
        if (((bytes[i] ^ other.bytes[i]) >> std::max(0, 8 - bits)) != 0) return false;
    return true;
}

} // namespace preflight
