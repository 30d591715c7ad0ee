#include "job/launcher.h"
#include "job/python_environments.h"

namespace preflight::launcher_conda {

constexpr Grammar grammar{.valued = "name prefix cwd env root-prefix attach label rc-file",
                          .aliases = "n=name p=prefix e=env r=root-prefix a=attach"};

void read(Launch& launch) {
    const std::string tool = base_name(launch.program);
    LauncherOptions options = read_launcher_options(launch, grammar);
    if (launch.take() != "run") return;
    append(options.given, read_launcher_options(launch, grammar).given);
    if (options.has("clean-env")) launch.lose(tool + " replaces the environment");
    const std::string name = options.has("prefix") ? launch.absolute(options.text("prefix"))
                                                   : options.text("name", launch.text_of("CONDA_PREFIX", "base"));
    if (!enter_conda_environment(launch, name, options.text("root-prefix")))
        launch.lose_before(launch.next,
                           sformat("{}'s environment{} was not found", tool, is_known(name) ? " " + name : ""));
    for (const std::string& assignment : options.every("env")) launch.assign(assignment);
    if (options.has("cwd")) launch.folder = launch.absolute(options.text("cwd"));
    follow(launch);
}

const LauncherEntry entry({.names = "conda mamba micromamba", .read = read});

} // namespace preflight::launcher_conda
