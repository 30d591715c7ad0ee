#pragma once

#include <memory>

#include "engine/advice.h"
#include "engine/blind_spots.h"
#include "engine/survey.h"

namespace preflight {

enum class Verdict { pass, warn, fail };
VALUES(Verdict, "pass", "warn", "fail")

enum class Decision { go, no_go, no_go_not_enforced };

/// A node as one context sees it, and what NCCL will do there. The plan points into the facts, so it is not copied.
struct PlannedNode {
    PlannedNode(Context context, Facts all_facts)
        : facts(as_seen_from(context, std::move(all_facts))), plan(make_plan(facts)) {}
    PlannedNode(const PlannedNode&) = delete;
    PlannedNode& operator=(const PlannedNode&) = delete;

    Facts facts;
    Plan plan;
};

/// What was found on a node, or on a job's nodes together, and what follows from it.
struct Judgement {
    std::shared_ptr<const PlannedNode> node; ///< of several, the first
    std::string host;
    std::string profile;
    Context context = Context::job;
    int nodes_checked = 1;
    std::vector<Finding> findings;
    std::vector<WaivedFinding> waived; ///< moved out of `findings`: they count towards nothing
    std::vector<CheckResult> checks;
    std::vector<BlindSpot> blind_spots;
    Advice advice;
    Changes applied; ///< what --apply changed before this was judged
    Decision decision = Decision::go;
    Strings not_applied; ///< what --apply left undone, and why

    /// Whether the job may start.
    bool go() const { return decision != Decision::no_go; }
    /// Whether all was seen that a GO would rest on.
    bool sure() const { return blind_spots.empty(); }
    /// Whether there is nothing that a person must read.
    bool is_plain_go() const { return verdict() == Verdict::pass && sure(); }
    Verdict verdict() const;
    std::size_t count(Severity severity) const;
    std::size_t count(Status status) const;
    /// What an exporting format hands on. After --apply this is about the cured job, and these are what cured it.
    const Changes& exports() const { return applied.empty() ? advice.automatic : applied; }
};

Judgement judge_node(Facts facts, const Criteria& criteria);
/// The judgement after this node's share of the advice, if that is a go; otherwise `before`.
Judgement judge_with_advice(const Facts& facts, const Criteria& criteria, const Judgement& before);

/// The findings that make it a no-go.
std::vector<Finding> blockers(const std::vector<Finding>& findings, const Criteria& criteria);
Decision decide(const std::vector<Finding>& findings, const Criteria& criteria);

} // namespace preflight
