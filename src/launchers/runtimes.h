// What the readers of container runtimes share.
#pragma once

#include "job/container.h"
#include "job/launcher.h"

namespace preflight {

struct ContainerLine {
    LauncherOptions options;
    std::string image;
    bool has_unread = false; ///< a computed word stands among the options
};

/// Reads the options and the image. A computed word is the image if what follows it can only be the command.
inline ContainerLine read_container_line(Launch& launch, const Grammar& grammar) {
    const auto goes_on = [&] {
        const std::string next = launch.peek();
        if (launch.at_option())
            return !next.starts_with("--") ||
                   starts_with_any(next,
                                   {"--gpus",   "--net",  "--ipc",    "--name",   "--rm",      "--env",     "--shm",
                                    "--ulimit", "--priv", "--device", "--volume", "--mount",   "--cap",     "--entry",
                                    "--bind",   "--nv",   "--user",   "--work",   "--runtime", "--security"});
        const bool has_more = launch.next + 1 < launch.words.size();
        const bool is_image = next.ends_with(".sif") || has_text(base_name(next), ":");
        return words(next).size() == 1 && (is_image || (has_more && is_wholly_unknown(next)));
    };
    ContainerLine line;
    while (true) {
        append(line.options.given, read_launcher_options(launch, grammar).given);
        line.image = launch.take();
        if (is_one_word(line.image) || !goes_on()) return line;
        line.has_unread = true;
    }
}

/// Does nothing unless srun's or sbatch's options, or pyxis's variables, ask for one.
void enter_slurm_container(Launch& launch, const LauncherOptions& options, const std::string& batch_script = "");
/// Called with `docker compose` taken from the line.
void read_compose(Launch& launch);

} // namespace preflight
