// All that is kept of the logs once they are read. Every list has a limit, so its size does not follow theirs.
#pragma once

#include <deque>
#include <set>

#include "triage/communicators.h"
#include "triage/signatures.h"

namespace preflight::triage {

/// Enough of a set of numbers to tell none, one and several apart.
struct Sole {
    int value = no_number;
    bool several = false;

    void add(int number) {
        if (number == no_number) return;
        several = several || (value != no_number && value != number);
        value = number;
    }
    int get() const { return several ? no_number : value; }
};

/// The lines of one file that bear one launcher's label. One process wrote them, or several.
struct Stream {
    int file = 0;
    int outer = no_number; ///< for a worker of torchrun --tee, the stream of its agent
    int task = no_number;
    int local_rank = no_number;
    std::string label_host;
    Sole process;
    Sole rank;
    Sole group_rank;
    std::string host; ///< the first that NCCL named
    bool several_hosts = false;
    bool has_agent = false; ///< torchrun wrote here
    std::uint64_t last_progress = 0;
};

/// One that NCCL's prefix named.
struct Process {
    std::string host;
    int pid = no_number;
    int stream = 0;
    int rank = no_number;
    int communicator_rank = no_number; ///< in its largest communicator
    int communicator_size = 0;
};

/// An entry of the table that torchrun prints at the end.
struct Worker {
    int stream = 0;
    std::string host;
    int rank = no_number;
    int local_rank = no_number;
    int pid = no_number;
    bool failed_first = false;
};

struct Quote {
    int file = 0;
    std::uint64_t line = 0;
    std::string text;
};

/// A line that a signature fits.
struct Event {
    const Signature* signature = nullptr;
    Quote quote;
    std::optional<Moment> moment;
    int stream = 0;
    int process = no_number;
    int rank = no_number;       ///< global
    int group_rank = no_number; ///< "[Rank 1]", which may count within a process group
    int task = no_number;
    int pid = no_number;
    std::string host;
    std::string collective; ///< of a watchdog: its sequence number, a space, and what all ranks must agree on
};

/// What NCCL said that it chose. Each name comes with the first line that shows it.
struct Choices {
    using Seen = std::map<std::string, Quote, std::less<>>;

    Seen releases;
    Seen interfaces;
    Seen networks;         ///< "Using network"
    Seen offered_networks; ///< "NET/IB : Using", which comes before the choice
    Seen channel_networks; ///< "via NET/IB"
    bool gpudirect = false;
    bool nvls_fell_back = false;
};

struct Record {
    Strings files;
    std::vector<Stream> streams;
    std::vector<Process> processes;
    std::vector<Worker> workers;
    std::deque<Event> events; ///< a vector would double at its peak
    std::set<int> tagged_ranks;
    Choices choices;
    Communicators communicators;
    bool overflowed = false;
};

} // namespace preflight::triage
