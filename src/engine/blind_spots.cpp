#include "engine/blind_spots.h"

#include "job/environment.h"
#include "job/launcher_traits.h"

namespace preflight {
namespace {

constexpr const char* go_before_launcher =
    "put `ncclpreflight --` directly before the launcher, on the line that starts it";

std::string at_line(const std::string& place) { return place.starts_with('/') ? " at " + place : ""; }

const char* what_was_judged(const Facts& facts) {
    if (facts.foresight) return "Only what comes before was judged.";
    return is_login_node(facts) ? "This host has no GPU, so nothing was judged." : "Only the node was judged.";
}

BlindSpot lost_launch(const Facts& facts) {
    const Reading& reading = reading_of(facts.job);
    const Remark& lost = *reading.lost;
    const Remark* spot = reading.tool_goes.if_known();
    return {.missing = sformat("The job cannot be followed{}: {}. {}", lost.is_in_file() ? " past " + lost.place : "",
                               lost.text, what_was_judged(facts)),
            .fix = spot == nullptr
                       ? go_before_launcher
                       : "run the tool where the job starts, and install it there: " + where_tool_goes(*spot)};
}

bool is_nccl_program(const MainCommand& command, const Facts& facts) {
    if (!facts.software.known()) return false;
    const Program& program = facts.software->program;
    // Any installed Python command has the environment's NCCL, whatever it does.
    return !program.python && program.needs_nccl && base_name(program.path) == command.name;
}

std::optional<BlindSpot> unknown_command(const Facts& facts) {
    const MainCommand* command = reading_of(facts.job).main_command.if_known();
    if (command == nullptr || command->kind != MainCommand::Kind::unknown || is_nccl_program(*command, facts))
        return std::nullopt;
    return BlindSpot{.missing = sformat("No launch was found: `{}`{} starts no launcher, Python program or NCCL "
                                        "program that the tool can see.{}",
                                        command->name, at_line(command->place),
                                        facts.foresight ? "" : " Only the node was judged."),
                     .fix = go_before_launcher};
}

/// Behind srun or mpirun, a program may start any number of ranks by itself, so only a count on their line matters.
std::optional<BlindSpot> unread_shape(const Job& job, const Shape& shape) {
    if (job.launch.empty()) return std::nullopt;
    const LaunchStage& stage = job.launch.back();
    const bool has_computed_option =
        any(stage.options, [](const auto& option) { return option.second == computed_value; });
    if (traits_of(stage).starts_tasks && !has_computed_option) return std::nullopt;
    // A framework that places its own ranks may be told only of this node's.
    const bool lacks_nodes = !shape.nodes && !(traits_of(stage).fits_sizes && shape.local_ranks);
    const bool has_one_task = traits_of(stage).starts_tasks && shape.local_tasks;
    const bool lacks_ranks = !shape.local_ranks && !shape.rank_for_each_gpu && !has_one_task;
    Strings counts;
    Strings options;
    if (lacks_nodes) {
        counts.emplace_back("nodes");
        options.emplace_back("--nnodes");
    }
    if (lacks_ranks) {
        counts.emplace_back("ranks on each node");
        options.emplace_back("--nproc-per-node");
    }
    if (counts.empty()) return std::nullopt;
    return BlindSpot{.missing =
                         sformat("The number of {} that {}{} will start was not read, so nothing that depends on "
                                 "it was judged.",
                                 join(counts, " and of "), launcher_name(stage, job), at_line(stage.place)),
                     .fix = "give ncclpreflight " + prose_list(options)};
}

std::optional<BlindSpot> unseen_gpus(const Facts& facts, const Criteria& criteria) {
    if (facts.foresight) return std::nullopt;
    const Nvml* nvml = facts.nvml.if_known();
    if (nvml != nullptr && any(nvml->gpus, [](const Gpu& gpu) { return !gpu.error; })) return std::nullopt;
    if (!probes_needed(criteria).has(Probe::nvml)) return std::nullopt; // the user asked about other things
    const bool cuda_has_gpus = facts.cuda.known() && !facts.cuda->devices.empty();
    if (facts.devices.known() && facts.devices->gpus.empty() && !cuda_has_gpus) return foreign_gpus(facts);
    const auto because = [](const std::string& reason, const char* fix) {
        return BlindSpot{.missing = sformat("The node's GPUs could not be looked at: {}.", reason), .fix = fix};
    };
    if (nvml == nullptr) return because(facts.nvml.reason(), "see whether nvidia-smi answers here");
    return because(nvml->library.started() ? "NVML shows this process none of them" : nvml->library.trouble(),
                   "run the tool where it has the GPUs and the driver's libraries, as nvidia-smi would need");
}

/// A pod that speaks for the node cannot tell a GPU that it was not given from one that did not start.
std::optional<BlindSpot> gpus_beyond_pod(const Facts& facts) {
    if (!facts.in_prolog || !facts.system.known() || !facts.devices.known() || !facts.nvml.known()) return std::nullopt;
    const std::size_t seen = facts.nvml->gpus.size();
    const std::size_t driven = facts.devices->driven_gpus.value_or({}).size();
    if (facts.system->platform.container != Container::kubernetes || seen == 0 || seen >= driven) return std::nullopt;
    return BlindSpot{.missing = sformat("This pod sees {} of the node's {} GPUs.", seen, driven),
                     .fix = "give it NVIDIA_VISIBLE_DEVICES=all and no nvidia.com/gpu; if it has that, look for "
                            "RmInitAdapter in the kernel log"};
}

} // namespace

std::optional<BlindSpot> unread_launch(const Facts& facts, const Plan& plan) {
    if (reading_of(facts.job).lost) return lost_launch(facts);
    if (std::optional<BlindSpot> unknown = unknown_command(facts)) return unknown;
    return unread_shape(facts.job, plan.shape);
}

std::optional<BlindSpot> foreign_gpus(const Facts& facts) {
    const Devices* devices = facts.devices.if_known();
    if (devices == nullptr || !devices->gpus.empty() || !devices->amd_gpus.value_or(false)) return std::nullopt;
    return BlindSpot{.missing = "This node's GPUs are AMD's. They are not judged, and neither is RCCL.",
                     .fix = "try them with rccl-tests"};
}

std::vector<BlindSpot> blind_spots_of(const Facts& facts, const Plan& plan, const Criteria& criteria) {
    std::vector<BlindSpot> spots;
    for (const std::optional<BlindSpot>& spot :
         {unread_launch(facts, plan), unseen_gpus(facts, criteria), gpus_beyond_pod(facts)})
        if (spot) spots.push_back(*spot);
    return spots;
}

std::string where_tool_goes(const Remark& spot) {
    return sformat("put `ncclpreflight --` before {} {}",
                   spot.text.empty() ? "the program that is started" : sformat("`{}`", spot.text),
                   spot.is_in_file() ? "at " + spot.place : "in COMMAND");
}

} // namespace preflight
