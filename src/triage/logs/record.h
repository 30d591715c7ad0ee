// All that is kept of the logs once they are read. Its size follows the number of ranks, and not that of lines.
#pragma once

#include <deque>
#include <map>
#include <unordered_set>

#include "triage/logs/communicators.h"
#include "triage/logs/moment.h"
#include "triage/signatures.h"

namespace preflight::triage {

/// Of streams, of processes and of workers.
inline constexpr std::size_t most_writers = most_ranks;

/// An error in unknown words is none if the program prints more lines than this after it.
inline constexpr std::uint64_t lines_after_vague_error = 3;

/// Enough of a set of numbers to tell none, one and several apart.
struct UniqueNumber {
    int value = no_number;
    bool several = false;

    void add(int number) {
        if (number == no_number) return;
        several = several || (value != no_number && value != number);
        value = number;
    }
    int get() const { return several ? no_number : value; }
};

/// One run's part of a file: usually all of it.
struct Log {
    std::string name;
    std::uint64_t first_line = 1;
    std::optional<Moment> start;
    std::uint64_t last_progress = 0;
    std::uint64_t last_start_step = 0; ///< where any process chose its network or finished a communicator
    std::uint64_t plain_lines = 0;     ///< the program's own output: no error, no traceback, and not NCCL's
    std::uint64_t vague_lines = 0;     ///< that report an error in unknown words
    std::uint64_t refusal_line = 0;    ///< where ncclpreflight said no-go
    bool shows_failure = false;
    bool shows_own_trouble = false; ///< more than what another node's failure brings about
    bool may_be_same_run = false;   ///< as the part before it, if it shows no trouble of its own
    bool has_torn_line = false;
    bool from_system = false; ///< the kernel or Fabric Manager wrote in it
    bool set_aside = false;   ///< another run in the same file is the one that is judged
};

/// The lines of one log that bear one launcher's label. One process wrote them, or several.
struct Stream {
    int log = 0;
    int outer = no_number; ///< for a worker of torchrun --tee, the stream of its agent
    int task = no_number;
    int local_rank = no_number;
    int label_pid = no_number;
    int lone_node_ranks = 0; ///< how many ranks its launcher started, if that was on one node alone
    std::string_view label_host;
    std::string_view host; ///< the first that NCCL named
    UniqueNumber process;
    UniqueNumber rank;
    UniqueNumber group_rank;
    UniqueNumber started_pid; ///< that its launcher names
    bool several_hosts = false;
    bool has_agent = false;       ///< torchrun wrote here
    bool awaits_progress = false; ///< an error came after its last progress
    bool in_own_report = false;
    std::uint64_t last_progress = 0;
    std::uint64_t lines = 0;
};

/// One that NCCL's prefix or nccl-tests' table named.
struct Process {
    std::string_view host;
    int pid = no_number;
    int stream = 0;
    int device = no_number;
    int rank = no_number;
    int communicator_rank = no_number; ///< in its largest communicator
    int communicator_size = 0;
    int open_starts = 0;          ///< communicators that it began to make and did not finish
    std::uint64_t start_line = 0; ///< of the last that it began
    int step_log = no_number;     ///< where it last chose its network or finished a communicator
    std::uint64_t step_line = 0;
    bool doubtful = false; ///< its host was named only in torn lines
};

/// An entry of the table that torchrun prints at the end.
struct Worker {
    int stream = 0;
    std::uint64_t line = 0;
    std::string_view host;
    int rank = no_number;
    int local_rank = no_number;
    int pid = no_number;
    bool failed_first = false;
};

struct Quote {
    int log = 0;
    std::uint64_t line = 0;
    std::string text;
};

/// What shows whether the program went on after an error.
struct Handling {
    bool uncaught = false; ///< PyTorch tagged it, it is logged as fatal, or its traceback reaches the program's top
    bool logged = false;   ///< it went through a logger, so a handler had it
    bool minor = false;    ///< as a mere warning
};

/// A line that a signature fits.
struct Event {
    const Signature* signature = nullptr;
    Quote quote;
    std::uint64_t first_line = 0; ///< of its traceback, which others' lines may interrupt; else the quote's
    std::optional<Moment> moment;
    std::string_view host;
    std::string_view collective;    ///< of a watchdog: its sequence number, a space, and what all ranks must agree on
    std::uint64_t stream_lines = 0; ///< how many its stream had by then
    std::uint64_t plain_lines = 0;  ///< how many its log had by its last repeat
    int repeats = 1;
    int stream = 0;
    int process = no_number;
    int rank = no_number;       ///< global
    int group_rank = no_number; ///< "[Rank 1]", which may count within a process group
    int task = no_number;
    int pid = no_number;
    int device = no_number; ///< the GPU that the message names
    Handling handling;
    std::optional<bool> failed_first; ///< only for a row of torchrun's table, which lists that one last
    bool may_be_later = false;        ///< it has no time of its own, so `moment` is that of the line before it
    bool wraps_another = false;       ///< an exception whose later lines hold the real error
};

/// The program's own frames in the last traceback of one rank.
struct Stack {
    std::size_t key = 0; ///< equal for equal frames
    std::string_view innermost;
    std::uint64_t line = 0;
};

/// A row of nccl-tests' results, and the GPUs that its table listed.
struct TestedAllReduce {
    std::string gpu;
    int ranks = 0;
    int nodes = 0;
    std::uint64_t bytes = 0;
    double busbw = 0;
};

/// What NCCL said that it chose, and what nccl-tests measured. Each name comes with the first line that shows it.
struct Choices {
    using Seen = std::map<std::string, Quote, std::less<>>;

