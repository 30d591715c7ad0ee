// "It worked yesterday."
#include "base/error.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/several_formats.h"
#include "cli/snapshot_input.h"
#include "cli/stored_node.h"
#include "report/diff_formats.h"

namespace preflight {
namespace {

Judgement judge_for_diff(const std::string& path, const Setup& setup, Options options, TimeBudget& budget) {
    options.snapshots = {path};
    options.apply = false;
    std::optional<Facts> only;
    each_snapshot(options, budget, [&](Facts facts) {
        if (only) throw InputError(path + ": diff takes one snapshot from each file, and this holds several");
        only = std::move(facts);
    });
    for (const UnreadInput& input : std::exchange(only->unread_inputs, {})) complain(input.path + ": " + input.reason);
    return judge_snapshot(*only, setup, options);
}

} // namespace

int run_diff(const Options& options, TimeBudget& budget) {
    const Strings& given = options.operands;
    if (given.size() != 3 || !options.snapshots.empty() || !options.command.empty() ||
        (given[1] == "-" && given[2] == "-"))
        throw InputError("usage: ncclpreflight diff GOOD BAD; one of the two snapshots may be -, for stdin");
    require_formats(options, {Format::text, Format::json});
    const Setup setup(options, budget);
    const Judgement good = judge_for_diff(given[1], setup, options, budget);
    const SnapshotDiff diff = diff_snapshots(good, judge_for_diff(given[2], setup, options, budget));
    const bool written = write_formats(options, budget, diff.changes.empty(), [&](Format format, const Style& style) {
        return format == Format::json ? render_diff_json(diff) : render_diff_text(diff, style);
    });
    if (!written) return bad_input_status;
    return diff.changes.empty() ? 0 : 1;
}

} // namespace preflight
