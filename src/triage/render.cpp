#include "triage/render.h"

#include <cmath>
#include <set>

#include "base/json.h"
#include "base/layout.h"
#include "base/lists.h"

namespace preflight::triage {
namespace {

std::string message_of(const Lead& cause) { return trim(printable(cause.detail) + " " + cause.signature->message); }

/// The node with the most communicators; null if none has any.
const std::pair<const std::string, std::size_t>* busiest_node(const Setup& setup) {
    const auto most = std::ranges::max_element(setup.communicators, {}, [](const auto& node) { return node.second; });
    return most == setup.communicators.end() || most->second == 0 ? nullptr : &*most;
}

std::string all_clear(const Diagnosis& diagnosis) {
    const JobState& job = diagnosis.job;
    if (job.watch)
        return sformat("{} watched for {:.0f} s through {}", counted(job.ranks.size(), "rank"), job.watch->seconds,
                       printable(job.watch->address));
    const std::size_t logs = diagnosis.read.size() - job.dumps;
    Strings inputs;
    if (logs > 0) inputs.push_back(counted(logs, "log"));
    if (job.dumps > 0) inputs.push_back(counted(job.dumps, "dump"));
    std::string text = "no failure in " + (inputs.empty() ? "what was read" : prose_list(inputs));
    if (!diagnosis.is_unsure()) return text;
    return sformat("{}, but {} could not be read", text, counted(diagnosis.unread_logs().size(), "file"));
}

std::string verdict_of(const Diagnosis& diagnosis) {
    if (diagnosis.job.watch) return name_of(diagnosis.job.watch->motion);
    if (diagnosis.cause) return "failed";
    return diagnosis.is_unsure() ? "unsure" : "clean";
}

std::string triage_headline(const Diagnosis& diagnosis, bool colour) {
    const std::string verdict = upper(verdict_of(diagnosis));
    const int calm_colour = diagnosis.is_unsure() ? 33 : 32;
    Strings parts = {colour ? sformat("\x1b[1;{}m{}\x1b[0m", diagnosis.cause ? 31 : calm_colour, verdict) : verdict};
    if (!diagnosis.cause) return sformat("{}  {}\n", parts[0], all_clear(diagnosis));
    const Lead& cause = *diagnosis.cause;
    parts.push_back(sformat("{} ({})", cause.signature->id, cause.signature->family));
    if (cause.rank != no_number) parts.push_back(sformat("rank {}", cause.rank));
    if (!cause.host.empty()) parts.push_back("on " + printable(cause.host));
    if (diagnosis.job.watch && cause.pid != no_number) parts.push_back(sformat("process {}", cause.pid));
    return join(parts, "  ") + "\n";
}

std::string cause_text(const Lead& cause, std::size_t width) {
    const Signature& signature = *cause.signature;
    std::string text = "\n" + wrapped("  ", message_of(cause), width);
    for (const Evidence& evidence : cause.evidence) {
        text += sformat("    {}{}\n", printable(evidence.file), evidence.line > 0 ? sformat(":{}", evidence.line) : "");
        if (!evidence.text.empty()) text += wrapped("      ", evidence.text, width);
    }
    text += wrapped("  fix: ", signature.fix, width);
    if (!signature.finding.empty()) text += sformat("  check: ncclpreflight explain {}\n", signature.finding);
    return text;
}

/// The hosts are named only if each rank's is known.
std::string silent_text(const Diagnosis& diagnosis) {
    std::set<std::string> hosts;
    for (const int rank : diagnosis.silent) hosts.insert(diagnosis.job.ranks[rank].host);
    return rank_list(diagnosis.silent) + (hosts.contains("") ? "" : " on " + prose_list({hosts.begin(), hosts.end()}));
}

std::string communicators_text(const JobState& job) {
    const auto* busiest = busiest_node(job.setup);
    if (busiest == nullptr) return "";
    if (!job.watch) return sformat("{0} alive at once on {1}: --communicators {0}", busiest->second, busiest->first);
    std::map<std::size_t, Strings, std::greater<>> nodes_by_count;
    for (const auto& [node, count] : job.setup.communicators) nodes_by_count[count].push_back(node);
    Strings parts;
    for (const auto& [count, nodes] : nodes_by_count)
        parts.push_back(sformat("{} alive on {}", count, prose_list(nodes)));
    return join(parts, "; ");
}

std::string facts_text(const Diagnosis& diagnosis, std::size_t width) {
    const Setup& setup = diagnosis.job.setup;
    std::string text;
    const auto row = [&](const char* name, const std::string& value) {
        if (!value.empty()) text += wrapped(sformat("  {:<15}", name), value, width);
    };
    if (diagnosis.cause && diagnosis.cause->ranks.size() > 1) row("same error", rank_list(diagnosis.cause->ranks));
    if (!diagnosis.waiting.empty()) row("waiting", rank_list(diagnosis.waiting));
    if (!diagnosis.silent.empty()) row("silent", silent_text(diagnosis));
    if (!diagnosis.cause && !diagnosis.read.empty())
        row("read", prose_list(diagnosis.read) + (diagnosis.lines > 0 ? ": " + counted(diagnosis.lines, "line") : ""));
    row("NCCL", join(setup.releases));
    row("bootstrap", join(setup.interfaces));
    Strings network = setup.networks;
    if (setup.gpudirect) network.emplace_back(*setup.gpudirect ? "GPUDirect RDMA" : "no GPUDirect RDMA");
    row("network", join(network));
    row("communicators", communicators_text(diagnosis.job));
    if (const std::optional<SpeedVerdict>& speed = diagnosis.job.speed)
        row("speed", sformat("{}: {}", name_of(speed->pace), speed->text));
    return text.empty() ? "" : "\n" + text;
}

Json number_or_null(int number) { return number == no_number ? Json() : Json(number); }
Json line_or_null(std::uint64_t line) { return line == 0 ? Json() : Json(line); }

Json cause_json(const Lead& cause) {
    const Signature& signature = *cause.signature;
    Json evidence = Json::array();
    for (const Evidence& item : cause.evidence)
        evidence.push_back({{"file", item.file}, {"line", line_or_null(item.line)}, {"text", printable(item.text)}});
    Json program;
    if (const std::optional<ProgramLine>& at = cause.program_line)
        program = {{"file", at->file}, {"line", at->line}, {"function", at->function}};
    return {{"family", signature.family},
            {"rank", number_or_null(cause.rank)},
            {"host", or_null(printable(cause.host))},
            {"file", cause.evidence.front().file},
            {"line", line_or_null(cause.evidence.front().line)},
            {"message", message_of(cause)},
            {"fix", signature.fix},
            {"signature", signature.id},
            {"finding", or_null(signature.finding)},
            {"ranks", cause.ranks},
            {"evidence", evidence},
            {"pid", number_or_null(cause.pid)},
            {"program", program}};
}

Json speed_verdict_json(const std::optional<SpeedVerdict>& speed) {
    if (!speed) return {};
    const auto figure = [](double busbw) { return busbw > 0 ? Json(std::round(busbw * 100) / 100) : Json(); };
    return {{"verdict", name_of(speed->pace)},
            {"busbw", figure(speed->busbw)},
            {"bytes", speed->bytes > 0 ? Json(speed->bytes) : Json()},
            {"expected_busbw", figure(speed->expected)},
            {"causes", mapped(speed->causes, printable)},
            {"message", printable(speed->text)}};
}

Json running_json(const JobState& job) {
    if (!job.watch) return {};
    Json nodes = Json::array();
    for (const auto& [host, count] : job.setup.communicators)
        nodes.push_back({{"host", host}, {"communicators", count}});
    return {{"state", name_of(job.watch->motion)}, {"address", job.watch->address}, {"seconds", job.watch->seconds},
            {"ranks", job.ranks.size()},           {"lagging", job.watch->lagging}, {"nodes", nodes}};
}

} // namespace

std::string diagnosis_text(const Diagnosis& diagnosis, std::size_t width, bool colour) {
    std::string text = triage_headline(diagnosis, colour);
    if (diagnosis.cause) text += cause_text(*diagnosis.cause, width);
    text += facts_text(diagnosis, width);
    if (!diagnosis.job.notes.empty()) text += "\n";
    for (const std::string& note : diagnosis.job.notes) text += wrapped("  note: ", note, width);
    if (!diagnosis.next_run.empty()) text += "\nFor the next run:\n";
    for (const std::string& setting : diagnosis.next_run) text += sformat("  export {}\n", setting);
    return text;
}

std::string diagnosis_json(const Diagnosis& diagnosis) {
    const Setup& setup = diagnosis.job.setup;
    Json next_run = Json::object();
    for (const std::string& setting : diagnosis.next_run) next_run[split(setting, "=")[0]] = split(setting, "=")[1];
    Json unread = Json::array();
    for (const Unread& file : diagnosis.unread) unread.push_back({{"file", file.file}, {"reason", file.reason}});
    const auto* busiest = busiest_node(setup);
    const Json report = {{"schema", 1},
                         {"verdict", verdict_of(diagnosis)},
                         {"transport", or_null(setup.transport)},
                         {"waiting", diagnosis.waiting},
                         {"silent", diagnosis.silent},
                         {"cause", diagnosis.cause ? cause_json(*diagnosis.cause) : Json()},
                         {"nccl", mapped(setup.releases, printable)},
                         {"bootstrap", mapped(setup.interfaces, printable)},
                         {"gpudirect", or_null(setup.gpudirect)},
                         {"communicators", busiest == nullptr ? Json() : Json(busiest->second)},
                         {"bus_bandwidth", or_null(setup.bus_bandwidth)},
                         {"speed", speed_verdict_json(diagnosis.job.speed)},
                         {"running", running_json(diagnosis.job)},
                         {"next_run", next_run},
                         {"read", diagnosis.read},
                         {"unread", unread},
                         {"notes", diagnosis.job.notes}};
    return json_text(report, 2) + "\n";
}

} // namespace preflight::triage
