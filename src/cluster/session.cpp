// The shares of the timeout are such that a rank which hears the first order also hears the verdict: rank 0 waits for
// digests until 0.6, the others for the first order until 0.7, and all that follows that order takes at most 0.25.
// Real communicators need longer, so for them each rank says how long it can still wait.
#include "cluster/session.h"

#include <numeric>

#include "base/error.h"
#include "cluster/paths.h"
#include "cluster/pmix_store.h"
#include "cluster/served_store.h"
#include "cluster/team_rounds.h"
#include "compare/comparison.h"
#include "engine/proof.h"
#include "report/node_drawing.h"

namespace preflight {
namespace {

constexpr double digests_by = 0.6;
constexpr double first_order_by = 0.7;
constexpr double rounds_take = 0.25;
constexpr double leaving_takes = 0.04;

JobConclusion conclusion_of(const Report& report) {
    return {.nodes_checked = report.nodes_checked,
            .decision = report.decision,
            .findings = report.findings,
            .waived = report.waived,
            .checks = report.checks,
            .blind_spots = report.blind_spots,
            .recommended = report.advice.recommended};
}

/// The plan and the exports stay this node's own.
Report with_conclusion(Report own, JobConclusion job, const ClusterRequest& request) {
    own.nodes_checked = job.nodes_checked;
    own.decision = job.decision;
    own.findings = std::move(job.findings);
    own.waived = std::move(job.waived);
    own.checks = std::move(job.checks);
    own.blind_spots = std::move(job.blind_spots);
    own.advice.recommended = std::move(job.recommended);
    if (request.apply) own.advice.automatic.clear();
    own.hints.clear();
    return own;
}

class Leader {
public:
    Leader(Exchange& exchange, Member& member, const ClusterRequest& request)
        : exchange_(&exchange), member_(&member), request_(&request),
          present_(static_cast<std::size_t>(exchange.size())) {
        std::iota(present_.begin(), present_.end(), 0);
    }

    ClusterDecision run(const Publisher& publish, LeavingPlan& leaving) {
        collect_digests(hello_key, request_->at(digests_by));
        const std::vector<int> claimed_twice = exchange_->close_membership();
        rounds_end_ = deadline_in(rounds_take * request_->timeout);
        if (request_->apply) agree_on_changes();
        for (const int rank : claimed_twice) add_second_claim(rank);
        // Even with no path to try, one round shows that no rank has given up waiting.
        if (is_whole()) try_all_paths();
        // NCCL comes first, because its child must not inherit a libibverbs that has registered memory.
        if (request_->criteria.live) comparison_.facts().all_reduce = attempt([&] { return try_communicators(); });
        if (is_whole()) try_rdma_paths();
        request_->announce("");

        Report report = report_on_job(member_->report(), comparison_, request_->criteria);
        show_job_bandwidth(report);
        if (request_->makes_page) report.drawing = fetch_drawing(host_at_fault(report));
        report.advice.automatic = request_->apply ? Changes() : member_->report().advice.automatic;
        const int status = publish(report);
        if (request_->has_own_log) exchange_->put(conclusion_key, write_message(conclusion_of(report)));
        leaving.ranks = present_;
        leaving.all_will_leave = is_whole() && !has_passed(request_->at(1 - 2 * leaving_takes));
        exchange_->put(order_key(round_),
                       write_message(Order{.status = status, .reaches_all = leaving.all_will_leave}));
        return {.status = status, .applied = member_->report().applied, .published = true};
    }

private:
    bool is_whole() const { return std::ssize(present_) == exchange_->size(); }

    bool has_time(double seconds) const { return is_whole() && deadline_in(seconds) < rounds_end_; }

    /// The second sent no digest, so it has no name. The first's digest has no rank if it stands for a whole node.
    void add_second_claim(int rank) {
        const std::string name = sformat("rank {}", rank);
        Strings& claims = comparison_.facts().rank_claims[name];
        if (claims.empty()) claims.push_back(host_of_.contains(rank) ? host_of_.at(rank) : name);
        claims.push_back(name);
    }

    /// Returns the key of the answers.
    std::string give(const Order& order) {
        exchange_->put(order_key(round_), write_message(order));
        member_->obey(order, round_);
        return answer_key(round_++);
    }

