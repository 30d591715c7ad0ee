#include "job/unknown_programs.h"

#include "job/agreement.h"
#include "job/launcher.h"
#include "job/script.h"

namespace preflight {
namespace {

bool holds_launch(const Strings& line) {
    for (std::size_t i = 0; i < line.size(); ++i)
        if (is_launch_at(line, i)) return true;
    return !line.empty() && line.front().ends_with(".sh");
}

bool trains_or_serves(const Launch& launch) {
    const auto counts_ranks = [](const std::string& word) {
        return starts_with_any(word, {"--nproc", "--nnodes", "--tensor-parallel", "--tensor_parallel"});
    };
    return launch.program.ends_with("train") || launch.program.ends_with("serve") ||
           is_one_of(launch.peek(), {"train", "pretrain", "finetune", "fit", "serve"}) ||
           any(launch.words, counts_ranks);
}

} // namespace

bool is_launch_at(const Strings& line, std::size_t at) {
    const auto word = [&](std::size_t after) { return at + after < line.size() ? line[at + after] : ""; };
    const std::string name = base_name(word(0));
    if (is_python_name(name)) return word(1).ends_with(".py") || is_one_of(word(1), {"-m", "-u"});
    const LauncherEntry::Hooks* hooks = LauncherEntry::named(name);
    return hooks != nullptr && hooks->is_launch != nullptr && hooks->is_launch(word(1));
}

void read_as_sent_elsewhere(Launch& launch, const std::function<void(Launch&)>& read) {
    if (launch.reading.lost) return;
    Launch job = launch;
    job.is_elsewhere = true;
    job.is_launched = false;
    job.node = unknown_part;
    job.stages.clear();
    read(job);
    judge_agreement(job);
    for (Objection& objection : job.reading.objections) {
        // That node may have other files.
        if (objection.kind == Objection::Kind::file && objection.ends_reading.value_or(false) &&
            !job.has_file(objection.place))
            continue;
        objection.ends_reading = false;
        launch.object(objection);
    }
}

void read_line_sent_elsewhere(Launch& launch, std::size_t from) {
    read_as_sent_elsewhere(launch, [&](Launch& job) {
        job.clear_variables();
        job.doubts.limits = job.doubts.variables = true; // any variable may be set there
        job.files.may_be_any = true;
        job.next = from;
        if (words(job.peek()).size() == 1) return follow(job);
        const std::string line = join(job.take_rest(), " ");
        follow_shell_line(job, line, {.program = "bash"});
    });
}

bool lose_launch_among_arguments(Launch& launch, std::size_t from) {
    const Strings& line = launch.words;
    for (std::size_t i = from; i < line.size(); ++i) {
        const bool is_shell_line = is_one_of(base_name(line[i]), {"bash", "sh"}) && i + 2 < line.size() &&
                                   line[i + 1].ends_with('c') && holds_launch(words(line[i + 2]));
        if (!is_shell_line && !is_launch_at(line, i)) continue;
        launch.weigh(Weight::python);
        read_line_sent_elsewhere(launch, i);
        launch.lose_before(i, "a program that is not known starts " + base_name(line[i]));
        return true;
    }
    return false;
}

void weigh_installed_command(Launch& launch, bool is_found) {
    launch.weigh(Weight::tool);
    if (lose_launch_among_arguments(launch, launch.next)) return;
    const bool may_be_function = !is_found && launch.doubts.limits;
    if (may_be_function || !trains_or_serves(launch)) return;
    launch.weigh(Weight::python);
    launch.pass_over("how this program starts its ranks");
}

bool is_chore(const std::string& program) {
    static const Strings chores =
        words("true false echo printf printenv test sleep cat head tail tee grep sort wc cut tr ls pwd date id whoami "
              "hostname uname nproc df free touch mkdir rmdir rm cp mv ln chmod sync kill nvidia-smi");
    const bool is_systems = !has_text(program, "/") || is_one_of(parent_path(program), {"/bin", "/usr/bin"});
    return is_systems && contains(chores, base_name(program));
}

bool is_nccl_test(const std::string& program) { return program.ends_with("_perf") || program.ends_with("_perf_mpi"); }

MainCommand main_command_of(const Launch& launch) {
    MainCommand command{.place = launch.where()};
    if (is_known(base_name(launch.program))) command.name = base_name(launch.program);
    if (launch.weight >= Weight::python || !launch.stages.empty() || is_python_name(command.name) ||
        is_nccl_test(command.name))
        return command;
    command.kind = launch.weight == Weight::none ? MainCommand::Kind::chore : MainCommand::Kind::unknown;
    return command;
}

} // namespace preflight
