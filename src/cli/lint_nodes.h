#pragma once

#include "cli/setup.h"
#include "lint/expected_node.h"

namespace preflight {

/// Which node `lint` expects for each job. Each function throws InputError.
class LintNodes {
public:
    LintNodes(const Options& options, const Setup& setup);

    /// `partitions` is sbatch's list, which is empty for the default one, and nothing if it is not known.
    const ExpectedNode& for_batch_job(const std::optional<std::string>& partitions);
    /// By the values of the labels with which a manifest selects its machines.
    const ExpectedNode& for_machine_types(const Strings& types);
    const ExpectedNode& usual() const { return given_ ? *given_ : last_resort_; }

private:
    ExpectedNode of_snapshot(const std::string& path) const;
    const ExpectedNode& of_profile(const std::string& name);

    const Options* options_;
    const Setup* setup_;
    std::optional<ExpectedNode> given_; ///< by --from or --profile
    ExpectedNode last_resort_;
    std::map<std::string, ExpectedNode> loaded_; ///< by a snapshot's path, or a profile's name
};

} // namespace preflight
