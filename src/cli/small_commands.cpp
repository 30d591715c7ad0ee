// The commands that take only a few lines.
#include <ctime>

#include <sys/auxv.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/setup.h"
#include "facts/snapshot.h"
#include "os/files.h"
#include "os/output_file.h"
#include "os/user_files.h"
#include "report/manual.h"

namespace preflight {
namespace {

Report judge_for_paths(const Options& options, TimeBudget& budget) {
    if (!options.snapshots.empty()) return judge_one_snapshot(options, budget);
    std::optional<Setup> setup;
    const Facts facts = look_at_node(options, setup, budget);
    return report_on(facts, setup->criteria);
}

} // namespace

Result run_snapshot(const Options& options, TimeBudget& budget) {
    std::optional<Setup> setup;
    Facts facts = look_at_node(options, setup, budget);
    facts.taken_at = static_cast<std::uint64_t>(std::time(nullptr));
    return plain_result(write_snapshot(facts) + "\n");
}

Result run_topo(const Options& options, TimeBudget& budget) {
    return {.render = [report = judge_for_paths(options, budget)](Format format, const Style& style) {
        return format == Format::text ? render_paths(report, style) : render(report, format, style);
    }};
}

Result run_list(const Options& options, TimeBudget& budget) {
    const auto setup = std::make_shared<const Setup>(without_criteria(options), budget);
    return {.render = [setup](Format format, const Style& style) {
        if (format == Format::markdown) return checks_page(setup->catalogue);
        return list_checks(setup->catalogue, style.is_terminal ? style.width : SIZE_MAX);
    }};
}

Result run_explain(const Options& options, TimeBudget& budget) {
    const auto setup = std::make_shared<const Setup>(without_criteria(options), budget);
    return {.render = [setup, name = options.operands.front()](Format, const Style& style) {
        return explain(setup->catalogue, name, style.width);
    }};
}

Result run_install(const Options& options, TimeBudget& budget) {
    constexpr std::size_t largest_binary = 1 << 30;
    constexpr unsigned open_to_all = 0755; // the main container may run as another user
    const std::string& folder = options.operands.front();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it
    const auto* started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    const char* self = path_exists("/proc/self/exe") ? "/proc/self/exe" : started_as;
    const std::string binary = read_input(self, largest_binary);
    within_budget(budget, folder, [&] {
        umask(022);
        make_folder(folder, open_to_all);
        write_output(folder + "/ncclpreflight", binary, open_to_all);
        return "";
    });
    Result result = plain_result(printable(sformat("installed {}/ncclpreflight", folder)) + "\n");
    result.is_uneventful = true;
    return result;
}

} // namespace preflight
