#include "cli/commands.h"

namespace preflight {
namespace {

std::vector<Subcommand> make_subcommands() { // NOLINT(readability-function-size): it is one table
    using enum Format;
    using Operands = Subcommand::Operands;
    const std::string job = " profile nnodes nproc-per-node node-rank communicators mesh parallel groups context ";
    const std::string probing = " program libnccl live dry-run ";
    const std::string judging = " checks-dir only skip require verbose ";
    const std::string deciding = " strict report-only fail-exit ";
    return {
        {.usage = "[OPTIONS]",
         .summary = "check this node",
         .reads_command = true,
         .formats = {text, json, brief, sh, dotenv, slurm, prometheus, html},
         .options = job + probing + judging + deciding + "apply keep cluster cluster-timeout from",
         .judges = true},
        {.name = "lint",
         .usage = "[OPTIONS] FILE...",
         .summary = "judge a job before it is queued",
         .details =
             "A FILE is a batch or shell script, a compose file, rendered Kubernetes YAML or JSON, or - for stdin. "
             "In their place, `-- sbatch ...` judges that line with your variables. It needs no GPU. The status is 1 "
             "if a job is a no-go, and 2 if a file cannot be read.",
         .operands = Operands::files,
         .reads_command = true,
         .formats = {text, json, sarif},
         .options =
             " profile nnodes nproc-per-node node-rank communicators mesh parallel groups from" + judging + deciding,
         .judges = true,
         .is_about_other_nodes = true,
         .run = run_lint},
        {.name = "topo",
         .usage = "[--from FILE]",
         .summary = "the paths that NCCL will see",
         .details = "A COMMAND after -- is read for its shape and variables, and is not started.",
         .reads_command = true,
         .formats = {text, json, html},
         .options = job + probing + judging + "from",
         .run = run_topo},
        {.name = "triage",
         .usage = "LOG...",
         .summary = "why did that job fail?",
         .details =
             "A LOG is a file, a folder, an archive, or - for stdin. With --running [HOST:PORT] it asks a job "
             "that is stuck now. The status is 1 if it finds a cause, 0 if the logs show no failure, and 2 if it "
             "cannot tell.",
         .operands = Operands::any,
         .formats = {text, json},
         .options = "running",
         .judges = true,
         .run = run_triage},
        {.name = "snapshot",
         .usage = "[OPTIONS]",
         .summary = "print this node's facts as JSON",
         .details = "It records the profile and the job's shape. A COMMAND after -- is read, and is not started.",
         .reads_command = true,
         .formats = {json},
         .options = job + probing + "checks-dir only skip",
         .run = run_snapshot},
        {.name = "fleet",
         .usage = "SNAPSHOT...",
         .summary = "which of these nodes are odd?",
         .details = "Each node is compared with its own kind. A SNAPSHOT is a file, a folder, or - for stdin. The "
                    "status is 1 if a node fails or is absent, and 2 if a "
                    "snapshot cannot be read.",
         .operands = Operands::snapshots,
         .formats = {text, json, prometheus, html},
         .options = job + judging + deciding + "from hosts",
         .judges = true,
         .is_about_other_nodes = true,
         .run = run_fleet},
        {.name = "diff",
         .usage = "GOOD BAD",
         .summary = "what changed between two snapshots?",
         .details = "One of them may be -, for stdin. The status is 1 if they differ, and 2 if one cannot be read.",
         .operands = Operands::two,
         .formats = {text, json},
         .options = job + judging,
         .judges = true,
         .is_about_other_nodes = true,
         .run = run_diff},
        {.name = "site",
         .usage = "[FILE]",
         .summary = "is the site's file right?",
         .details =
             "It checks FILE, or /etc/ncclpreflight.toml, and says which profile each node of --hosts or --from gets. "
             "The status is 1 for a mistake, and with --strict for a waiver that has ended or a table that matches no "
             "node.",
         .operands = Operands::any,
         .formats = {text, json},
         .options = "hosts from strict",
         .judges = true,
         .obeys_site_file = false,
         .run = run_site},
        {.name = "list",
         .summary = "the checks",
         .formats = {text, markdown},
         .options = "checks-dir",
         .run = run_list},
        {.name = "explain",
         .usage = "ID",
         .summary = "what a check or a family means",
         .operands = Operands::one,
         .options = "checks-dir",
         .run = run_explain},
        {.name = "profile list", .summary = "the built-in profiles", .run = run_profile_list},
        {.name = "profile show",
         .usage = "NAME",
         .summary = "print a profile that loads again",
         .operands = Operands::one,
         .options = "checks-dir",
         .run = run_profile_show},
        {.name = "profile learn",
         .usage = "[FILE...]",
         .summary = "write a profile of sound nodes",
         .details = "It learns from this node, or from what more than half of the snapshots in the FILEs agree on.",
         .operands = Operands::snapshots,
         .options = "context from hosts allow-faults",
         .run = run_profile_learn},
        {.name = "install",
         .usage = "DIR",
         .summary = "copy this binary there",
         .details = "This is for an init container that has no shell.",
         .operands = Operands::one,
         .run = run_install},
    };
}

} // namespace

bool Subcommand::has_option(const std::string& option) const {
    return is_one_of(option, {"format", "output", "quiet", "timeout", "help"}) || contains(words(options), option);
}

const std::vector<Subcommand>& subcommands() {
    static const std::vector<Subcommand> table = make_subcommands();
    return table;
}

const Subcommand& subcommand_for(const Strings& operands) {
    const Subcommand* named = first(subcommands(), [&](const Subcommand& subcommand) {
        const Strings name = words(subcommand.name);
        return !name.empty() && name.size() <= operands.size() &&
               std::equal(name.begin(), name.end(), operands.begin());
    });
    return named != nullptr ? *named : subcommands().front();
}

bool is_subcommand(const std::string& word) {
    return !word.empty() &&
           any(subcommands(), [&](const Subcommand& known) { return split(known.name, " ").front() == word; });
}

} // namespace preflight