    template <class Message, class Take>
    void collect(const std::string& key, Deadline deadline, Take take) {
        ClusterFacts& facts = comparison_.facts();
        std::set<int> heard;
        exchange_->gather(present_, key, deadline, [&](int rank, const std::string& text) {
            try {
                take(rank, read_message<Message>(text));
                heard.insert(rank);
            } catch (const InputError& error) {
                facts.garbled[rank] = error.what();
            }
        });
        for (const int rank : present_)
            if (!heard.contains(rank) && !facts.garbled.contains(rank)) facts.missing_ranks.push_back(rank);
        present_.assign(heard.begin(), heard.end());
    }

    /// Null if that host does not send it in time. The verdict does not depend on it.
    std::shared_ptr<const NodeDrawing> fetch_drawing(const std::string& host) {
        const int* rank = first(ring_, [&](int each) { return host_of_[each] == host; });
        if (rank == nullptr || !contains(present_, *rank) || has_passed(request_->at(trials_by))) return nullptr;
        const std::string key = give({.kind = Order::Kind::drawing, .ring = as_runs({*rank})});
        const Deadline deadline = std::min(deadline_in(request_->trial_seconds()), request_->at(trials_by));
        const std::optional<std::string> text = exchange_->get(*rank, key, deadline);
        try {
            return text ? std::make_shared<const NodeDrawing>(read_message<NodeDrawing>(*text)) : nullptr;
        } catch (const InputError&) {
            return nullptr;
        }
    }

    void collect_digests(const std::string& key, Deadline deadline) {
        comparison_ = Comparison();
        comparison_.facts().exchanged = true;
        comparison_.facts().wants_rdma_paths = request_->criteria.live;
        digest_key_ = key;
        ring_.clear();
        nodes_with_interface_.clear();
        collect<Digest>(key, deadline, [&](int rank, const Digest& digest) {
            host_of_[rank] = digest.host;
            if (!comparison_.add(digest, sformat("rank {}", rank))) return;
            ring_.push_back(rank);
            for (const ListenPoint& point : digest.listen_points) ++nodes_with_interface_[point.interface];
        });
        std::sort(ring_.begin(), ring_.end());
    }

    /// A change is proved only on the rank that advised it. If the job gains a finding by them, fewer are tried.
    void agree_on_changes() {
        const std::vector<Finding> before = comparison_.findings(request_->criteria).findings;
        const Changes proposals = comparison_.advice().proposals();
        std::vector<Order> attempts = {{.kind = Order::Kind::apply, .own_changes_too = true},
                                       {.kind = Order::Kind::apply}};
        if (!proposals.empty())
            attempts.insert(attempts.begin(),
                            {.kind = Order::Kind::apply, .changes = proposals, .own_changes_too = true});
        for (const Order& order : attempts) {
            if (!is_whole()) return;
            collect_digests(give(order), rounds_end_);
            if (!has_new_finding(before, comparison_.findings(request_->criteria).findings)) return;
        }
    }

    TrialResults trials(Order::Kind kind, const Strings& interfaces = {}) {
        const std::string key =
            give({.kind = kind, .ring = as_runs(ring_), .digest_key = digest_key_, .interfaces = interfaces});
        TrialResults results;
        collect<TrialResults>(key, rounds_end_, [&](int /*rank*/, const TrialResults& own) {
            append(results.paths, own.paths);
            append(results.names, own.names);
        });
        return results;
    }

    void try_all_paths() {
        const auto works = [](const PathTrial& trial) { return trial.result == PathResult::works; };
        ClusterFacts& facts = comparison_.facts();
        TrialResults usual = trials(Order::Kind::paths);
        facts.paths = std::move(usual.paths);
        facts.names = std::move(usual.names);

        Strings common;
        for (const auto& [name, nodes] : nodes_with_interface_)
            if (nodes == ring_.size() && name == printable(name)) common.push_back(name);
        if (!all(facts.paths, works) && !common.empty() && has_time(2 * request_->trial_seconds())) {
            const std::vector<PathTrial> others = trials(Order::Kind::other_paths, common).paths;
            const std::string* good = first(common, [&](const std::string& name) {
                const auto own = filtered(others, [&](const PathTrial& trial) { return trial.via == name; });
                return is_whole() && own.size() >= facts.paths.size() && all(own, works);
            });
            if (good != nullptr) facts.working_interface = *good;
        }
    }

