#include "job/launcher.h"
#include "job/unknown_programs.h"

namespace preflight::launcher_unfollowed {

// Programs that start a command in a way that is not followed.

/// What sudo does to limits and paths is nothing to a container.
bool starts_engine(Launch& launch) {
    const bool keeps_variables = launch.peek() == "-E";
    const std::size_t at = launch.next + (keeps_variables ? 1 : 0);
    if (at >= launch.words.size() || !is_one_of(launch.words[at], {"docker", "podman", "nerdctl"})) return false;
    if (!keeps_variables) launch.clear_variables();
    launch.next = at;
    return true;
}

void read(Launch& launch) {
    const std::string name = base_name(launch.program);
    if (name == "sudo" && starts_engine(launch)) return follow(launch);
    launch.weigh(Weight::own_program);
    launch.reading.submits = is_one_of(name, {"salloc", "qsub", "bsub", "ssh", "pdsh", "clush", "kubectl"});
    const std::string why = sformat("what {} starts is not followed", name);
    for (std::size_t i = launch.next; i < launch.words.size(); ++i) {
        const Strings inner = words(launch.words[i]);
        if (!any(inner, starts_a_job)) continue;
        const bool starts_ranks = any(inner, [](const std::string& word) {
            const LauncherEntry::Hooks* hooks = LauncherEntry::named(base_name(word));
            return hooks != nullptr && hooks->starts_ranks;
        });
        launch.weigh(starts_ranks ? Weight::hidden : Weight::python);
        if (launch.reading.submits && name != "salloc") read_line_sent_elsewhere(launch, i);
        return inner.size() == 1 ? launch.lose_before(i, why) : launch.lose(why);
    }
    launch.lose(why);
    if (is_one_of(name, {"qsub", "bsub"})) launch.weigh(Weight::python);
}

const LauncherEntry entry({.names = "salloc qsub bsub jsrun aprun flux ssh pdsh clush ds_ssh kubectl horovodrun "
                                    "make just xargs parallel sudo su runuser tmux screen chroot nsenter "
                                    "poetry pipenv pdm hatch pixi uvx pipx tox zsh ksh csh tcsh fish",
                           .read = read});

} // namespace preflight::launcher_unfollowed
