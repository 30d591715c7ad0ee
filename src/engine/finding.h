#pragma once

#include "facts/job.h"

namespace preflight {

enum class Severity { info, warn, fail };
enum class Owner { node, job };

inline Strings severity_names() { return {"info", "warn", "fail"}; }
inline Strings owner_names() { return {"node", "job"}; }
inline std::string name_of(Severity severity) { return severity_names().at(static_cast<std::size_t>(severity)); }
inline std::string name_of(Owner owner) { return owner_names().at(static_cast<std::size_t>(owner)); }

/// A change that may cure a finding. It becomes advice only once the engine has proved that it does.
struct Cure {
    Environment set;
    Strings unset;
    std::map<std::string, std::uint64_t> raise; ///< soft limits
    std::string cost;
    bool same_on_every_node = false; ///< it follows from the command line, the profile and the release alone

    bool empty() const { return set.empty() && unset.empty() && raise.empty(); }
};

struct Finding {
    Severity severity = Severity::warn;
    Owner owner = Owner::job;
    std::string message; ///< what will happen, the value seen and the value needed
    Strings evidence;
    std::string fix;
    std::vector<Cure> cures; ///< the best first
    std::string variable;    ///< the one that it is about, so that two findings about one variable become one
    std::string id;          ///< the engine fills it in
    Strings nodes;           ///< in a report on several
};

inline std::string family_of(const std::string& id) { return id.substr(0, id.find('.')); }

inline bool is_check_id(const std::string& id) {
    const Strings parts = split(id, ".");
    return parts.size() == 2 && !parts[1].empty() &&
           id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string::npos;
}

/// Advice reaches a shell, so only such names may be in it.
inline bool is_variable_name(const std::string& name) {
    return !name.empty() && (name[0] < '0' || name[0] > '9') &&
           upper(name).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
}

} // namespace preflight
