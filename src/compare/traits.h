// What a node is like. A job's comparison, `fleet`, `diff` and `profile learn` each take some rows of this one table.
#pragma once

#include "engine/criteria.h"

namespace preflight {

/// The parts of what `diff` prints.
enum class Section { plan, variables, software, hardware, limits, findings };
VALUES(Section, "plan", "variables", "software", "hardware", "limits", "findings")

inline std::string on_or_off(bool is_on) { return is_on ? "on" : "off"; }

struct TraitValue {
    TraitValue() = default;
    TraitValue(std::string words) : text(std::move(words)) {}
    TraitValue(std::string words, std::vector<std::int64_t> figures)
        : text(std::move(words)), numbers(std::move(figures)) {}

    std::string text; ///< empty if the node has no such thing, as a kind of GID without RoCE
    std::vector<std::int64_t> numbers;
    Strings parts; ///< each version, where the node's devices have their own

    /// Where more is better: GPUs, Gb/s or watts.
    std::int64_t amount() const { return numbers.empty() ? 0 : numbers.front(); }
};

/// How the nodes of a kind settle a figure of their profile.
enum class Vote {
    majority,        ///< more than half must agree, and one of those must be sound
    majority_if_any, ///< of those that know it; without one the figure is left out
    median           ///< of those that know it
};

struct Trait {
    std::string_view title;
    TraitValue (*read)(const Facts&, const Plan&); ///< may throw Unknown
    ProbeSet needs;
    std::optional<Aspect> aspect; ///< by which checks declare it

    bool in_job = false;        ///< a job's nodes are compared on it
    bool is_ranks_own = false;  ///< it follows from a rank's variables, so the ranks of one node are compared too
    std::string_view fleet_key; ///< its name in a fleet's JSON, metrics and waivers; empty if a fleet leaves it out
    bool stops_job = false;     ///< a job fails on a node that differs in it from the others
    std::optional<Section> in_diff;
    bool may_be_absent = false; ///< `diff` leaves it out if one side lacks it, since another line says why
    std::string_view profile_key;
    void (*learn)(const TraitValue&, Profile&) = nullptr; ///< only called for a trait that the node has
    Vote vote = Vote::majority;
    bool marks_kind = false; ///< nodes that differ in it cannot share a profile

    Fact<TraitValue> of(const Facts& facts, const Plan& plan) const;
};

/// In the order in which they are shown.
const std::vector<Trait>& all_traits();

/// By rows of the table, so in its order.
using TraitValues = std::map<const Trait*, Fact<TraitValue>>;
/// Those of the wanted rows that the node has, or may have.
TraitValues traits_of(const Facts& facts, const Plan& plan, bool (*is_wanted)(const Trait&));

JobTraits job_traits_of(const Facts& facts, const Plan& plan);
bool is_each_ranks_own(Aspect aspect);

} // namespace preflight
