#include "env/neighbours.h"
#include "env/plugin_files.h"

namespace preflight::env_tuner_without_config {

constexpr const char* googles_variable = "NCCL_TUNER_CONFIG_PATH";
constexpr const char* nvidias_variable = "NCCL_TUNER_CONFIG_FILE";

/// `cause` says what is wrong with the configuration.
Finding cannot_start(const Extension& tuner, const std::string& cause) {
    return {.severity = Severity::fail,
            .owner = Owner::job,
            .subjects = {Subject::variable(googles_variable)},
            .message = sformat("NCCL will load the tuner {}, and {}. Without its configuration that tuner fails to "
                               "start, and NCCL with it.",
                               tuner.path, cause),
            .fix = sformat("have {} name this machine's tuner configuration, or set NCCL_TUNER_PLUGIN=none",
                           googles_variable),
            .cures = {{.set = {{"NCCL_TUNER_PLUGIN", "none"}}, .cost = "NCCL tunes itself, which can be slower"}}};
}

Outcome run(const Input& in) {
    const ExtensionChoice choice = plan_extension(ExtensionKind::tuner, in.plan);
    if (!choice.usable()) return not_applicable("NCCL loads no tuner plugin");
    const Extension& tuner = *choice.found;
    const bool needs_file = contains(tuner.variables, googles_variable);
    if (needs_file && in.plan.settings.text(googles_variable).empty())
        return cannot_start(tuner, sformat("{} is unset", googles_variable));
    for (const std::string name : {googles_variable, nvidias_variable}) {
        const Setting* named = in.setting(name);
        if (named == nullptr || named->value.empty()) continue;
        const std::string& error = file_named_by(*named, in).open_error;
        if (error.empty()) continue;
        if (needs_file && name == googles_variable)
            return cannot_start(tuner, sformat("{} cannot be read: {}", named->describe(), error));
        Finding finding = finding_on(*named, Severity::warn,
                                     sformat("cannot be read: {}. The tuner {} will not get it", error, tuner.path));
        finding.fix = "provide the file, or " + finding.fix;
        return finding;
    }
    return passed();
}

const Registration registration({
    .id = "env.tuner-without-config",
    .summary = "A tuner plugin will load without its configuration",
    .explanation = "NCCL loads any libnccl-tuner.so on the library path unasked, and fails if the tuner does. Google "
                   "Cloud's, which GKE mounts beside the driver, fails without NCCL_TUNER_CONFIG_PATH.",
    .needs = need::variables,
    .run = run,
});

} // namespace preflight::env_tuner_without_config