    bool wants_rdma_paths() const {
        return request_->criteria.live && ring_.size() > 1 && request_->criteria.wants(TrialKind::rdma_paths);
    }
    double rdma_seconds() const { return 3 * request_->trial_seconds(); }

    void try_rdma_paths() {
        if (!wants_rdma_paths() || !has_time(rdma_seconds())) return;
        request_->announce("RDMA writes between the nodes");
        comparison_.facts().rdma_paths = trials(Order::Kind::rdma).paths;
    }

    template <class Answer>
    std::optional<std::map<int, Answer>> ask_all(const Order& order) {
        if (!is_whole()) return std::nullopt;
        std::map<int, Answer> answers;
        collect<Answer>(give(order), rounds_end_, [&](int rank, const Answer& answer) { answers[rank] = answer; });
        return answers;
    }

    JobTrial try_communicators() {
        const Criteria& criteria = request_->criteria;
        RoundsSetting setting{.seeks_broken_node = criteria.wants(TrialKind::job_all_reduce),
                              .seeks_slow_node = criteria.wants(TrialKind::job_bandwidth),
                              .ask = [&](const Order& order) { return ask_all<SeatAnswer>(order); },
                              .announce = request_->announce};
        if (!setting.seeks_broken_node && !setting.seeks_slow_node && !criteria.wants(TrialKind::job_choices))
            throw Unknown{"it was not selected"};
        // It would only hang until the deadline, to tell the same.
        for (const Finding& finding : comparison_.findings(criteria).findings)
            if (finding.severity == Severity::fail && is_cluster_check(finding.id) && !finding.subjects.empty())
                throw Unknown{finding.id + " must be put right first"};

        const Deadline asked = deadline_in(0);
        const auto offers = ask_all<OfferAnswer>({.kind = Order::Kind::offer});
        if (!offers || !is_whole()) throw Unknown{"not every rank was heard"};
        Roster roster;
        rounds_end_ = Deadline::max();
        for (const auto& [rank, answer] : *offers) {
            roster.add(rank, host_of_.at(rank), answer.offer);
            rounds_end_ = std::min(rounds_end_, asked + std::chrono::milliseconds(answer.milliseconds_left));
        }
        const Seconds kept_back(wants_rdma_paths() ? rdma_seconds() : 0);
        setting.end = rounds_end_ - std::chrono::duration_cast<Deadline::duration>(kept_back);
        return try_job_communicator(roster, setting);
    }

    void show_job_bandwidth(Report& report) {
        const std::optional<Fact<JobTrial>>& trial = comparison_.facts().all_reduce;
        if (!trial || !trial->known()) return;
        const TeamTrial& whole = (*trial)->whole;
        const Measurement measured{.nodes = static_cast<int>(whole.hosts.size()),
                                   .ranks = whole.gpus,
                                   .bytes = whole.bytes,
                                   .bandwidth = whole.bandwidth(),
                                   .expected = (*trial)->expected,
                                   .nccl_estimate = busbw_of(whole.bytes, whole.nccl_estimate, whole.gpus)};
        // If it did not work, the first node's own figure would pass for the job's.
        const bool was_timed = whole.result == TeamResult::works && whole.gpus > 1;
        set_measurement(report.plan, was_timed ? std::optional(measured) : std::nullopt);
    }

