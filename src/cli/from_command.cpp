// Judge snapshots: one alone, or several as one job.
#include "base/error.h"
#include "cli/commands.h"
#include "cli/presenting.h"
#include "cli/snapshot_input.h"
#include "cli/stored_node.h"
#include "compare/comparison.h"
#include "engine/advice_cache.h"
#include "report/node_drawing.h"

namespace preflight {
namespace {

/// Of each snapshot only its digest is kept, and for a page its drawing.
class SnapshotsOfJob {
public:
    SnapshotsOfJob(Setup& setup, const Options& options) : setup_(&setup), options_(&options) {
        setup.criteria.compares_nodes = true;
        setup.criteria.advice_cache = &advice_cache_;
    }

    Gathering judge(Facts& facts) {
        const Shape shape = plan_shape(facts.job, job_environment(facts));
        if (!shape.nodes) facts.job.nnodes = 2; // several, at any rate
        Report report = report_on_snapshot(std::move(facts), *setup_, *options_);
        if (!shape.nodes) report.plan.nodes.reset();
        if (!shape.nodes && !shape.world_size) report.plan.ranks.reset();
        Digest digest = make_digest(report, true, shape.local_rank.has_value());
        const std::string who = digest.rank >= 0 ? sformat("rank {}", digest.rank)
                                                 : sformat("local rank {}", shape.local_rank.value_or(Count{}).value);
        report.snapshots = {totals_of(report, true)};
        if (options_->writes(Format::html)) report.drawing = std::make_shared<const NodeDrawing>(drawing_of(report));
        report.node.reset(); // freed here, side by side, and not by the one thread that gathers
        return [this, report = std::move(report), digest = std::move(digest), who] { add(report, digest, who); };
    }

    Report conclude() const {
        if (options_->apply && !comparison_.advice().all_act_alike())
            throw InputError("--apply: these nodes need different changes, and one export cannot serve them all");
        Report job = report_on_job(*first_report_, comparison_, setup_->criteria);
        if (const auto* drawing = lookup(drawings_, host_at_fault(job))) job.drawing = *drawing;
        return job;
    }

private:
    void add(const Report& report, const Digest& digest, const std::string& who) {
        comparison_.add(digest, who);
        if (report.drawing) drawings_.try_emplace(report.host, report.drawing);
        advice_cache_.add(report.findings, report.advice);
        if (first_report_)
            append(first_report_->snapshots, report.snapshots);
        else
            first_report_ = report;
    }

    Setup* setup_;
    const Options* options_;
    AdviceCache advice_cache_;
    Comparison comparison_;
    std::optional<Report> first_report_;
    std::map<std::string, std::shared_ptr<const NodeDrawing>> drawings_; ///< by host, and only for a page
};

} // namespace

Report judge_one_snapshot(const Options& options, TimeBudget& budget) {
    const Setup setup(options, budget);
    std::optional<Report> report;
    each_snapshot(options, budget, [&](Facts facts) {
        if (report) throw InputError("--from: this takes one snapshot, and the file holds several");
        report = report_on_snapshot(std::move(facts), setup, options);
    });
    return *report;
}

int judge_snapshots(const Options& options, TimeBudget& budget) {
    Setup setup(options, budget);
    SnapshotsOfJob job(setup, options);
    std::optional<Report> only_report;
    work_on_snapshots(options, budget, [&](Facts& facts, bool is_only_one) -> Gathering {
        if (!is_only_one) return job.judge(facts);
        setup.criteria.compares_nodes = false;
        only_report = report_on_snapshot(std::move(facts), setup, options);
        only_report->snapshots = {totals_of(*only_report, true)};
        return [] {};
    });
    return present(only_report ? *only_report : job.conclude(), options, budget);
}

} // namespace preflight
