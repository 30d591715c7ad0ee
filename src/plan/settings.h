// The variables as NCCL will see them: the environment, then the user's file, then /etc/nccl.conf.
#pragma once

#include "facts/facts.h"
#include "job/origin.h"
#include "plan/release.h"

namespace preflight {

struct Setting {
    std::string name;
    std::string value;
    std::string file; ///< empty for the environment and COMMAND
    int line = 0;
    Origin::Kind source = Origin::Kind::environment;
    std::optional<std::int64_t> number; ///< that NCCL makes of the value; none if it keeps its default
    std::string place;                  ///< the line of a script, or whatever else in COMMAND set it

    bool is_in_file() const { return source == Origin::Kind::file; }
    /// NAME=value
    std::string text() const;
    /// "/etc/nccl.conf:3", "the environment" or "the command".
    std::string origin() const;
    /// "NAME=value (from /etc/nccl.conf:3)"
    std::string describe() const;
};

struct Settings {
    std::map<std::string, Setting, std::less<>> in_force;
    std::vector<Setting> overruled; ///< lines that came too late to count
    Strings files;                  ///< the paths that this release tries, in order
    std::optional<Unknown> unread;  ///< one of them could not be read, so any variable that seems unset may not be

    const Setting* find(std::string_view name) const;
    /// Empty if it is unset.
    std::string text(std::string_view name) const;

    std::int64_t number(std::string_view name, std::int64_t fallback) const;
};

Settings read_settings(const Facts& facts, const ReleaseBehaviour& behaviour);

} // namespace preflight
