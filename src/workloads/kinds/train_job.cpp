// Kubeflow Trainer: the runtime's JobSet, with the TrainJob laid over it.
#include "workloads/kinds/kinds.h"
#include "workloads/pod_grants.h"

namespace preflight {
namespace {

constexpr const char* trainer_container = "node";

/// It is made if the table lacks it.
Yaml& field_for_writing(Yaml& table, std::string_view path) {
    const std::string key(path.substr(0, path.find('.')));
    table.kind = Yaml::Kind::table;
    auto field = std::ranges::find(table.items, key, &Yaml::key);
    if (field == table.items.end())
        field = table.items.insert(field, {.key = key, .file = table.file, .line = table.line});
    return key == path ? *field : field_for_writing(*field, path.substr(key.size() + 1));
}

/// Tables are merged by their keys, and lists by their items' names if they have any.
void lay_over(Yaml& base, const Yaml& patch) {
    if (!patch) return;
    const bool is_by_name = patch.kind == Yaml::Kind::list && !patch.items.empty() && patch.items.front()["name"];
    if (base.kind != patch.kind || (patch.kind != Yaml::Kind::table && !is_by_name)) {
        const std::string key = base.key;
        base = patch;
        base.key = key;
        return;
    }
    for (const Yaml& item : patch.items) {
        const auto same = std::ranges::find_if(base.items, [&](const Yaml& own) {
            return is_by_name ? own["name"].text == item["name"].text : own.key == item.key;
        });
        if (same == base.items.end())
            base.items.push_back(item);
        else if (base.key == "env") // an entry is replaced whole
            *same = item;
        else
            lay_over(*same, item);
    }
}

/// One that the cluster has is taken to be laid out as those that the operator ships.
Yaml likely_runtime(const Yaml& reference) {
    const std::string& name = reference["name"].text;
    const std::string pods = "{template: {spec: {containers: [{name: node}]}}}";
    const std::string trainer = sformat(
        "template: {{metadata: {{labels: {{trainer.kubeflow.org/trainjob-ancestor-step: trainer}}}}, spec: {}}}", pods);
    const bool is_mpi = any(words("mpi deepspeed mlx"), [&](const std::string& word) { return has_text(name, word); });
    const std::string policy = is_mpi ? "mpi: {runLauncherAsNode: true}" : "torch: {}";
    const std::string jobs =
        is_mpi ? sformat("{{name: launcher, {}}}, {{name: node, template: {{spec: {}}}}}", trainer, pods)
               : sformat("{{name: node, {}}}", trainer);
    const std::string text =
        sformat("{{spec: {{mlPolicy: {{{}}}, template: {{spec: {{replicatedJobs: [{}]}}}}}}}}", policy, jobs);
    return parse_yaml(std::string(static_cast<std::size_t>(std::max(reference.line - 1, 0)), '\n') + text,
                      *reference.file)
        .front();
}

bool is_trainer_job(const Yaml& job) {
    return job.at("template.metadata.labels")["trainer.kubeflow.org/trainjob-ancestor-step"].text == "trainer";
}

void apply_patches(Yaml& jobset, const Yaml& spec) {
    for (const Yaml& patch : spec["runtimePatches"].items) lay_over(jobset, patch.at("trainingRuntimeSpec.template"));
    for (const Yaml& patch : spec["podTemplateOverrides"].items)
        for (Yaml& job : field_for_writing(jobset, "spec.replicatedJobs").items)
            if (item_named(patch["targetJobs"], job["name"].text))
                for (const std::string part : {"metadata", "spec"})
                    lay_over(field_for_writing(job, "template.spec.template." + part), patch[part]);
}

void apply_trainer(Yaml& jobset, const Yaml& trainer, bool nodes_are_like_launcher) {
    for (Yaml& job : field_for_writing(jobset, "spec.replicatedJobs").items) {
        const bool is_trainer = is_trainer_job(job);
        if (!is_trainer && !(nodes_are_like_launcher && job["name"].text == "node")) continue;
        for (Yaml& container : field_for_writing(job, "template.spec.template.spec.containers").items) {
            if (container["name"].text != trainer_container) continue;
            lay_over(field_for_writing(container, "env"), trainer["env"]);
            lay_over(field_for_writing(container, "resources"), trainer["resourcesPerNode"]);
            if (!is_trainer) continue;
            for (const char* key : {"image", "command", "args"})
                lay_over(field_for_writing(container, key), trainer[key]);
            // The operator completes this line with an endpoint, a recipe and its file.
            if (texts_in(trainer["command"]) != Strings{"tune", "run"}) continue;
            for (const char* word : {"--rdzv_endpoint=$(PET_MASTER_ADDR):$(PET_MASTER_PORT)", "recipe"})
                field_for_writing(container, "command").items.push_back({.kind = Yaml::Kind::scalar, .text = word});
        }
    }
}

void give_torch_variables(Workload& workload, PodRole& role, const Yaml& trainer, const Yaml& policy) {
    const Yaml& each = trainer["numProcPerNode"] ? trainer["numProcPerNode"] : policy.at("torch.numProcPerNode");
    const std::vector<PodVariable> shared = {
        {"PET_NNODES", workload.may_grow ? unknown_part : std::to_string(role.count), trainer["numNodes"].place()},
        {"PET_NPROC_PER_NODE", each.text_or("auto"), each.place()},
        {"PET_MASTER_ADDR", sformat("{0}-node-0-0.{0}", workload.name)},
        {"PET_MASTER_PORT", "29500"}};
    const auto variables_at = [shared](int index) {
        std::vector<PodVariable> variables = shared;
        variables.push_back({"PET_NODE_RANK", std::to_string(index)});
        return variables;
    };
    for (const PodVariable& variable : variables_at(0))
        if (const Yaml& entry = item_named(trainer["env"], variable.name))
            refuse_workload(workload, entry, sformat("The operator sets {} itself", variable.name),
                            "take it out of trainer.env, and use trainer.numNodes and trainer.numProcPerNode");
    give_variables(role, variables_at);
}

void give_mpi_hosts(Workload& workload, const Yaml& trainer, const Yaml& policy) {
    const auto launcher = std::ranges::find(workload.roles, "launcher", &PodRole::name);
    const auto nodes = std::ranges::find(workload.roles, "node", &PodRole::name);
    if (launcher == workload.roles.end() || nodes == workload.roles.end()) return;
    int slots = count_in(policy["numProcPerNode"]).value_or(1);
    if (slots == 1) slots = std::max({1, gpus_of_role(workload, *launcher), gpus_of_role(workload, *nodes)});
    std::vector<const PodRole*> hosts = {&*nodes};
    if (policy["runLauncherAsNode"].truth() == true) hosts.insert(hosts.begin(), &*launcher);
    nodes->is_reached_by_ssh = true;
    give_host_file(workload, *launcher, hosts, count_in(trainer["numProcPerNode"]).value_or(slots), "", workload.name);
    workload.meeting_name = sformat("{0}-node-0-0.{0}", workload.name);
}

/// Each of the Job's pods runs at once.
void set_pod_count(Yaml& job, int pods) {
    for (const char* key : {"template.spec.parallelism", "template.spec.completions"})
        lay_over(field_for_writing(job, key), {.kind = Yaml::Kind::scalar, .text = std::to_string(pods)});
    lay_over(field_for_writing(job, "replicas"), {.kind = Yaml::Kind::scalar, .text = "1"});
}

void check_injection_targets(Workload& workload, const Yaml& policy, const Yaml& jobs) {
    for (const Yaml& target : policy.at("torch.envInjection.targets").items) {
        const Yaml& pod = item_named(jobs, target["jobName"].text).at("template.spec.template.spec");
        for (const Yaml& name : target["containerNames"].items)
            if (!item_named(pod["containers"], name.text) && !item_named(pod["initContainers"], name.text))
                refuse_workload(workload, name, sformat("envInjection names {}, which the runtime lacks", name.text),
                                "name a container of that replicated Job");
    }
}

} // namespace

void read_train_job(const Yaml& object, Workload& workload) {
    const Yaml& spec = object["spec"];
    const Yaml& trainer = spec["trainer"];
    const Yaml& reference = spec["runtimeRef"];
    if (!reference) return;
    const Yaml& given = workload.named(reference["kind"].text_or("ClusterTrainingRuntime"), reference["name"].text);
    refuse_templates(given);
    const Yaml runtime = given ? given : likely_runtime(reference);
    const Yaml& policy = runtime.at("spec.mlPolicy");
    const bool launcher_is_node = policy.at("mpi.runLauncherAsNode").truth() == true;
    const int nodes = count_in(trainer["numNodes"]).value_or(count_in(policy["numNodes"]).value_or(1));

    Yaml jobset = runtime.at("spec.template");
    apply_patches(jobset, spec);
    apply_trainer(jobset, trainer, launcher_is_node);
    std::string trainer_role;
    for (Yaml& job : field_for_writing(jobset, "spec.replicatedJobs").items) {
        if (is_trainer_job(job)) trainer_role = job["name"].text;
        if (policy["mpi"] ? job["name"].text == "node" : is_trainer_job(job))
            set_pod_count(job, launcher_is_node ? std::max(nodes - 1, 1) : nodes);
    }
    read_jobset(jobset, workload);
    check_injection_targets(workload, policy, jobset.at("spec.replicatedJobs"));

    workload.bond = Workload::Bond::one_job;
    workload.may_grow = !given && !trainer["numNodes"];
    workload.count_origin = field_text(trainer["numNodes"] ? trainer : policy, "numNodes", 1);
    workload.fixes = {.counts = "leave --nnodes to the operator's PET_NNODES, or change trainer.numNodes",
                      .address = "leave the meeting point to the operator, or take it from $(PET_MASTER_ADDR)",
                      .numbers = "leave --node-rank to the operator, or take it from $(PET_NODE_RANK)",
                      .slots = "make numProcPerNode the GPUs of a node, and leave out -np"};
    for (PodRole& role : workload.roles) {
        role.is_partial = !given;
        if (role.name != trainer_role) continue;
        role.container = trainer_container;
        if (policy["torch"]) give_torch_variables(workload, role, trainer, policy);
    }
    if (policy["mpi"]) give_mpi_hosts(workload, trainer, policy["mpi"]);
}

} // namespace preflight
