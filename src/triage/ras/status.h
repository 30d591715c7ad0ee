// One answer of RAS, from its JSON or its text.
#pragma once

#include <map>
#include <set>

#include "base/text.h"
#include "triage/scan.h"

namespace preflight::triage {

struct RasProcess {
    std::string host; ///< an address
    int pid = no_number;

    auto operator<=>(const RasProcess&) const = default;
};

/// Collectives launched, by kind.
using Launches = std::map<std::string, std::uint64_t>;

struct RasMember {
    int rank = no_number; ///< within the communicator
    RasProcess process;
    Launches launches;
    bool missing = false;
    bool failed = false;
    bool has_left = false; ///< its process answers, and has aborted or destroyed the communicator
};

struct RasCommunicator {
    std::string id;
    int size = 0;
    std::vector<RasMember> members; ///< the text lists only those that stand out
    Launches most;                  ///< of any member; the text gives it only where they differ
    Launches least;
    bool is_changing = false; ///< a member is still making it, or is closing it in good order
};

struct RasStatus {
    std::string release;
    bool lists_everything = false; ///< it came as JSON
    int job_size = 0;
    std::vector<RasCommunicator> communicators;
    std::set<RasProcess> unresponsive;
    std::set<RasProcess> dead;
    /// Those with two or more GPUs of a node, by node. The text gives only an average, under "each node".
    std::map<std::string, std::size_t> alive;
};

/// Throws InputError if it is neither.
RasStatus read_ras_status(const std::string& answer);

} // namespace preflight::triage
