#include "triage/logs/setup.h"

#include <set>

#include "base/lists.h"
#include "triage/logs/speed.h"

namespace preflight::triage {
namespace {

Strings names_of(const Choices::Seen& seen) {
    return mapped(seen, [](const auto& entry) { return entry.first; });
}

std::string transport_of(const Strings& networks) {
    if (networks.empty()) return "";
    if (contains(networks, "Socket")) return "socket";
    return contains(networks, "IB") ? "ib" : "plugin";
}

int most_rails(const Choices& choices) {
    int most = 0;
    for (const auto& [host, rails] : choices.rails) most = std::max(most, rails);
    return most;
}

void note_missing_rails(const Choices& choices, Strings& notes) {
    const int most = most_rails(choices);
    Strings short_nodes;
    for (const auto& [host, rails] : choices.rails)
        if (rails < most) short_nodes.push_back(sformat("{} has {}", host, rails));
    if (!short_nodes.empty())
        notes.push_back(sformat("A node with fewer RDMA rails slows every collective: {}, where others have {}. Run "
                                "`ncclpreflight --nnodes 2 --only rdma` there.",
                                prose_list(short_nodes), most));
}

void note_channels(const Choices& choices, bool several_nodes, Strings& notes) {
    constexpr int least_unforced = 2; // NCCL's fallback for a slow or unknown path
    constexpr int few = 8;
    const int channels = choices.channels;
    const bool capped = !choices.channel_cap.empty() && channels <= few;
    const bool idles_rails = several_nodes && channels < most_rails(choices);
    if (channels == 0 || (channels > least_unforced && !capped && !idles_rails)) return;
    notes.push_back(sformat("NCCL used only {} for collectives, which limits their bandwidth. {}",
                            counted(channels, "channel"),
                            capped ? sformat("{} is set.", choices.channel_cap)
                                   : "That is usual over PCIe or one adapter; with NVLink or several rails, run "
                                     "`ncclpreflight --only topology,rdma`."));
}

void note_bandwidth(const Choices& choices, Strings& notes) {
    Strings figures;
    if (choices.peak_bandwidth)
        figures.push_back(sformat("{} GB/s at best, with {}", *choices.peak_bandwidth, size_text(choices.peak_bytes)));
    if (choices.average_bandwidth) figures.push_back(sformat("{} GB/s on average", *choices.average_bandwidth));
    if (!figures.empty())
        notes.push_back(sformat("nccl-tests measured a bus bandwidth of {}.", join(figures, ", and ")));
}

} // namespace

void add_setup(const Record& record, JobState& job) {
    const Choices& choices = record.choices;
    Setup& setup = job.setup;
    setup.releases = names_of(choices.releases);
    setup.interfaces = names_of(choices.interfaces);
    for (const Choices::Seen* seen : {&choices.channel_networks, &choices.networks, &choices.offered_networks})
        if (setup.networks.empty()) setup.networks = names_of(*seen);
    setup.transport = transport_of(setup.networks);
    if (!choices.channel_networks.empty()) setup.gpudirect = choices.direct_channels > 0;
    setup.bus_bandwidth = choices.peak_bandwidth;

    const auto hosts = mapped(record.processes, [&](const Process& process) {
        return record.is_judged(process.stream) ? process.host : std::string_view();
    });
    setup.communicators = record.communicators.peaks(hosts);
    std::set<std::string_view> nodes;
    for (const Process& process : record.processes)
        if (!process.doubtful && record.is_judged(process.stream)) nodes.insert(process.host);
    const bool several_nodes = nodes.size() > 1 || !choices.channel_networks.empty();

    job.speed = judge_speed(choices, setup, several_nodes);
    Strings& notes = job.notes;
    if (setup.transport == "socket" && several_nodes)
        notes.emplace_back("NCCL used TCP sockets between nodes, which is much slower than RDMA. If the nodes have "
                           "RDMA adapters, `ncclpreflight --nnodes 2 --only rdma` says why they went unused.");
    if (setup.transport == "ib" && !setup.gpudirect.value_or(true))
        notes.emplace_back("No channel used GPUDirect RDMA, so traffic was staged in host memory; see "
                           "`ncclpreflight explain rdma.no-gpudirect`.");
    if (choices.direct_channels > 0 && choices.staged_channels > 0)
        notes.push_back(sformat("{} of {} network channels have no GPUDirect RDMA, and the slowest sets the pace; see "
                                "`ncclpreflight explain rdma.no-gpudirect`.",
                                choices.staged_channels, choices.direct_channels + choices.staged_channels));
    for (const auto& [subject, quote] : choices.diagnostics)
        notes.push_back(
            sformat("NCCL's diagnostics say at {}:{}: {}", record.logs[quote.log].name, quote.line, quote.text));
    if (choices.nvls_fell_back)
        notes.emplace_back("A multicast bind failed and NCCL went on without NVLS; see `ncclpreflight explain "
                           "nvls.slots-exhausted`.");
    note_missing_rails(choices, notes);
    note_channels(choices, several_nodes, notes);
    note_bandwidth(choices, notes);
    if (setup.releases.size() > 1) notes.emplace_back("The logs show more than one release of NCCL.");
    if (record.communicators.overflowed())
        notes.emplace_back("Communicators were counted only in the first part of the logs, which hold very many.");
}

} // namespace preflight::triage