    Seen releases;
    Seen interfaces;
    Seen networks;                                ///< "Using network"
    Seen offered_networks;                        ///< "NET/IB : Using", which comes before the choice
    Seen channel_networks;                        ///< "via NET/IB"
    std::map<std::string_view, int> rails;        ///< RDMA ports in use, by host
    int rail_rate = 0;                            ///< Gb/s of the fastest
    int local_ranks = 0;                          ///< the most of one communicator on a node
    std::map<std::string, std::string> variables; ///< of those that bear on speed
    TestedAllReduce all_reduce;                   ///< the largest
    int channels = 0;                             ///< of the communicator with the most
    std::string channel_cap;                      ///< the variable that limits them
    std::optional<double> peak_bandwidth;
    std::uint64_t peak_bytes = 0;
    std::optional<double> average_bandwidth;
    std::uint64_t direct_channels = 0; ///< over the network, with GPUDirect RDMA
    std::uint64_t staged_channels = 0; ///< and without
    Seen diagnostics;                  ///< what NCCL's own diagnostics found, by their subject
    bool nvls_fell_back = false;
};

struct Record {
    Record() = default;
    Record(const Record&) = delete;
    Record& operator=(const Record&) = delete;

    std::deque<Log> logs; // a vector would double at its peak
    std::deque<Stream> streams;
    std::deque<Process> processes;
    std::deque<Worker> workers;
    std::deque<Event> events;
    std::map<std::pair<int, int>, Stack> stacks; ///< by stream and PyTorch's tag
    std::unordered_set<std::string> names;       ///< what each view above points into
    Choices choices;
    Communicators communicators;
    std::vector<int> tagged_in; ///< by rank: the last log that has its tag, or no_number
    std::uint64_t lines = 0;
    bool overflowed = false;

    std::string_view kept(std::string_view name) {
        constexpr std::size_t longest_name = 200;
        return name.empty() ? std::string_view() : *names.emplace(name.substr(0, longest_name)).first;
    }
    bool is_judged(int stream) const { return !logs[streams[stream].log].set_aside; }
    /// The last line at which the event's own process took a step of NCCL's start, in the same log.
    std::uint64_t last_step_for(const Event& event) const {
        if (event.process == no_number) return 0;
        const Process& process = processes[event.process];
        return process.step_log == streams[event.stream].log ? process.step_line : 0;
    }
    /// The last line that shows work which would not go on if the event had ended the job.
    std::uint64_t last_progress_for(const Event& event) const {
        const Stream& stream = streams[event.stream];
        const Log& log = logs[stream.log];
        if (event.signature->role == Role::complaint) return std::max(log.last_progress, log.last_start_step);
        if (event.signature->author == Author::peer) return log.last_progress;
        return std::max(stream.last_progress, last_step_for(event));
    }
    int current_log() const { return static_cast<int>(logs.size()) - 1; }
};

} // namespace preflight::triage
