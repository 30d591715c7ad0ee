// The one model: what is known of each rank. Logs, flight-recorder dumps and RAS each add to it.
#pragma once

#include <map>

#include "base/enums.h"
#include "triage/signatures.h"

namespace preflight::triage {

/// What a rank has shown. Of two, the later one in this list holds.
enum class Standing {
    unheard,    ///< nothing could be traced to it
    quiet,      ///< it reported no error
    complained, ///< it reported an error that follows from another
    waiting,    ///< it timed out, lost a peer, or is in a collective that another has not entered
    failed
};

struct RankState {
    Standing standing = Standing::unheard;
    int pid = no_number;
    std::string host;
};

struct Evidence {
    std::string file;
    std::uint64_t line = 0; ///< 0 for what is not a log
    std::string text;
};

struct ProgramLine {
    std::string file;
    std::int64_t line = 0;
    std::string function;

    auto operator<=>(const ProgramLine&) const = default;
};

/// How well a lead explains the failure, weakest first.
enum class Strength {
    effect,   ///< something failed: a timeout, a launcher's last words
    stall,    ///< the collective in which the job stopped
    symptom,  ///< an error that another could explain: a broken link, a summary, an exit code
    culprit,  ///< the rank that the others wait for, or that disagrees with them
    own_fault ///< the error itself
};

/// One source's best explanation.
struct Lead {
    const Signature* signature = nullptr;
    Strength strength = Strength::effect;
    std::string detail; ///< a sentence about this job, before the signature's message
    int rank = no_number;
    int pid = no_number;
    std::string host;
    std::vector<int> ranks;                  ///< all that did the same
    std::optional<Standing> standing;        ///< of those ranks, if this lead is the cause
    std::optional<ProgramLine> program_line; ///< of the collective
    std::vector<Evidence> evidence;          ///< never empty; the first is the lead's own
};

/// What NCCL chose.
struct Setup {
    Strings releases;
    Strings interfaces;
    std::string transport; ///< ib, socket, plugin; empty if it is not known
    Strings networks;
    std::optional<bool> gpudirect;
    std::optional<double> bus_bandwidth; ///< nccl-tests' best, in GB/s
    /// By node: the most alive at once with two or more of its GPUs.
    std::map<std::string, std::size_t> communicators;
};

enum class Pace {
    unknown,
    normal,
    slow,
    low,     ///< for the usual rails, and the logs do not say what these are
    hindered ///< nothing was measured that can be judged, but the logs show a cause of slowness
};
VALUES(Pace, "unknown", "normal", "slow", "low", "hindered")

/// Speeds are bus bandwidths in GB/s, and 0 where there is none.
struct SpeedVerdict {
    Pace pace = Pace::unknown;
    double busbw = 0; ///< of the largest all-reduce
    std::uint64_t bytes = 0;
    double expected = 0;
    Strings causes;
    std::string text;
};

/// What a running job did between two looks.
enum class Motion { moving, slow, in_step, stuck };
VALUES(Motion, "moving", "slow", "in-step", "stuck")

struct Watch {
    Motion motion = Motion::in_step;
    std::string address;
    double seconds = 0;
    std::vector<int> lagging;
};

struct JobState {
    std::vector<RankState> ranks;
    std::vector<Lead> leads;
    Setup setup;
    std::optional<SpeedVerdict> speed;
    std::optional<Watch> watch;
    Strings notes;
    std::size_t dumps = 0;

    void has_ranks(int count);
    /// Adds to what is known. It ignores `no_number`.
    void note(int rank, Standing standing, std::string_view host = {}, int pid = no_number);
};

/// "rank 4", "ranks 0-5, 7". The ranks are in order.
std::string rank_list(const std::vector<int>& ranks);

} // namespace preflight::triage
