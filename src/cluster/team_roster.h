// Rank 0's list of what each process can bring to a communicator.
#pragma once

#include "cluster/messages.h"
#include "compare/cluster_facts.h"

namespace preflight {

class Roster {
public:
    /// In the order of the ranks.
    void add(int rank, const std::string& host, const Fact<TeamOffer>& offer);

    /// Those that offer a GPU, in the job's order.
    const Strings& hosts() const { return hosts_; }
    std::uint64_t bytes() const { return bytes_; }
    /// The longest that any process may need to start, for a known cause.
    int start_seconds() const { return start_seconds_; }
    /// Empty if every GPU of the job takes part.
    std::string left_out() const;
    /// GB/s over the rails of the node that has least; 0 if that is not known.
    double line_rate() const;
    /// The modelled busbw of the slowest node; 0 if one has none, or a part of the job is left out.
    double expected() const;
    /// The busbw below which these nodes are surely slow; 0 if nothing says.
    double floor() const;

    Team team_of(const Strings& hosts) const;
    /// What became of the communicator of these hosts.
    TeamTrial outcome(const Strings& hosts, const std::map<int, SeatAnswer>& answers) const;
    /// For each host, from the answers of the whole job's communicator.
    std::map<std::string, Fact<ChoiceDifferences>> differences(const std::map<int, SeatAnswer>& answers) const;

private:
    struct Process {
        int rank = 0;
        TeamOffer offer;

        int gpus() const { return static_cast<int>(offer.gpus.size()); }
    };
    struct Node {
        std::vector<Process> processes;
        Strings gpus;
    };

    bool is_as_planned() const;

    Strings hosts_;
    std::map<std::string, Node> nodes_;
    std::uint64_t bytes_ = UINT64_MAX;
    int start_seconds_ = 0;
    UnknownOn absent_;
};

} // namespace preflight
