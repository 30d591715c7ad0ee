#pragma once

#include "engine/finding.h"
#include "facts/facts.h"

namespace preflight {

/// A proved cure, and the finding that it is for.
struct Change {
    Cure cure;
    Finding finding;

    bool is_job_wide() const;
};
using Changes = std::vector<Change>;

/// Why this process may not make a change that it recommends.
enum class Withholding { other_nodes_may_differ, launcher_starts_other_nodes, script_launches_again, report_only };

struct Advice {
    Changes recommended;
    Changes automatic; ///< what --apply and the exporting formats may do here; it can hold one only to stay in step
    Withholding withholding = Withholding::other_nodes_may_differ;

    /// The part of the recommendation that only the user can carry out, for the whole job.
    Changes withheld() const;
};

/// All of them as one.
Cure combined(const Changes& changes);
/// Whether one of them already touches a variable or limit of the cure.
bool conflicts(const Cure& cure, const Changes& changes);
/// Empty if it has none.
std::string cost_of(const Cure& cure);

/// With COMMAND's script as it would then run.
Facts with_cure(Facts facts, const Cure& cure);
/// False if the script would stop without a variable that the cure unsets, or sets the limit itself.
bool suits_script(const Cure& cure, const Job& job);

} // namespace preflight
