// Judge jobs from their files, before they are queued.
#include <unistd.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/lint_nodes.h"
#include "cli/passages.h"
#include "cli/presenting.h"
#include "cli/stored_launch.h"
#include "job/secrets.h"
#include "job/shape.h"
#include "lint/job_file.h"
#include "lint/roles.h"
#include "nccl/variables.h"
#include "os/files.h"
#include "os/process.h"
#include "os/user_files.h"
#include "probe/job_files.h"
#include "report/lint_formats.h"
#include "shell/stand_in.h"
#include "workloads/launches.h"
#include "workloads/manifests.h"

namespace preflight {
namespace {

constexpr std::size_t largest_manifest = 16 << 20;

/// Such as the shell gives for <(...). It can be read only once.
bool is_descriptor(const std::string& path) {
    return starts_with_any(path, {"/dev/stdin", "/dev/fd/", "/proc/self/fd/"});
}

class Linter {
public:
    Linter(const Options& options, TimeBudget& budget)
        : options_(&options), setup_(options, budget), nodes_(options, setup_), folder_(real_path(".")) {
        setup_.criteria.context = Context::job;
    }

    LintReport lint_files() && {
        std::vector<JobFile> files;
        for (const std::string& name : options_->operands) {
            const std::string path = absolute_name(name);
            if (!texts_.emplace(path, "").second) continue;
            unless_unreadable(path, [&] {
                files.push_back(identify_job_file(path, read_operand(name)));
                texts_[path] = files.back().text;
            });
        }
        std::vector<ManifestFile> yaml;
        for (const JobFile& file : files)
            if (file.kind == JobFile::Kind::manifest) yaml.push_back({file.path, file.text});
        const Manifests manifests = read_manifests(yaml);
        for (const YamlError& error : manifests.errors) note_unread(error);
        for (const std::string& remark : manifests.unknown_kinds) lint_.remarks.push_back(short_name(remark));
        for (const JobFile& file : files) {
            if (file.kind == JobFile::Kind::script || file.kind == JobFile::Kind::batch_script)
                unless_unreadable(file.path, [&] { lint_script(file); });
            else if (file.kind == JobFile::Kind::compose)
                unless_unreadable(file.path, [&] { lint_compose(file, files); });
            for (const Workload& workload : manifests.jobs)
                if (workload.file == file.path) unless_unreadable(file.path, [&] { lint_workload(workload); });
        }
        return std::move(lint_);
    }

    LintReport lint_command() && {
        callers_ = process_environment();
        std::erase_if(callers_, [](const auto& variable) { return variable.first.starts_with("SLURM"); });
        const ScriptReading script = read_script({.command = options_->command, .is_queued = true});
        const std::string path = script.line.batch.script;
        TimeBudget budget{Seconds(options_->timeout)};
        const auto read = [&] {
            const bool is_pipe = path_exists(path) && !is_regular_file(path); // its bytes are for sbatch
            return is_pipe ? "" : read_input(path, largest_job_file);
        };
        const std::string text = path.empty() || is_descriptor(path) ? "" : within_budget(budget, path, read);
        if (is_gpu_job(script.line, text + "\n" + join(options_->command, " ")))
            add_job({.name = path.empty() ? base_name(options_->command.front()) : path, .place = path}, *script.node,
                    {script.line});
        return std::move(lint_);
    }

private:
    struct ScriptReading {
        const ExpectedNode* node = nullptr;
        LaunchLine line;
    };

    std::string absolute_name(const std::string& name) const {
        const std::string in_folder = (folder_ == "/" ? "" : folder_) + "/";
        if (name == "-") return in_folder + "<stdin>";
        if (is_descriptor(name)) return sformat("{}<{}>", in_folder, base_name(name));
        const Strings parts = words(name.starts_with('/') ? name : in_folder + name, "/");
        return "/" + join(filtered(parts, [](const std::string& part) { return part != "."; }), "/");
    }

    std::string short_name(const std::string& text) const { return with_short_paths(text, folder_); }

    std::string read_operand(const std::string& name) const {
        const auto read = [&] {
            const Fact<std::string> text =
                name == "-" ? read_all(STDIN_FILENO, largest_manifest) : read_file(name, largest_manifest);
            if (!text.known()) throw InputError(text.reason());
            return *text;
        };
        TimeBudget budget{Seconds(options_->timeout)};
        return name == "-" ? read() : within_budget(budget, name, read);
    }

    void note_unread(const YamlError& error) {
        lint_.unread.push_back({sformat("{}:{}", short_name(error.file), error.line), error.cause});
    }

    /// One bad file costs only itself.
    void unless_unreadable(const std::string& path, const std::function<void()>& work) {
        try {
            work();
        } catch (const BadLine& bad) {
            lint_.unread.push_back({sformat("{}:{}", short_name(path), bad.line), bad.cause});
        } catch (const YamlError& error) {
            note_unread(error);
        } catch (const InputError& error) {
            lint_.unread.push_back({short_name(path), error.what()});
        }
    }

    LaunchLine read_on(const ExpectedNode& node, JobQuestion question) const {
        question.host = node.facts.host.empty() ? stand_in(StandIn::host, 0) : node.facts.host;
        question.is_stored_node = true;
        question.size = node.size;
        question.nodes = options_->job.nnodes;
        question.environment = callers_;
        question.environment.insert(node.facts.environment.begin(), node.facts.environment.end());
        return JobReader(std::move(question), Seconds(options_->timeout)).finish();
    }

