// Hosts by name, where a scheduler may leave out the domain that a snapshot has, or the other way round.
#pragma once

#include <map>

#include "base/lists.h"
#include "base/text.h"

namespace preflight {

class HostRoll {
public:
    explicit HostRoll(const Strings& hosts) {
        for (const std::string& host : hosts) {
            by_whole_name_.emplace(lower(host), host);
            by_first_part_.emplace(first_part(host), host);
        }
    }

    /// The roll's own name for the host, or null.
    const std::string* find(const std::string& host) const {
        if (const std::string* same = lookup(by_whole_name_, lower(host))) return same;
        if (const std::string* shorter = lookup(by_whole_name_, first_part(host))) return shorter;
        return lookup(by_first_part_, lower(host));
    }

private:
    static std::string first_part(const std::string& host) { return lower(host.substr(0, host.find('.'))); }

    std::map<std::string, std::string> by_whole_name_;
    std::map<std::string, std::string> by_first_part_;
};

} // namespace preflight
