#include "cluster/messages.h"

#include "base/codec.h"
#include "base/error.h"
#include "compare/advice_poll.h"
#include "facts/fields.h"
#include "report/node_drawing.h"

namespace preflight {

VALUES(PathResult, "works", "refused", "dropped", "unroutable", "stalls", "wrong_peer")
VALUES(Order::Kind, "apply", "paths", "other_paths", "rdma", "verdict", "offer", "all_reduce", "drawing")
VALUES(TeamResult, "works", "untried", "hung", "failed", "wrong_values")
VALUES(Decision, "go", "no_go", "no_go_not_enforced")
FIELDS(Cure, set, unset, raise, cost)
FIELDS(Subject, kind, name)
FIELDS(Price, megabytes_now, megabytes_cured)
FIELDS(Finding, id, price, severity, owner, subjects, affects, message, evidence, fix, action, place, background,
       is_blind_spot, nodes)
FIELDS(WaivedFinding, finding, reason, until)
FIELDS(Change, cure, finding)
FIELDS(ListenPoint, interface, address, port)
FIELDS(BlindSpot, missing, fix, nodes)
FIELDS(Digest, host, boot, nccl_host_id, rank, node_rank, gpus, variables, traits, findings, found, passed, unknown,
       recommended, automatic, leads_node, listen_points, token, waived, blind_spots)
FIELDS(MapNode, kind, label, detail, subjects, in_use, children)
FIELDS(GpuLinks, gpu, to_switch, to_gpus, down)
FIELDS(Cell, text, fault, is_odd)
FIELDS(LegendEntry, word, meaning)
FIELDS(NodeDrawing, host, cpus, nvlinks, tables, legend, doubt, faults)
FIELDS(RankRun, first, step, count)
FIELDS(Order, kind, changes, own_changes_too, ring, digest_key, interfaces, status, reaches_all, teams, bytes,
       milliseconds)
FIELDS(Bench, gpus, ranks)
FIELDS(TeamOffer, gpus, busy_gpus, local_ranks, bytes, rails, rail_rate, busbw, floor, nvls, start_seconds)
FIELDS(OfferAnswer, offer, milliseconds_left)
FIELDS(SeatAnswer, result, declined, trouble, nanoseconds, nccl_estimate, planned, chosen)
FIELDS(CheckResult, id, status, reason, selected, is_trial)
FIELDS(JobConclusion, nodes_checked, decision, findings, waived, checks, blind_spots, recommended)
FIELDS(ClusterDecision, status, applied, published)
FIELDS(PathTrial, from, to, via, address, result, detail)
FIELDS(NameTrial, from, name, resolves)
FIELDS(TrialResults, paths, names)
FIELDS(RdmaAddress, gid, lid, queue_pair, mtu)
FIELDS(RdmaRegion, address, remote_key)
FIELDS(RailEnds, port, inward, target, outward)

namespace {

constexpr int protocol = 2;

bool is_whole_mebibytes(std::uint64_t bytes) { return bytes > 0 && bytes % (1 << 20) == 0; }

void require_plain(const Changes& changes) {
    const Cure cure = combined(changes);
    if (!all(cure.variables(), is_variable_name) ||
        any(cure.set, [](const auto& entry) { return entry.second != printable(entry.second); }))
        throw InputError("its advice is malformed");
}

void validate(const Digest& digest) {
    if (digest.host.empty()) throw InputError("it names no host");
    Strings ids = mapped(digest.findings, &Finding::id);
    for (const WaivedFinding& waived : digest.waived) ids.push_back(waived.finding.id);
    append(ids, digest.found);
    append(ids, digest.passed);
    for (const auto& [id, reason] : digest.unknown) ids.push_back(id);
    if (!all(ids, is_check_id)) throw InputError("a finding has a malformed id");
    constexpr std::size_t most_items = 4096; // far more than a rank has, and few enough to compare in pairs
    if (ids.size() + digest.recommended.size() + digest.automatic.size() + digest.blind_spots.size() > most_items)
        throw InputError("it holds too many findings");
    require_plain(digest.recommended);
    require_plain(digest.automatic);
}

void validate(const Order& order) {
    require_plain(order.changes);
    if (!all(order.changes, is_fit_to_order) || order.status < 0 || order.status > UINT8_MAX)
        throw InputError("it orders what it may not");
    if (order.kind == Order::Kind::all_reduce && !is_whole_mebibytes(order.bytes))
        throw InputError("it orders an all-reduce of an odd size");
}

void validate(const JobConclusion& conclusion) {
    Strings ids = mapped(conclusion.findings, &Finding::id);
    for (const WaivedFinding& waived : conclusion.waived) ids.push_back(waived.finding.id);
    for (const CheckResult& check : conclusion.checks) ids.push_back(check.id);
    if (!all(ids, is_check_id)) throw InputError("a finding has a malformed id");
    require_plain(conclusion.recommended);
}

void validate(const OfferAnswer& answer) {
    constexpr std::size_t most_gpus = 1024;
    const TeamOffer* offer = answer.offer.if_known();
    if (offer != nullptr &&
        (offer->gpus.empty() || offer->gpus.size() > most_gpus || !is_whole_mebibytes(offer->bytes)))
        throw InputError("its offer of GPUs is malformed");
}

void validate(const NodeDrawing& drawing) {
    constexpr std::size_t most_gpus = 128; // its picture compares them in pairs
    const auto has_too_many = [](const GpuLinks& links) { return links.to_gpus.size() > most_gpus; };
    if (drawing.nvlinks.size() > most_gpus || any(drawing.nvlinks, has_too_many))
        throw InputError("it draws too many NVLinks");
}

template <class Other>
void validate(const Other& /*message*/) {}

} // namespace

std::vector<RankRun> as_runs(const std::vector<int>& ranks) {
    std::vector<RankRun> runs;
    for (const int rank : ranks) {
        if (!runs.empty() && runs.back().count == 1) runs.back().step = rank - runs.back().first;
        if (runs.empty() || rank != runs.back().first + runs.back().step * runs.back().count) runs.push_back({rank});
        ++runs.back().count;
    }
    return runs;
}

std::vector<int> ranks_in(const std::vector<RankRun>& runs, int job_size) {
    std::vector<int> ranks;
    for (const RankRun& run : runs)
        for (std::int64_t i = 0; i < run.count; ++i) {
            const std::int64_t rank = run.first + i * run.step;
            if (rank < 0 || rank >= job_size || std::ssize(ranks) == job_size)
                throw InputError("it names ranks outside the job");
            ranks.push_back(static_cast<int>(rank));
        }
    return ranks;
}

template <class Message>
std::string write_message(const Message& message) {
    return sformat(R"({{"protocol":{},"body":{}}})", protocol, codec::encode(message));
}

template <class Message>
Message read_message(const std::string& text) {
    if (text.size() > largest_message) throw InputError("it is larger than the limit of " + size_text(largest_message));
    const JsonIndex json(text, "its message");
    const JsonValue* its_protocol = json.root().find("protocol");
    const JsonValue* body = json.root().find("body");
    if (body == nullptr || its_protocol == nullptr || its_protocol->integer != protocol)
        throw InputError("it is not a message of this release of ncclpreflight");
    Message message;
    codec::decode_document(*body, message, "its message");
    validate(message);
    return message;
}

template std::string write_message(const Digest&);
template std::string write_message(const Order&);
template std::string write_message(const TrialResults&);
template std::string write_message(const std::vector<RailEnds>&);
template std::string write_message(const ClusterDecision&);
template std::string write_message(const OfferAnswer&);
template std::string write_message(const SeatAnswer&);
template std::string write_message(const JobConclusion&);
template JobConclusion read_message(const std::string&);
template std::string write_message(const NodeDrawing&);
template NodeDrawing read_message(const std::string&);
template OfferAnswer read_message(const std::string&);
template SeatAnswer read_message(const std::string&);
template ClusterDecision read_message(const std::string&);
template Digest read_message(const std::string&);
template Order read_message(const std::string&);
template TrialResults read_message(const std::string&);
template std::vector<RailEnds> read_message(const std::string&);

} // namespace preflight
