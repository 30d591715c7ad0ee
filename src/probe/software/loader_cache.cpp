#include "probe/software/loader_cache.h"

#include <cstring>

namespace preflight {
namespace {

std::uint32_t number_at(std::string_view bytes, std::size_t offset) {
    std::uint32_t number = 0;
    if (offset + sizeof number <= bytes.size()) std::memcpy(&number, &bytes[offset], sizeof number);
    return number;
}

std::string_view text_at(std::string_view bytes, std::size_t offset) {
    if (offset >= bytes.size()) return {};
    return bytes.substr(offset, bytes.find('\0', offset) - offset);
}

} // namespace

Strings cached_paths(std::string_view cache, std::string_view name) {
    constexpr std::size_t count_offset = 20;
    constexpr std::size_t header_size = 48;
    constexpr std::size_t entry_size = 24;
    // Before glibc 2.32 a table in an older format comes first.
    const std::size_t start = cache.find("glibc-ld.so.cache1.1");
    if (start == std::string_view::npos) return {};
    cache.remove_prefix(start);
    Strings paths;
    const std::size_t count = std::min<std::size_t>(number_at(cache, count_offset), cache.size() / entry_size);
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t entry = header_size + i * entry_size;
        const std::size_t key = number_at(cache, entry + 4);
        if (key < cache.size() && cache.substr(key).starts_with(name) && text_at(cache, key) == name)
            paths.emplace_back(text_at(cache, number_at(cache, entry + 8)));
    }
    return paths;
}

} // namespace preflight
