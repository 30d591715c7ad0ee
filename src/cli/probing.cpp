#include "cli/probing.h"

#include "base/error.h"
#include "cli/io.h"
#include "live/trials.h"
#include "probe/node.h"
#include "probe/software/program.h"

namespace preflight {
namespace {

Strings unneeded_probes(const Options& options) {
    // Of the probes that can be slow, those that a family's checks never read.
    const std::map<std::string, Strings> unread = {{"binding", {"verbs", "log", "host name"}},
                                                   {"gpu", {"verbs", "host name"}},
                                                   {"nccl", {"verbs", "log", "host name"}},
                                                   {"nvls", {"verbs", "log", "host name"}},
                                                   {"shm", {"verbs", "log", "host name"}},
                                                   {"socket", {"NVML", "CUDA", "log"}},
                                                   {"limits", {"log"}},
                                                   {"env", {"log"}}};
    const Standard& standard = options.standard;
    Strings unneeded;
    if (!standard.only.empty() && options.operands.empty() && !options.cluster) {
        unneeded = {"NVML", "CUDA", "verbs", "log", "host name"};
        Strings names = standard.only;
        append(names, standard.require);
        for (const std::string& name : names)
            std::erase_if(unneeded, [&](const std::string& probe) {
                return !unread.contains(family_of(name)) || !contains(unread.at(family_of(name)), probe);
            });
    }
    if (!out_of_reach(Scope::job, standard.context).empty()) unneeded.emplace_back("library");
    if (standard.context == Context::prolog) add_once(unneeded, "host name");
    return unneeded;
}

Trials try_hardware(const Facts& facts, const Options& options, const Profile& profile) {
    const Context context = options.standard.context;
    const auto wanted = [&](const std::string& id) {
        return options.standard.selects(id) && (id == "live.nvls-bind" || out_of_reach(Scope::job, context).empty());
    };
    const auto announce = [](const std::string& trial) { show_progress(sformat("trying {}...", trial)); };
    Facts granted = as_seen_from(context, facts);
    if (context == Context::prolog) // the other GPUs may be another job's
        granted.environment["CUDA_VISIBLE_DEVICES"] = job_environment(facts)["CUDA_VISIBLE_DEVICES"];
    Trials trials = run_trials(granted, profile, {Seconds(options.timeout), wanted, announce});
    show_progress("");
    return trials;
}

} // namespace

Facts probe_as_asked(const Options& options, const std::function<const Profile&()>& profile, const LaunchShare* share) {
    if (!options.program.empty() && find_executable(options.program, process_environment()).empty())
        throw InputError(sformat("--program: {} is not found", options.program));
    const auto probe = [&](const Facts* earlier) {
        Facts facts =
            probe_node({options.job, options.command, options.program, Seconds(options.timeout),
                        options.standard.context == Context::prolog, unneeded_probes(options), earlier, profile});
        if (options.live) facts.trials = earlier != nullptr ? earlier->trials : try_hardware(facts, options, profile());
        return facts;
    };
    const int deadlines = options.live ? 4 : 1; // the probes', and one for each trial
    return share != nullptr ? share->probe_once(probe, Seconds(deadlines * options.timeout + 2)) : probe(nullptr);
}

} // namespace preflight
