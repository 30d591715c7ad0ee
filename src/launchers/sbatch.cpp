#include "job/launcher.h"
#include "job/script.h"
#include "shell/script.h"

namespace preflight::launcher_sbatch {

constexpr Grammar grammar{.switches =
                              "H O Q W k s v contiguous exclusive hold no-kill no-requeue overcommit oversubscribe "
                              "parsable quiet reboot requeue spread-job test-only use-min-nodes verbose wait",
                          .aliases = "N=nodes n=ntasks D=chdir tasks-per-node=ntasks-per-node"};

/// Those before the script's first command.
Strings directives_of(const std::string& script) {
    Strings directives;
    for (const std::string& line : words(script, "\r\n")) {
        if (!trim(line).empty() && !trim(line).starts_with('#')) break;
        if (line.starts_with("#SBATCH")) append(directives, words(split(line.substr(line.find('H') + 1), "#").front()));
    }
    return directives;
}

/// As the batch script will find them.
void set_job_variables(Launch& launch, const LauncherOptions& options) {
    launch.leave_to_launcher("SLURM_NNODES SLURM_JOB_NUM_NODES SLURM_JOB_NODELIST SLURM_NODELIST SLURM_JOB_NAME "
                             "SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE SLURM_CPUS_PER_TASK SLURM_TASKS_PER_NODE");
    for (const char* name : {"SLURM_JOB_ID", "SLURM_NODEID", "SLURM_PROCID"}) launch.set(name, "0");
    launch.set("SLURM_SUBMIT_DIR", launch.folder);
    const std::optional<int> nodes = options.has("ntasks") ? options.count("nodes") : options.count("nodes", 1);
    const std::optional<int> each = options.count("ntasks-per-node");
    for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"})
        if (nodes) launch.set(name, std::to_string(*nodes));
    if (each) launch.set("SLURM_NTASKS_PER_NODE", std::to_string(*each));
    if (nodes && each) {
        launch.set("SLURM_NTASKS", std::to_string(std::int64_t{*nodes} * *each));
        launch.set("SLURM_TASKS_PER_NODE", sformat("{}(x{})", *each, *nodes));
    }
    if (options.has("ntasks")) launch.set("SLURM_NTASKS", options.text("ntasks"));
    if (upper(options.text("export")) == "NONE") launch.set("SLURM_EXPORT_ENV", "NONE");
    if (options.has("chdir")) launch.folder = launch.absolute(options.text("chdir"));
}

/// The script runs on another node, so it is followed only on a snapshot of one.
void read(Launch& launch) {
    const LauncherOptions typed = read_launcher_options(launch, grammar);
    launch.weigh(Weight::python);
    if (!launch.surroundings->is_stored_node || typed.has("wrap") || launch.done()) {
        launch.reading.submits = true;
        return launch.lose("sbatch starts the job later, on nodes of Slurm's choice");
    }
    const std::string path = launch.absolute(launch.take());
    const std::string text = launch.read_if_there(path).value_or("");
    if (launch.read_if_there(path) == "")
        return launch.refuse_file(path, path + " is empty, so sbatch will refuse it.");
    if (text.starts_with(byte_order_mark) || has_text(text, "\r\n"))
        return launch.refuse_file(
            path,
            sformat("{} {}, so sbatch will refuse it.", path,
                    text.starts_with(byte_order_mark) ? "has a byte-order mark before its #!" : "has CRLF line ends"),
            "convert it with dos2unix");
    LauncherOptions options = options_among(directives_of(text), grammar);
    append(options.given, typed.given);
    if (options.has("container-image")) launch.lose("sbatch starts the job in a container");
    if (!is_one_of(upper(options.text("export", "ALL")), {"ALL", "NONE"}))
        launch.pass_over("sbatch's --export", Reach::anything);
    set_job_variables(launch, options);
    follow_script(launch, path);
}

/// A batch script that is tried on a snapshot with `bash` will have these by the time that it runs.
void inspect_script(Launch& launch, const std::string& text) {
    if (launch.surroundings->is_stored_node && has_text(text, "#SBATCH") && launch.variable("SLURM_JOB_ID") == nullptr)
        launch.leave_to_launcher("SLURM_NNODES SLURM_JOB_NUM_NODES SLURM_NTASKS SLURM_NODEID SLURM_PROCID SLURM_JOB_ID "
                                 "SLURM_JOB_NODELIST SLURM_NODELIST SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE");
}

const LauncherEntry entry({.names = "sbatch", .read = read, .inspect_script = inspect_script});

} // namespace preflight::launcher_sbatch
