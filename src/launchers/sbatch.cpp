#include <utility>

#include "job/script.h"
#include "job/slurm.h"
#include "job/unknown_programs.h"
#include "launchers/runtimes.h"
#include "shell/script.h"
#include "shell/stand_in.h"

namespace preflight::launcher_sbatch {

constexpr std::string_view directive = "#SBATCH";

/// Quotes and backslashes keep a word together, and nothing is expanded.
Strings words_of_directive(std::string_view line) {
    Strings found;
    std::string word;
    char quote = 0;
    for (std::size_t at = 0; at < line.size() && (quote != 0 || line[at] != '#'); ++at) {
        const char letter = line[at];
        if (letter == '\\') {
            if (++at < line.size()) word += line[at];
        } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
            quote = quote != 0 ? '\0' : letter;
        } else if (quote != 0 || !has_text(" \t\r", {&letter, 1})) {
            word += letter;
        } else if (!word.empty()) {
            found.push_back(std::exchange(word, ""));
        }
    }
    if (!word.empty()) found.push_back(word);
    return found;
}

bool shapes_job(const LauncherOption& option) {
    return starts_with_any(option.name, {"nodes", "ntasks", "gpus", "gres"});
}

void refuse(Launch& launch, const std::string& place, const std::string& why, const char* fix) {
    launch.object({.kind = Objection::Kind::slurm,
                   .place = place,
                   .text = sformat("The #SBATCH line at {} {}, so sbatch will refuse the script.", place, why),
                   .fix = fix});
}

/// sbatch stops reading them at the script's first command. `path` is empty for a script that is no file.
LauncherOptions read_directives(Launch& launch, const std::string& text, const std::string& path) {
    LauncherOptions options;
    int number = 0;
    int first_command = 0;
    for (const std::string& line : split(text, "\n")) {
        ++number;
        if (first_command == 0 && !trim(line).empty() && !trim(line).starts_with('#')) first_command = number;
        if (first_command != 0 && has_text(line, "<<")) break; // it may write another script
        if (!line.starts_with(directive)) continue;
        const std::string place = path.empty() ? launch.where() : sformat("{}:{}", path, number);
        Launch reader;
        reader.words = words_of_directive(std::string_view(line).substr(directive.size()));
        const LauncherOptions given = read_launcher_options(reader, sbatch_grammar());
        if (first_command != 0) {
            if (!any(given.given, shapes_job)) continue;
            launch.object({.kind = Objection::Kind::slurm,
                           .harm = Objection::Harm::possible,
                           .place = place,
                           .text = sformat("sbatch stops reading #SBATCH lines at the first command, on line {}, so it "
                                           "ignores the one at {}.",
                                           first_command, place),
                           .fix = "move it above the first command"});
            break;
        }
        if (is_one_of(lower(reader.peek()), {"hetjob", "packjob"})) {
            launch.lose("the job has several components");
            break;
        }
        // A plugin's option may be a switch or not, and a computed word may be anything.
        if (!reader.done() && is_known(line))
            refuse(launch, place, "has a word that is no option", "quote a value that has blanks");
        if (any(given.given,
                [](const LauncherOption& option) { return shapes_job(option) && has_text(option.value, "$"); }))
            refuse(launch, place, "has a variable in a count, and nothing expands it",
                   "give the count on sbatch's own line");
        for (const LauncherOption& option : given.given) options.given.push_back({option.name, option.value, place});
    }
    return options;
}

/// Without its line, a script that gives no count of nodes or tasks may be meant for any number of nodes.
void leave_nodes_to_submitter(const Launch& launch, LauncherOptions& options) {
    if (const std::optional<int> nodes = launch.surroundings->nodes)
        options.given.push_back({"nodes", std::to_string(*nodes)});
    else if (!options.has("nodes") && !options.has("ntasks") && !options.has("gpus"))
        options.given.push_back({"nodes", unknown_part});
}

