// "It worked yesterday."
#include "base/error.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/snapshot_input.h"
#include "cli/stored_node.h"
#include "report/diff_formats.h"

namespace preflight {
namespace {

Judgement judge_for_diff(const std::string& path, const Setup& setup, Options options, TimeBudget& budget) {
    options.snapshots = {path};
    std::optional<Facts> only;
    each_snapshot(options, budget, [&](Facts facts) {
        if (only) throw InputError(path + ": diff takes one snapshot from each file, and this holds several");
        only = std::move(facts);
    });
    for (const UnreadInput& input : std::exchange(only->unread_inputs, {})) complain(input.path + ": " + input.reason);
    return judge_snapshot(*only, criteria_for(*only, setup), setup, options);
}

} // namespace

Result run_diff(const Options& options, TimeBudget& budget) {
    const Strings& given = options.operands;
    if (given[0] == "-" && given[1] == "-")
        throw InputError(sformat("usage: {}; only one of them may be -, for stdin", options.subcommand->usage_line()));
    const Setup setup(options, budget);
    const Judgement good = judge_for_diff(given[0], setup, options, budget);
    const SnapshotDiff diff = diff_snapshots(good, judge_for_diff(given[1], setup, options, budget));
    const auto render_as = [diff](Format format, const Style& style) {
        return format == Format::json ? render_diff_json(diff) : render_diff_text(diff, style);
    };
    return {.render = render_as, .is_uneventful = diff.is_same(), .status = diff.is_same() ? 0 : 1};
}

} // namespace preflight
