#include "job/launcher.h"
#include "job/script.h"

namespace preflight::launcher_bash {

void read(Launch& launch) {
    ShellStart start{.program = launch.program};
    std::string letters; // those that say where the commands come from
    while (launch.at_option() || launch.peek().starts_with('+')) {
        const std::string word = launch.take();
        if (word == "--") break;
        if (word == "--login") letters += 'l';
        if (word == "--posix") append(start.options, {"-o", "posix"});
        if (is_one_of(word, {"--rcfile", "--init-file"})) launch.take();
        if (word.starts_with("--")) continue;
        for (const char letter : word.substr(1)) {
            if (has_text("cils", {&letter, 1}))
                letters += letter;
            else
                start.options.push_back({word.front(), letter});
            if (letter == 'o' || letter == 'O') start.options.push_back(launch.take());
        }
    }
    if (has_text(letters, "l") || has_text(letters, "i"))
        launch.pass_over("the shell's start-up files", Reach::software);
    if (has_text(letters, "c")) return follow_shell_line(launch, launch.take(), start);
    if (!launch.done() && !has_text(letters, "s")) {
        const std::string name = launch.take();
        const std::string on_path = launch.has_file(name) ? "" : launch.find_executable(name);
        return follow_script(launch, on_path.empty() ? name : on_path, start);
    }
    if (launch.done() && launch.input) return follow_shell_line(launch, std::string(*launch.input), start);
    launch.weigh(Weight::python);
    launch.lose("the shell reads its commands from its input");
}

const LauncherEntry entry({.names = "bash sh dash", .read = read});

} // namespace preflight::launcher_bash
