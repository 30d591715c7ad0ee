#include "report/node_drawing.h"

namespace preflight {
namespace {

std::vector<GpuLinks> nvlinks_on(const Facts& facts) {
    if (!facts.nvml.known()) return {};
    const std::vector<Gpu>& gpus = facts.nvml->gpus;
    bool has_any = facts.devices.known() && facts.devices->nvswitches > 0;
    std::vector<GpuLinks> drawn;
    for (const Gpu& gpu : gpus) {
        GpuLinks& links = drawn.emplace_back(GpuLinks{.gpu = gpu.index});
        for (const NvLink& link : gpu.nvlinks.value_or({})) {
            const Gpu* peer = first(gpus, [&](const Gpu& other) { return other.pci == link.peer.value_or("none"); });
            has_any |= link.up;
            if (!link.up)
                ++links.down;
            else if (link.to_switch)
                ++links.to_switch;
            else
                links.to_gpus.push_back(peer != nullptr ? peer->index : -1);
        }
    }
    if (!has_any) drawn.clear(); // a card without a bridge has links that are all down
    return drawn;
}

} // namespace

NodeDrawing drawing_of(const Report& report) {
    const NodeMap& map = report.plan.map;
    NodeDrawing drawing{.host = report.host, .cpus = map.cpus, .nvlinks = nvlinks_on(report.node->facts)};
    for (const Finding& finding : filtered(report.findings, &Finding::is_alarm))
        append(drawing.faults[finding.id], finding.subjects);
    if (map.ranks.empty()) return drawing;
    drawing.tables.push_back(paths_between_gpus(report));
    if (!map.adapters.empty()) drawing.tables.push_back(paths_to_adapters(report));
    drawing.tables.push_back(rails_of_gpus(report));
    drawing.legend = legend_of(map);
    if (map.doubt) drawing.doubt = map.doubt->reason;
    return drawing;
}

std::string host_at_fault(const Report& job) {
    const auto weight = [](const Finding& finding) {
        return std::pair(finding.severity, finding.owner == Owner::node);
    };
    const Finding* worst = nullptr;
    std::string host;
    for (const Finding& finding : job.findings) {
        if (!finding.is_alarm()) continue;
        if (finding.nodes.size() >= job.hosts.size() || (worst != nullptr && weight(finding) <= weight(*worst)))
            continue;
        // The first to be heard is the one whose details the finding has.
        const std::string* named =
            first(job.hosts, [&](const std::string& each) { return std::ranges::binary_search(finding.nodes, each); });
        if (named == nullptr) continue;
        worst = &finding;
        host = *named;
    }
    return host;
}

} // namespace preflight
