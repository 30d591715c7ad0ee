#include "cluster/member.h"

#include "base/error.h"
#include "cluster/paths.h"
#include "report/node_drawing.h"

namespace preflight {

Member::Member(Exchange& exchange, const ClusterRequest& request)
    : exchange_(&exchange), request_(&request), facts_(request.facts), report_(request.report) {
    describe_self();
    exchange.put(hello_key, write_message(digest_));
}

void Member::describe_self() {
    digest_ = make_digest(report_, request_->leads_node || exchange_->rank() == 0, true);
    if (!digest_.leads_node || exchange_->size() == 1) return;
    digest_.token = random_token();
    // An init container's variables are not judged. If it was given the job's choice of interface, that still holds.
    Facts node = report_.node->facts;
    for (const auto& [name, value] : facts_.environment)
        if (name.starts_with("NCCL_SOCKET_")) node.environment[name] = value;
    digest_.listen_points = listen_points_for(node);
    start_listening(digest_.listen_points, digest_.token);
}

void Member::apply(const Order& order) {
    // If this rank's user has said no to one, the ranks then differ, and rank 0 takes the order back.
    const auto is_kept = [&](const std::string& name) { return contains(request_->criteria.keep, name); };
    Changes changes =
        filtered(order.changes, [&](const Change& change) { return !any(change.cure.variables(), is_kept); });
    for (const Change& own : request_->report.advice.recommended)
        if (order.own_changes_too && !own.is_job_wide() && !conflicts(own.cure, changes)) changes.push_back(own);
    if (changes.empty() && report_.applied.empty()) return;
    facts_ = changes.empty() ? request_->facts : with_cure(request_->facts, combined(changes));
    report_ = report_on(facts_, request_->criteria);
    report_.applied = changes;
    describe_self();
}

/// Both neighbours on the ring, and the next beyond each, which tells whose end of a broken path is at fault.
TrialResults Member::try_neighbours(const Order& order) {
    const std::vector<int> ring = ranks_in(order.ring, exchange_->size());
    const auto place = std::find(ring.begin(), ring.end(), exchange_->rank()) - ring.begin();
    if (place == std::ssize(ring)) return {};
    const auto at = [&](int offset) {
        return ring[static_cast<std::size_t>((place + offset + 2 * std::ssize(ring)) % std::ssize(ring))];
    };
    std::vector<int> partners;
    for (const int offset : {1, -1, 2, -2})
        if (at(offset) != exchange_->rank()) add_once(partners, at(offset));
    if (order.kind == Order::Kind::rdma) partners = {at(1)};

    std::vector<Digest> peers;
    const double seconds = request_->trial_seconds();
    exchange_->gather(partners, order.digest_key, deadline_in(seconds),
                      [&](int /*rank*/, const std::string& text) { peers.push_back(read_message<Digest>(text)); });
    if (order.kind != Order::Kind::rdma) return try_paths(digest_, peers, order.interfaces, deadline_in(seconds));
    return rdma_.run(*exchange_, facts_, {at(-1), at(1), digest_.host, peers.empty() ? "" : peers.front().host},
                     deadline_in(2 * seconds));
}

std::string Member::answer_to(const Order& order, int round) {
    const Deadline latest = request_->at(trials_by);
    switch (order.kind) {
    case Order::Kind::apply: apply(order); return write_message(digest_);
    case Order::Kind::offer:
        return write_message(
            OfferAnswer{.offer = player_.offer(facts_, request_->criteria, combined(report_.applied)),
                        .milliseconds_left = in_milliseconds(latest - std::chrono::steady_clock::now())});
    case Order::Kind::all_reduce: return write_message(player_.play(*exchange_, order, round, latest));
    case Order::Kind::drawing:
        return write_message(contains(ranks_in(order.ring, exchange_->size()), exchange_->rank()) ? drawing_of(report_)
                                                                                                  : NodeDrawing());
    default: return write_message(try_neighbours(order));
    }
}

void Member::obey(const Order& order, int round) { exchange_->put(answer_key(round), answer_to(order, round)); }

} // namespace preflight