/// Its line beats its variables, and those beat the script.
LauncherOptions options_for(Launch& launch, const std::string& text, const std::string& path,
                            const LauncherOptions& typed) {
    LauncherOptions options = read_directives(launch, text, path);
    for (const std::string& name : words("gres gpus gpus-per-node gpus-per-task gpu-bind export partition"))
        if (const std::string* value = launch.variable("SBATCH_" + upper(join(split(name, "-"), "_"))))
            options.given.push_back({name, *value});
    append(options.given, typed.given);
    if (!launch.surroundings->knows_caller) leave_nodes_to_submitter(launch, options);
    return options;
}

void apply_export(Launch& launch, const std::string& list) {
    const Strings items = words(list, ",");
    // Without ALL, the job starts from the user's login environment.
    if (!any(items, [](const std::string& item) { return upper(item) == "ALL"; })) {
        if (upper(list) != "NONE") launch.pass_over("sbatch's --export", Reach::anything);
        launch.variables.put("SLURM_EXPORT_ENV",
                             {.items = {list}, .assigned = upper(list) == "NONE"}); // it may hold secrets
    } else if (!is_laid_out(list)) {
        launch.pass_over("sbatch's --export", Reach::anything);
    }
    for (const std::string& item : items)
        if (is_known(split(item, "=").front())) launch.assign(item);
}

void follow_job(Launch& launch, const LauncherOptions& typed) {
    const bool is_file = !typed.has("wrap") && !launch.done();
    const std::string path = is_file ? launch.absolute(launch.take()) : "";
    const std::string text =
        is_file ? launch.read_if_there(path).value_or("") : typed.text("wrap", launch.input.value_or(unknown_part));
    launch.batch.script = path;
    if (is_file && launch.read_if_there(path) == "")
        return launch.refuse_file(path, path + " is empty, so sbatch will refuse it.");
    if (is_file && (text.starts_with(byte_order_mark) || has_text(text, "\r\n")))
        return launch.refuse_file(
            path,
            sformat("{} {}, so sbatch will refuse it.", path,
                    text.starts_with(byte_order_mark) ? "has a byte-order mark before its #!" : "has CRLF line ends"),
            "convert it with dos2unix");
    const bool was_lost = launch.reading.lost.has_value();
    const LauncherOptions options = options_for(launch, typed.has("wrap") ? "" : text, path, typed);
    if (const std::string partition = options.text("partition"); is_known(partition))
        launch.batch.partition = partition;
    if (contains(launch.words, ":")) launch.lose("the job has several components");
    if (launch.reading.lost && !was_lost) return;
    const std::string place = std::exchange(launch.place, is_file && !text.empty() ? path : launch.place);
    if (!text.empty()) allocate(launch, options);
    launch.place = place;
    apply_export(launch, options.text("export", "ALL"));
    if (options.has("chdir")) launch.folder = launch.absolute(options.text("chdir"));
    enter_slurm_container(launch, options, path);
    if (is_file) return follow_script(launch, path);
    follow_shell_line(launch, text, {.program = "bash"});
}

/// The script runs on another node. Without a snapshot of one, only what needs no node is judged.
void read(Launch& launch) {
    const LauncherOptions typed = read_launcher_options(launch, sbatch_grammar());
    launch.weigh(Weight::python);
    if (launch.surroundings->is_stored_node && !launch.is_elsewhere) return follow_job(launch, typed);
    read_as_sent_elsewhere(launch, [&](Launch& job) {
        job.node = stand_in(StandIn::host, 0);
        follow_job(job, typed);
    });
    launch.reading.submits = true;
    launch.lose("sbatch starts the job later, on nodes of Slurm's choice");
}

/// A batch script that is tried on a snapshot with `bash` is taken as sbatch would start it.
void inspect_script(Launch& launch, const std::string& text) {
    if (!launch.surroundings->is_stored_node || !has_text(text, "\n#SBATCH") ||
        launch.variable("SLURM_JOB_ID") != nullptr || has_text(text, "sbatch ") || !launch.stages.empty())
        return;
    const LauncherOptions options = options_for(launch, text, "", {});
    if (!launch.reading.lost) allocate(launch, options);
}

const LauncherEntry entry({.names = "sbatch", .read = read, .inspect_script = inspect_script});

} // namespace preflight::launcher_sbatch
