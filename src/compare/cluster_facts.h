// What is known of a job's nodes together. It is all that a cluster check may read.
#pragma once

#include <map>

#include "base/fact.h"
#include "compare/job_trial.h"
#include "engine/subject.h"

namespace preflight {

/// The most lines of evidence in a finding about several nodes.
inline constexpr std::size_t most_evidence = 32;

/// The nodes that have each value.
using Groups = std::map<std::string, Strings>;

enum class PathResult { works, refused, dropped, unroutable, stalls, wrong_peer };

/// One attempt from one node to another.
struct PathTrial {
    std::string from;
    std::string to;
    std::string via; ///< an interface, or for RDMA a port
    std::string address;
    PathResult result = PathResult::works;
    std::string detail;
};

struct NameTrial {
    std::string from;
    std::string name;
    bool resolves = false;
};

struct GpuClaim {
    std::string host;
    std::string uuid;
    Strings ranks;
};

/// What some nodes could not tell of themselves.
struct UnknownOn {
    Strings hosts;
    std::string reason; ///< the first one's

    bool empty() const { return hosts.empty(); }
    void add(const std::string& host, const std::string& why);
    Unknown as_unknown() const;
};

struct ClusterFacts {
    std::size_t nodes = 0;
    std::map<Aspect, Groups> traits; ///< a node that has no such trait is in no group
    std::map<Aspect, UnknownOn> unknown_traits;
    /// The job-wide ones, of every rank; a host whose ranks differ is in several groups. Unset is "".
    std::map<std::string, Groups> variables;
    std::map<std::string, Strings> odd_ranks; ///< by variable: who has which value, on hosts whose ranks differ
    UnknownOn unknown_variables;
    std::vector<GpuClaim> gpu_claims; ///< those that several ranks make
    UnknownOn unknown_gpus;
    Groups rank_claims; ///< by "rank 3" or "node rank 1", the hosts that claim it, where there are several
    Groups identities;  ///< by NCCL's host identity, the machines that have it, where there are several

    bool exchanged = false; ///< through a launcher; otherwise these are snapshots, and nothing below is known
    std::string exchange_error;
    std::vector<int> missing_ranks;
    std::map<int, std::string> garbled; ///< by rank, what was wrong with its message
    std::vector<PathTrial> paths;
    std::string working_interface; ///< another one, on which every path works
    std::vector<NameTrial> names;
    bool wants_rdma_paths = false;
    std::vector<PathTrial> rdma_paths;
    std::optional<Fact<JobTrial>> all_reduce; ///< with --live

    bool heard_every_rank() const { return exchange_error.empty() && missing_ranks.empty() && garbled.empty(); }
};

/// "node[01-03,07],login1", as Slurm's --exclude takes it.
std::string host_list(Strings hosts);
/// Also "node[01-03].lab", which is for people and for --hosts: Slurm 22.05 refuses it.
std::string host_ranges(const Strings& hosts);

} // namespace preflight