    Exchange* exchange_;
    Member* member_;
    const ClusterRequest* request_;
    std::vector<int> present_;
    Comparison comparison_;
    std::map<int, std::string> host_of_; ///< by rank
    std::vector<int> ring_;
    std::map<std::string, std::size_t> nodes_with_interface_;
    std::string digest_key_;
    Deadline rounds_end_;
    int round_ = 0;
};

ClusterDecision follow(Exchange& exchange, Member& member, const ClusterRequest& request, const Publisher& publish,
                       LeavingPlan& leaving) {
    constexpr int most_rounds = 16;
    for (int round = 0; round < most_rounds; ++round) {
        const auto text =
            exchange.get(0, order_key(round), request.at(round == 0 ? first_order_by : 1 - leaving_takes));
        if (!text) break;
        const auto order = read_message<Order>(*text);
        if (order.kind == Order::Kind::verdict) {
            leaving.all_will_leave = order.reaches_all;
            const auto conclusion =
                request.has_own_log ? exchange.get(0, conclusion_key, deadline_in(0)) : std::nullopt;
            const int shown =
                conclusion
                    ? publish(with_conclusion(member.report(), read_message<JobConclusion>(*conclusion), request))
                    : 0;
            return {.status = order.status != 0 ? order.status : shown,
                    .applied = member.report().applied,
                    .published = conclusion.has_value()};
        }
        member.obey(order, round);
    }
    return {.status = publish(report_without_peers(request, "", {0})), .published = true};
}

/// The node was judged before the gang was whole or the meeting point had a name in DNS, and is judged again.
std::unique_ptr<Exchange> meet(ExchangeKind kind, const Environment& environment, ClusterRequest& request) {
    const PlannedNode& node = *request.report.node;
    JoinedMeeting joined = join_meeting(
        {.find = [&] { return kind == ExchangeKind::gang ? read_gang(environment) : named_meeting(node, environment); },
         .own_addresses = mapped(listen_points_for(node.facts), &ListenPoint::address),
         .give_up = request.at(first_order_by),
         .limit = request.at(1)});
    Facts& facts = request.facts;
    if (!node.plan.shape.nodes) facts.job.nnodes = joined.exchange->size();
    if (facts.lookups.known())
        for (const std::string& text : joined.addresses)
            if (const std::optional<Address> address = Address::parse(text))
                add_once((*facts.lookups)[joined.host], *address);
    request.report = report_on(facts, request.criteria);
    return std::move(joined.exchange);
}

std::unique_ptr<Exchange> open_exchange(ExchangeKind kind, const Environment& environment, ClusterRequest& request) {
    if (is_served_by_first_node(kind)) return meet(kind, environment, request);
    if (kind == ExchangeKind::torch_store) return open_torch_store(environment, request.at(1));
    if (request.job_follows) require_addresses_exchanged_at_once(environment);
    return open_pmix(environment);
}

} // namespace

Report report_without_peers(const ClusterRequest& request, const std::string& exchange_error,
                            const std::vector<int>& missing) {
    Comparison comparison;
    comparison.add(make_digest(request.report, true, false), "");
    comparison.facts().exchanged = true;
    comparison.facts().exchange_error = exchange_error;
    comparison.facts().missing_ranks = missing;
    if (request.criteria.live) comparison.facts().all_reduce = Unknown{"not every rank was heard"};
    Report report = report_on_job(request.report, comparison, request.criteria);
    report.advice = request.report.advice; // nothing was agreed
    if (request.apply) report.advice.automatic.clear();
    return report;
}

void check_cluster(ExchangeKind kind, const Environment& environment, ClusterRequest request, const Publisher& publish,
                   const std::function<void(const ClusterDecision&)>& decided) {
    std::optional<int> published;
    const Publisher publish_once = [&](const Report& report) {
        return *(published = published ? *published : publish(report));
    };
    std::unique_ptr<Exchange> exchange;
    LeavingPlan leaving{.latest = request.at(1)};
    ClusterDecision decision;
    try {
        exchange = open_exchange(kind, environment, request);
        Member member(*exchange, request);
        if (exchange->rank() == 0) {
            Leader leader(*exchange, member, request);
            decision = leader.run(publish_once, leaving);
        } else {
            decision = follow(*exchange, member, request, publish_once, leaving);
        }
    } catch (const Unknown& failure) {
        decision = {.status = publish_once(report_without_peers(request, failure.reason)), .published = true};
    } catch (const InputError& error) {
        const std::string trouble = sformat("a peer sent rubbish: {}", error.what());
        decision = {.status = publish_once(report_without_peers(request, trouble)), .published = true};
    }
    decided(decision);
    leaving.soon = deadline_in(std::min(3.0, leaving_takes * request.timeout));
    if (exchange)
        attempt([&] {
            exchange->leave(leaving);
            return true;
        });
}

} // namespace preflight
