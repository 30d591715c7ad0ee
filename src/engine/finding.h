#pragma once

#include <algorithm>
#include <functional>

#include "engine/subject.h"
#include "facts/job.h"

namespace preflight {

struct Facts;

enum class Severity { info, warn, fail };
VALUES(Severity, "info", "warn", "fail")

enum class Owner { node, job };
VALUES(Owner, "node", "job")

/// What a machine that looks after nodes should do about a finding, the mildest first. `service` needs a person.
enum class Action { none, reset_gpu, reboot, service };
VALUES(Action, "none", "reset-gpu", "reboot", "service")

/// A change that may cure a finding. It becomes advice only once the engine has proved that it does.
struct Cure {
    Environment set;
    Strings unset;
    std::map<Resource, std::uint64_t> raise; ///< soft limits
    std::string cost;                        ///< where the table of variables gives none

    bool empty() const { return set.empty() && unset.empty() && raise.empty(); }
    /// The variables that it sets or unsets.
    Strings variables() const {
        Strings names = unset;
        for (const auto& [name, value] : set) names.push_back(name);
        return names;
    }
    bool does_same_as(const Cure& other) const {
        return set == other.set && unset == other.unset && raise == other.raise;
    }
};

/// The modelled speed of the job's all-reduce, with a finding and once it is cured.
struct Price {
    std::uint64_t megabytes_now = 0; ///< each second, in whole numbers so that they can be sent
    std::uint64_t megabytes_cured = 0;

    static Price of(double now, double cured) {
        return {static_cast<std::uint64_t>(now * 1000), static_cast<std::uint64_t>(cured * 1000)};
    }
    double now() const { return static_cast<double>(megabytes_now) / 1000; }
    double cured() const { return static_cast<double>(megabytes_cured) / 1000; }
    double gain() const { return cured() / std::max(now(), 0.001); }
    bool operator==(const Price&) const = default;
};

struct Finding {
    Severity severity = Severity::warn;
    Owner owner = Owner::job;
    Subjects subjects;
    Subjects affects;    ///< what else it spoils: a finding on those may be its consequence
    std::string message; ///< what will happen, the value seen and the value needed
    Strings evidence;
    std::string fix;
    std::optional<Action> action;       ///< where it is not its check's; the engine fills in the rest
    std::string place;                  ///< FILE:LINE; if a check gives none, the engine looks for one
    std::vector<Cure> cures;            ///< the best first
    std::function<void(Facts&)> repair; ///< what its fix does to the node, where no variable cures it
    std::optional<Price> price;         ///< the engine fills it in
    bool background = false;            ///< as a note it asks for no action, so text shows it only with --verbose
    bool is_caveat = false;             ///< it says only what is untried, so it is no reason to refuse a cure
    bool is_blind_spot = false;         ///< an UNSURE report says the same at its top
    Strings nodes;                      ///< in a report on several
    std::string id;                     ///< the engine fills it in

    bool is_about(Subject::Kind kind) const {
        return std::ranges::find(subjects, kind, &Subject::kind) != subjects.end();
    }
    bool is_alarm() const { return severity != Severity::info; }
};

/// A finding that the site has chosen to live with for a while.
struct WaivedFinding {
    Finding finding;
    std::string reason;
    std::string until; ///< the waiver's last day, as 2031-03-31
};

inline std::string family_of(const std::string& id) { return id.substr(0, id.find('.')); }

inline bool is_check_id(const std::string& id) {
    const Strings parts = split(id, ".");
    return parts.size() == 2 && !parts[1].empty() &&
           id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string::npos;
}

} // namespace preflight