    /// The script names its partition, and that its node, which the script may ask about.
    ScriptReading read_script(const JobQuestion& question) {
        ScriptReading script{.node = &nodes_.usual(), .line = read_on(nodes_.usual(), question)};
        const ExpectedNode& node = nodes_.for_batch_job(script.line.batch.partition);
        return &node == script.node ? script : ScriptReading{.node = &node, .line = read_on(node, question)};
    }

    void lint_script(const JobFile& file) {
        const bool is_below = short_name(file.path) != file.path && !has_text(file.path, "/../");
        const OwnFiles own{.folder = is_below ? folder_ : parent_path(file.path), .texts = {{file.path, file.text}}};
        const ScriptReading script = read_script({.command = command_for(file), .files = own});
        if (is_gpu_job(script.line, file.text))
            add_job({.name = file.path, .place = file.path}, *script.node, {script.line});
    }

    void lint_workload(const Workload& workload) {
        const ExpectedNode& node = nodes_.for_machine_types(workload.machine_types);
        const std::vector<LaunchLine> roles = launches_of(workload, node.size);
        if (!roles.empty()) add_job({.name = workload.label(), .place = workload.place}, node, roles);
    }

    void lint_compose(const JobFile& file, const std::vector<JobFile>& files) {
        const OwnFiles own{.folder = parent_path(file.path), .texts = {{file.path, file.text}}};
        for (const Strings& command : commands_for_services(file, files)) {
            const LaunchLine line = read_on(nodes_.usual(), {.command = command, .files = own});
            if (is_gpu_service(line))
                add_job({.name = "service " + command.back(), .place = container_of(line.job)->place}, nodes_.usual(),
                        {line});
        }
    }

    Facts facts_for(const Foresight& job, const ExpectedNode& node, const LaunchLine& role) const {
        Facts facts = node.facts;
        facts.foresight = Foresight{.node = node.facts.foresight->node, .name = job.name, .place = job.place};
        facts.job = options_->job;
        // HOME would lead NCCL to a file that was not read.
        for (const auto& [name, value] : callers_)
            if (is_recorded_variable(name) && name != "HOME") facts.environment[name] = value;
        give_launch(facts, role);
        assume_granted_gpus(facts);
        add_choices_by_hardware(facts);
        if (!facts.software.known()) facts.job.reading->doubts.python = true;
        withhold_secrets(facts, setup_.variables_tested);
        return facts;
    }

    void add_job(const Foresight& job, const ExpectedNode& node, const std::vector<LaunchLine>& roles) {
        TimeBudget budget{Seconds(options_->timeout)};
        Criteria criteria = setup_.criteria;
        criteria.profile = node.profile;
        const SiteWaivers waivers = setup_.waivers.on_node(node.facts);
        criteria.waivers = waivers.empty() ? nullptr : &waivers;
        std::vector<Judgement> judgements;
        for (const LaunchLine& role : roles) {
            Facts facts = facts_for(job, node, role);
            if (facts.foresight->node == Foresight::Node::snapshot) setup_.site.consult(facts, criteria, budget);
            judgements.push_back(judge_node(facts, criteria));
        }
        Report report = report_of(merge_roles(std::move(judgements), criteria), criteria);
        report.node.reset();
        if (container_of(roles.front().job) != nullptr) report.advice = {}; // lines for a shell would not reach it
        add_passages(report, texts_, budget);
        shorten_paths(report, folder_);
        for (const Finding& finding : report.findings)
            if (const Check* check = setup_.catalogue.find(finding.id)) lint_.rules.emplace(check->id, *check);
        lint_.jobs.push_back(std::move(report));
    }

    const Options* options_;
    Setup setup_;
    LintNodes nodes_;
    std::string folder_;  ///< the working one
    Environment callers_; ///< its variables, if a command is judged
    FileTexts texts_;     ///< of the files on the command line
    LintReport lint_;
};

int lint_status(const LintReport& lint, const Options& options) {
    if (!lint.unread.empty()) return bad_input_status;
    const Report* stopped = first(lint.jobs, [](const Report& job) { return !job.go(); });
    return stopped != nullptr ? no_go_status(*stopped, options) : 0;
}

} // namespace

Result run_lint(const Options& options, TimeBudget& budget) {
    if (options.operands.empty() == options.command.empty())
        throw InputError(sformat("usage: {}; - is stdin. In place of the files, `-- sbatch ...` may follow",
                                 options.subcommand->usage_line()));
    if (options.snapshots.size() > 1) throw InputError("--from: lint takes one snapshot");
    const auto lint = std::make_shared<const LintReport>(
        options.command.empty() ? Linter(options, budget).lint_files() : Linter(options, budget).lint_command());
    for (const UnreadFile& file : lint->unread) complain(file.text());
    for (const std::string& remark : lint->remarks) complain(remark);
    if (lint->jobs.empty() && lint->unread.empty() && lint->remarks.empty() && !options.quiet) {
        const Strings names =
            mapped(options.operands, [](const std::string& name) { return name == "-" ? "stdin" : name; });
        complain(sformat("no GPU job in {}", names.empty() ? "this command" : prose_list(names)));
    }
    const auto render_as = [lint, is_quiet = options.quiet](Format format, Style style) {
        style.leaves_out_passes = is_quiet;
        return render_lint(*lint, format, style);
    };
    return {.render = render_as,
            .is_uneventful = all(lint->jobs, &Report::is_plain_go) && options.format != Format::sarif,
            .status = lint_status(*lint, options)};
}

} // namespace preflight
