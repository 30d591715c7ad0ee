#pragma once

#include "plan/algorithms.h"
#include "report/node_map.h"

namespace preflight {

struct VariableInEffect {
    std::string name;
    std::string value;
    std::string origin;
};

struct LauncherSeen {
    std::string name;
    std::string place; ///< its file and line; empty on COMMAND's own line
};

/// The widest all-reduce that --live timed.
struct Measurement {
    int nodes = 1;
    int ranks = 0;
    std::uint64_t bytes = 0;
    Bandwidth bandwidth;
    double expected = 0;      ///< the modelled busbw at this size; 0 if there is none
    double nccl_estimate = 0; ///< likewise, by NCCL itself
};

/// The plan as a report shows it. An empty text is something that is unknown, or that there is none of.
struct PlanSummary {
    std::vector<LauncherSeen> launchers; ///< outermost first
    std::string instead_of_launcher;     ///< for people, if there is none
    std::string meeting_point;           ///< a host, and its port if that is fixed
    bool meets_on_first_node = false;    ///< whose name is not known yet
    std::string program;
    std::string nccl_path;
    std::string nccl_version;
    std::string nccl_cuda;
    std::string built_for;
    std::string bootstrap_interface;
    std::string bootstrap_address;
    std::string transport;
    Strings devices;
    std::map<std::string, int> gids; ///< by device, on RoCE
    std::string plugin;
    std::optional<bool> gpudirect;
    std::optional<bool> nvls;
    bool has_tried_hardware = false;
    std::optional<int> nodes;
    std::optional<int> local_ranks;
    std::optional<std::int64_t> communicators; ///< with two or more GPUs of this node, the default group aside
    std::string slots_taken;                   ///< "7 of 128 slots", if the job gave its communicators
    Strings gpu_uuids;
    std::optional<std::int64_t> ranks; ///< of the whole job
    std::vector<VariableInEffect> variables;
    bool has_unseen_image = false;
    std::string not_run; ///< the lines of the job's scripts that were passed over
    NodeMap map;
    std::optional<Algorithms> algorithms; ///< of the whole job's communicator
    std::optional<Bounds> shm_bytes;
    std::optional<Bounds> multicast_slots;
    std::optional<double> busbw; ///< modelled, for a large all-reduce
    std::optional<Measurement> all_reduce;

    /// For people: a heading and a line each.
    std::vector<std::pair<std::string, std::string>> lines;
};

/// `unmodelled` are the ids of findings that slow the job by an unknown share.
PlanSummary summarise(const Facts& facts, const Plan& plan, bool sees_job, std::optional<std::int64_t> switch_slots,
                      const Strings& unmodelled = {});

/// In place of any earlier one.
void set_measurement(PlanSummary& summary, const std::optional<Measurement>& measured);

} // namespace preflight
