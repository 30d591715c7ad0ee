// Many nodes that are not one job, each beside the others of its kind.
#pragma once

#include <memory>

#include "compare/cluster_facts.h"
#include "compare/node_record.h"

namespace preflight {

/// Nodes with the same fault have the same words for it, so they share one copy.
using SharedFinding = std::shared_ptr<const Finding>;

struct PeerDifference {
    const Trait* trait = nullptr;
    std::string value;
    std::string usual;
    bool waived = false;  ///< itself, or a finding that accounts for it
    bool is_told = false; ///< by one of the node's warnings or failures

    Standing standing() const { return trait->stops_job ? Standing::fail : Standing::warn; }
};

struct FleetNode {
    NodeRecord record; ///< its findings have moved to the next member, and its standing includes the differences
    std::vector<SharedFinding> findings;
    std::vector<PeerDifference> differences;
    std::optional<CounterReadings> earlier; ///< of the snapshot before the one that counts
    std::vector<Growth> growth;             ///< since then; the alarming part is among the findings too
    std::string listed_as;                  ///< among the expected hosts, and so for the scheduler
    std::size_t kind = 0;
    std::size_t snapshots = 1;

    const std::string& host() const { return record.totals.host; }
    Standing standing() const { return record.standing; }
    /// The most that one of its findings or differences calls for.
    Action action() const;
};

/// One trait over the nodes of a kind.
struct Census {
    Groups hosts;  ///< by value
    Strings usual; ///< several if they tie
    UnknownOn unknown;

    bool is_split() const { return usual.size() > 1; }
};

struct FleetKind {
    std::string name;  ///< "8 x H200, InfiniBand, SYS-821GE-TNHR"; no other kind has it
    std::string model; ///< "H200"
    std::vector<std::size_t> nodes;
    std::map<const Trait*, Census> traits;
};

/// Less than a day, so that one missed round of daily snapshots shows.
constexpr std::uint64_t stale_after_hours = 20;

struct Fleet {
    Context context = Context::job;
    std::vector<FleetNode> nodes; ///< the worst first, and then by name
    std::vector<FleetKind> kinds; ///< the largest first
    Strings unread;               ///< each starts with a file's name
    Strings absent;               ///< hosts that were expected, and have no snapshot or a stale one
    Strings stale;                ///< hosts whose last snapshot is much older than the others'
    bool go = true;

    /// Those on which a job would fail, and the absent.
    Strings hosts_to_exclude() const;
    Standing standing() const;
    std::size_t count(Standing standing) const;
};

/// Takes records in the order of the input. Of a host's snapshots it keeps the newest, or else the worst.
class FleetGatherer {
public:
    void add(NodeRecord record);
    void add_unread(const std::string& message) { unread_.push_back(message); }

    Fleet conclude(const Criteria& criteria, const Strings& expected_hosts) &&;

private:
    SharedFinding shared(Finding finding);

    std::map<std::string, FleetNode> nodes_;
    std::map<std::size_t, SharedFinding> findings_; ///< by a hash of their words
    Strings unread_;
};

/// node9 comes before node10.
bool is_host_before(std::string_view one, std::string_view other);

} // namespace preflight
