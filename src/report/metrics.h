// Prometheus's text format. The names and labels are a promise: add, never rename or remove.
#pragma once

#include "compare/counters.h"
#include "compare/node_totals.h"
#include "engine/context.h"

namespace preflight {

struct Gauge {
    std::string_view name;
    std::string_view help;
};

struct Label {
    std::string_view name;
    std::string_view value;
};

/// Gathers samples in any order, and prints each gauge's together and each series once.
class Metrics {
public:
    explicit Metrics(Context context) : context_(context) {}

    /// The series' value, which starts at 0.
    std::uint64_t& sample(const Gauge& gauge, std::initializer_list<Label> labels = {});
    std::uint64_t& sample_of(const std::string& host, const Gauge& gauge, std::initializer_list<Label> labels = {});

    /// That a run has ended just now. One that judged snapshots has no host.
    void add_run(const std::string& host, bool could_judge);
    void add_counters(const std::string& host, const CounterReadings& readings);
    void add_node(const NodeTotals& node);
    void add_finding(const std::string& host, const Finding& finding);
    void add_waived(const std::string& host, const WaivedFinding& waived);

    std::string text() const;

private:
    struct Family {
        Gauge gauge;
        std::map<std::string, std::uint64_t> samples; ///< by their labels
    };

    Family& family_of(const Gauge& gauge);

    Context context_;
    std::vector<Family> families_;
};

} // namespace preflight
