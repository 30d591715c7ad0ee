#include "probe/plugin_files.h"

#include <re2/re2.h>
#include <unistd.h>

#include "job/secrets.h"
#include "nccl/variables.h"
#include "os/children.h"
#include "os/files.h"

namespace preflight {

std::vector<PolicyDemand> parse_policy(const std::string& text) {
    static const RE2 comment(R"re(("[^"\n]*")|#[^\n]*)re", RE2::Latin1);
    static const RE2 entry(R"(\benv_var\s*:?\s*\{([^{}]*)\})", RE2::Latin1);
    static const RE2 policy(R"(\bcheck_policy\s*:\s*POLICY_(ENFORCED|RECOMMENDED)\b)", RE2::Latin1);
    static const RE2 name(R"re(\bname\s*:\s*"(NCCL_\w+)")re", RE2::Latin1);
    static const RE2 value(R"re(\bvalue\s*:\s*"([^"\\\n]+)")re", RE2::Latin1);

    std::string bare = text;
    RE2::GlobalReplace(&bare, comment, "\\1");
    std::vector<PolicyDemand> demands;
    re2::StringPiece rest(bare);
    for (std::string fields, level; RE2::FindAndConsume(&rest, entry, &fields);) {
        PolicyDemand demand;
        // The checker's source is not public, so an entry of any other form is left to it.
        if (!RE2::PartialMatch(fields, policy, &level) || !RE2::PartialMatch(fields, name, &demand.name) ||
            !RE2::PartialMatch(fields, value, &demand.value))
            continue;
        if (!is_recorded_variable(demand.name) || variable_named(demand.name).type == ValueType::secret) continue;
        demands.push_back({demand.name, without_credentials(demand.value), level == "ENFORCED"});
    }
    return demands;
}

PluginFile read_plugin_file(const std::string& path) {
    note_step(path);
    if (access(path.c_str(), R_OK) != 0) return {.open_error = system_error_text()};
    if (!is_regular_file(path)) return {};
    return {.demands = parse_policy(read_file(path).value_or(""))};
}

} // namespace preflight
