#include "fuzz/targets.h"

#include "base/error.h"
#include "cli/options.h"
#include "cluster/messages.h"
#include "cluster/store_service.h"
#include "compare/comparison.h"
#include "facts/snapshot.h"
#include "os/files.h"
#include "plan/algorithms.h"
#include "probe/logs.h"
#include "probe/plugin_files.h"
#include "probe/probes.h"
#include "probe/software/elf_file.h"
#include "probe/software/loader_cache.h"
#include "probe/software/nccl_strings.h"
#include "probe/xml_files.h"
#include "report/formats.h"
#include "site/rulebook.h"
#include "site/site_tables.h"
#include "triage/dumps/tree.h"
#include "triage/ras/judge.h"
#include "triage/render.h"
#include "triage/triage.h"
#include "unit/stand_in_files.h"
#include "workloads/launches.h"
#include "workloads/manifests.h"

namespace preflight::fuzz {

const Criteria& criteria() {
    static const Rulebook catalogue;
    static const Criteria value{.catalogue = &catalogue, .traits_of = job_traits_of};
    return value;
}

const Facts& sample() {
    static const Facts facts = read_snapshot(*read_file("examples/healthy-h200.json"), "sample");
    return facts;
}

void show(const Report& report) {
    for (const std::string& format : names_of(Format{})) render(report, *value_named<Format>(format), {});
    render_paths(report, {});
}

template <class Parse>
void unless_refused(Parse parse) {
    try {
        parse();
    } catch (const InputError&) {
        return;
    }
}

void elf(const std::string& input) {
    const Fact<ElfFile> file = ElfFile::parse(input);
    if (!file.known()) return;
    file->exported("n");
    file->imported("n");
    file->code_of("ncclGetVersion");
    find_nccl_build(file->section(".rodata"));
    find_ofi_release(file->section(".rodata"));
    find_variable_names(file->section(".rodata"));
}

void conf(const std::string& input) {
    static Facts facts = sample();
    facts.config_files->conf["/etc/nccl.conf"] = parse_conf_file(input);
    const Plan plan = make_plan(facts);
    for (const Check& check : criteria().catalogue->checks())
        if (check.is_among({"env", "socket"}) &&
            !is_one_of(check.id, {"env.misspelt", "env.not-read"})) // those are slow
            evaluate(check, {facts, plan, criteria().profile, {}});
}

void topology(const std::string& input) {
    static Facts facts = sample();
    facts.config_files->xml[default_topology_file] = parse_xml_file(input);
    const Plan plan = make_plan(facts);
    map_node(facts, plan);
    attempt([&] {
        return criteria().catalogue->find("env.topology-refused")->run({facts, plan, criteria().profile, {}});
    });
}

void filters(const std::string& input) {
    for (const Version release : {Version{2, 18}, newest_source}) {
        const ReleaseBehaviour rules = behaviour_of(release);
        NameFilter::parse(input, 32, rules).admits("mlx5_0", 1);
        read_choice_list(input, rules.algorithms, rules);
    }
    slurm_task_counts(input);
    read_kernel_event(input, 100);
}

void follow_command(const Strings& command, const FileTexts& files) {
    const Job job = read_launch_line(command, {{"HOME", "/job"}}, StandInFiles(files)).job;
    plan_rendezvous({.job = job}, job.command_variables, plan_shape(job, job.command_variables));
}

void launch_line(const std::string& input) { follow_command(split(input, " "), {}); }

void script(const std::string& input) { follow_command({"bash", "t.sh", "-n", "2"}, {{"/job/t.sh", input}}); }

/// On a snapshot, where Slurm's model has a node to answer from.
void batch_job(const std::string& input) {
    StandInFiles node({{"/job/t.sh", input}, {"/job/t.py", "init_process_group()"}});
    node.is_stored_node = true;
    node.size = {.gpus = 4, .all_gpus = 4, .allowed_cpus = 8, .all_cpus = 8};
    const Job job = read_launch_line({"sbatch", "t.sh"}, {}, node).job;
    plan_rendezvous({.job = job}, job.command_variables, plan_shape(job, job.command_variables));
}

void job_files(const std::string& input) {
    for (const char* command :
         {"accelerate launch --config_file f t.py", "accelerate launch --config_file f.json t.py",
          "deepspeed -H f t.py", "deepspeed -H two t.py", "mpirun --hostfile f x", "uv run --env-file f x",
          "vllm serve m --config f", "torchrun t.py --job.config_file f.toml", "python f"})
        follow_command(words(command), {{"/job/f", input},
                                        {"/job/f.json", input},
                                        {"/job/f.toml", input},
                                        {"/job/.deepspeed_env", input},
                                        {"/job/two", "a slots=8\nb slots=8"}});
}

void manifest(const std::string& input) {
    for (const Workload& workload : read_manifests({{"/job/t.yaml", input}}).jobs)
        unless_refused([&] {
            for (const LaunchLine& role : launches_of(workload, {.gpus = 4, .all_gpus = 4}))
                plan_shape(role.job, role.job.command_variables);
        });
}

void snapshot(const std::string& input) {
    unless_refused([&] {
        const Facts facts = read_snapshot(input, "input");
        const Report report = report_on(facts, criteria());
        show(report);
        make_digest(report, true, true);
    });
}

void rules(const std::string& input) {
    static const Plan plan = make_plan(sample());
    unless_refused([&] {
        profile_text(parse_profile(input, "input", {{}, [](const std::string&) { return std::string(); }}));
    });
    unless_refused([&] {
        for (const Rule& rule : parse_rules(input, "input", {"site", "known"}))
            attempt([&] { return check_for(rule).run({sample(), plan, criteria().profile, {}}); });
    });
}

void site_settings(const std::string& input) {
    unless_refused([&] {
        const SiteTables site =
            read_site_tables(read_options({}, Defaults{.site_file_text = input}).site, {"rdma.port-down", "gpu.lost"});
        kind_of_node(site.kinds, sample());
        const SiteWaivers waivers(waivers_under(policy_of(Context::prolog), site), "2031-01-01");
        Finding finding{.subjects = {Subject::port("mlx5_1:1"), Subject::gpu(3)}, .id = "rdma.port-down"};
        if (!waivers.waive(finding, {"node07"})) waivers.explain_standing(finding, {"node07", "r1n02.example.com"});
    });
}

void peer_message(const std::string& input) {
    unless_refused([&] { ranks_in(read_message<Order>(input).ring, 1000); });
    unless_refused([&] { read_message<std::vector<RailEnds>>(input); });
    unless_refused([&] { read_message<JobConclusion>(input); });
    unless_refused([&] {
        Comparison comparison;
        comparison.add({.host = "other", .traits = {{Aspect::nccl, std::string("2.28.9")}}, .leads_node = true},
                       "rank 0");
        comparison.add(read_message<Digest>(input), "rank 1");
        comparison.facts().exchanged = true;
        comparison.facts().paths = read_message<TrialResults>(input).paths;
        show(report_on_job({}, comparison, criteria()));
    });
}

/// The input is pieces with a line of dashes between them. A piece's first byte says which caller sends the rest.
void served_store(const std::string& input) {
    constexpr std::string_view separator = "\n----\n";
    StoreService service({.size = 3, .pass = "pass"}, "own");
    std::array<Conversation, 4> callers;
    for (std::size_t start = 0; start < input.size();) {
        const std::size_t end = std::min(input.find(separator, start + 1), input.size());
        Conversation& caller = callers.at(static_cast<unsigned char>(input[start]) % callers.size());
        caller.input += input.substr(start + 1, end - start - 1);
        do {
            caller.output.clear();
            service.answer(caller);
        } while (!caller.output.empty());
        if (caller.is_over) {
            service.ended(caller);
            caller = {};
        }
        start = end + separator.size();
    }
}

void gang(const std::string& input) {
    attempt([&] { return meeting_of_gang({{"peers", input}, {"expected_count", "2"}, {"master_addr", "a"}}, "b"); });
}

void show(const triage::Diagnosis& diagnosis) {
    triage::diagnosis_text(diagnosis, 80, false);
    triage::diagnosis_json(diagnosis);
}

void logs(const std::string& input) {
    unless_refused([&] { show(triage::triage_buffer(input)); });
}

/// The input is one pickle, and then several ranks' dumps with a line of dashes between them.
void dumps(const std::string& input) {
    unless_refused([&] {
        triage::Tree tree;
        triage::read_pickle(input, tree);
    });
    constexpr std::string_view separator = "\n----\n";
    std::vector<triage::NamedBytes> files;
    for (std::string_view rest = input; !rest.empty() && files.size() < 8;) {
        const std::string_view dump = rest.substr(0, rest.find(separator));
        files.push_back({sformat("trace_{}", files.size()), triage::source_of(dump)});
        rest.remove_prefix(std::min(rest.size(), dump.size() + separator.size()));
    }
    unless_refused([&] { show(triage::triage_sources(files)); });
}

void ras(const std::string& input) {
    unless_refused([&] {
        const triage::RasStatus status = triage::read_ras_status(input);
        triage::JobState job{.watch = triage::Watch()};
        triage::add_ras(status, status, {}, job);
        show(triage::diagnose(std::move(job)));
    });
}

} // namespace preflight::fuzz

const std::map<std::string, void (*)(const std::string&)>& preflight::fuzz_targets() {
    static const std::map<std::string, void (*)(const std::string&)> targets = {
        {"elf", fuzz::elf},
        {"loader-cache", [](const std::string& input) { cached_paths(input, "libc.so.6"); }},
        {"conf", fuzz::conf},
        {"policy", [](const std::string& input) { parse_policy(input); }},
        {"topology", fuzz::topology},
        {"filters", fuzz::filters},
        {"launch-line", fuzz::launch_line},
        {"script", fuzz::script},
        {"batch-job", fuzz::batch_job},
        {"job-files", fuzz::job_files},
        {"manifest", fuzz::manifest},
        {"snapshot", fuzz::snapshot},
        {"rules", fuzz::rules},
        {"site-file", fuzz::site_settings},
        {"peer-message", fuzz::peer_message},
        {"served-store", fuzz::served_store},
        {"gang", fuzz::gang},
        {"logs", fuzz::logs},
        {"dumps", fuzz::dumps},
        {"ras", fuzz::ras},
    };
    return targets;
}
