// The variables as NCCL will see them: the environment, then the user's file, then /etc/nccl.conf.
#pragma once

#include "facts/facts.h"
#include "plan/release.h"

namespace preflight {

struct Setting {
    std::string name;
    std::string value;
    std::string file; ///< empty for the environment and COMMAND
    int line = 0;
    bool in_command = false;

    /// NAME=value
    std::string text() const;
    /// "/etc/nccl.conf:3", "the environment" or "the command".
    std::string origin() const;
    /// "NAME=value (from /etc/nccl.conf:3)"
    std::string describe() const;
};

struct Settings {
    std::map<std::string, Setting> in_force;
    std::vector<Setting> overruled; ///< lines that came too late to count
    Strings files;                  ///< the paths that this release tries, in order

    const Setting* find(const std::string& name) const;
    /// Empty if it is unset.
    std::string text(const std::string& name) const;
    /// The number that NCCL makes of it.
    std::int64_t number(const std::string& name, std::int64_t fallback) const;
};

Settings read_settings(const Facts& facts, const Rules& rules);

/// strtoll with base 0 and nothing checked: "true" is 0 and "4M" is 4. Nothing if it is empty or overflows.
std::optional<std::int64_t> nccl_number(const std::string& value);

} // namespace preflight
