#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace preflight {

/// An NCCL release, a CUDA version or a compute capability.
struct Version {
    int major = 0;
    int minor = 0;
    int patch = 0;

    /// One to three numbers with dots between them.
    static std::optional<Version> parse(std::string_view text);
    /// The version at the start of a text such as "2.11.0+cu130".
    static std::optional<Version> parse_prefix(std::string_view text);
    /// CUDA's own encoding: 12080 is 12.8.
    static Version from_cuda_code(int code) { return {code / 1000, code % 1000 / 10}; }

    std::string text() const;
    std::string major_minor() const;

    auto operator<=>(const Version&) const = default; // NOLINT(modernize-use-nullptr): misfires on <=>
};

} // namespace preflight
