// Each launcher's reading, on files in memory. tests/real compares several with the real ones.
#include "unit/checks/scene.h"

namespace preflight {
namespace {

/// "2x8", with "lost" or the harm of each objection after it.
std::string reading_in_brief(const std::string& command, const FileTexts& files = {},
                             const Environment& environment = {}) {
    const Job job = launch_line_of(command, files, environment).job;
    const Shape shape = plan_shape(job, environment_after(job, environment));
    const auto text = [](const std::optional<Count>& count) { return count ? std::to_string(count->value) : "?"; };
    std::string brief = text(shape.nodes) + "x" + text(shape.local_ranks);
    for (const Objection& objection : job.reading->objections)
        brief += objection.harm == Objection::Harm::fatal ? " fatal" : " risk";
    return brief + (job.reading->lost ? " lost" : "");
}

std::string script_in_brief(const std::string& text, const Environment& environment = {}) {
    return reading_in_brief("bash t.sh", {{"/job/t.sh", text}}, environment);
}

std::string value_behind(const std::string& command, const std::string& name, const FileTexts& files = {},
                         const Environment& environment = {}) {
    return variable_text(environment_after(launch_line_of(command, files, environment).job, environment), name);
}

Report report_on_script(const std::string& text, const Environment& environment = {}) {
    Scene scene;
    scene.facts.environment = environment;
    scene.launch("bash t.sh", {{"/job/t.sh", text + "\ntorchrun --nproc-per-node 8 t.py\n"}});
    return judge(scene.facts, criteria_for());
}

} // namespace

TEST_CASE("a script's heaviest command is the job") {
    CHECK(script_in_brief(
              "srun mkdir x\npython prepare.py\ntorchrun --nproc-per-node 4 t.py | tee log\npython plot.py") == "1x4");
    CHECK(script_in_brief("main() { local n=$1; exec torchrun --nproc-per-node $n t.py; }\nmain 3") == "1x3");
    CHECK(script_in_brief("cat <<EOF\ntorchrun --nproc-per-node 9 'x\nEOF\nC=\"torchrun --nnodes 2 t.py\"; eval $C") ==
          "2x1");
    CHECK(script_in_brief("while true; do torchrun --nnodes 2 t.py && break; sleep 5; done") == "2x1");
    CHECK(script_in_brief("echo hello") == "?x?");
}

TEST_CASE("what only running a script would tell is unknown") {
    CHECK(script_in_brief("torchrun --nnodes 2 --nproc-per-node $(nvidia-smi -L | wc -l) t.py") == "2x?");
    CHECK(script_in_brief("N=2; if grep -q x y; then N=4; fi; torchrun --nnodes $N t.py") == "?x1");
    CHECK(script_in_brief("N=2; grep -q x y || { N=4; exit 1; }; torchrun --nnodes $N t.py") == "2x1");
    CHECK(script_in_brief("torchrun $(cat options) t.py") == "1x1 lost");
    CHECK(script_in_brief("if grep -q x y; then torchrun t.py; else python t.py; fi") == "1x1 lost");
    CHECK(script_in_brief("python prepare.py; $(cat launcher) t.py") == "?x? lost");
    CHECK(script_in_brief("set -u; echo $ABSENT\ntorchrun t.py") == "?x? fatal lost");
    CHECK(script_in_brief("while :; do :; done") == "?x? lost");
    CHECK(script_in_brief("bash t.sh; bash t.sh") == "?x? lost");
    CHECK(script_in_brief("if true; then\ntorchrun t.py") == "?x? risk lost");
    CHECK(script_in_brief("torchrun --nnodes $ABSENT --nproc-per-node 8 t.py") == "?x1 fatal lost");
}

TEST_CASE("a script's everyday idioms lead to its launch") {
    const std::string launch = "torchrun --nproc-per-node 4 t.py";
    CHECK(script_in_brief("torchrun --help\ndeepspeed --version\n" + launch) == "1x4");
    CHECK(script_in_brief("f() { " + launch + "; }; time f") == "1x4");
    CHECK(script_in_brief("f() { " + launch + "; }; export -f f; srun bash -c f") == "1x4");
    CHECK(script_in_brief("exec {lock}>file; set -u; echo $SHLVL $IFS; ionice -c 2 " + launch) == "1x4");
    CHECK(script_in_brief("shopt -s extglob\ncase $1 in @(a|b)) echo;; esac\n" + launch) == "1x4");
    CHECK(script_in_brief("source /etc/profile.d/modules.sh; srun $MORE " + launch) == "1x4");
    CHECK(script_in_brief("source ./modules.sh; srun $MORE " + launch) == "1x4");
    CHECK(script_in_brief("if [ $1 = alone ]; then python t.py; else " + launch + "; fi") == "1x4");
    CHECK(script_in_brief("torchrun --nnodes $(expr 6 / 2) --nproc-per-node $(seq 4 4) t.py") == "3x4");
    CHECK(script_in_brief("f() { local -n to=$1; to=4; }; f N; torchrun --nproc-per-node $N --tee 3 t.py") == "1x?");
}

TEST_CASE("a variable that only one branch exports is unknown to the job, and known to the script") {
    for (const std::string branch : {"export N", "set -a"}) {
        const std::string script = "grep -q x y && " + branch + "\nN=4\ntorchrun --nproc-per-node $N t.py";
        CHECK(script_in_brief(script) == "1x4");
        CHECK(value_behind("bash t.sh", "N", {{"/job/t.sh", script}}) == "");
    }
}

TEST_CASE("a here-document gives a script its line, or a launcher its file") {
    const std::string line = "<<END\ntorchrun --nproc-per-node $((2 * 2)) \\\n t.py\nEND\n";
    CHECK(script_in_brief("srun bash " + line) == "1x4");
    CHECK(script_in_brief("read -rd '' LINE " + line + "$LINE") == "1x4");
    CHECK(script_in_brief("cat >inner.sh " + line + "bash inner.sh") == "1x4");
    CHECK(script_in_brief("cat >inner.sh " + line + "sed -i s/4/8/ inner.sh; bash inner.sh") == "?x? lost");
    CHECK(script_in_brief("grep -q x y && cat >inner.sh " + line + "bash inner.sh") == "?x? lost");
    CHECK(script_in_brief("echo 'tensor-parallel-size: 2' >c.yaml; vllm serve m --config c.yaml") == "1x2");
}

TEST_CASE("a blank after a backslash cuts the launch line short") {
    CHECK(script_in_brief("torchrun --nnodes 2 t.py \\ \n --lr 1") == "2x1 risk");
    CHECK(script_in_brief("torchrun --nnodes 2 t.py \\ # rate\n --lr 1") == "2x1 risk");
    CHECK(script_in_brief("echo a \\ \ntorchrun --nnodes 2 t.py --name a\\ b") == "2x1");
}

TEST_CASE("a launch that is not followed is never passed in silence") {
    CHECK(script_in_brief("python submit.py --nodes 4 -- accelerate launch t.py") == "?x? lost");
    CHECK(script_in_brief("python t.py --launcher torchrun -- more") == "?x?");
    CHECK(script_in_brief("site-wrapper exec deepspeed t.py") == "?x? lost");
    CHECK(script_in_brief("site-wrapper bash -c 'cd x; vllm serve m'") == "?x? lost");
    CHECK(script_in_brief("python t.py; site-wrapper bash -c 'rm x'") == "?x?");
    CHECK(script_in_brief("case $1 in big) torchrun t.py;; esac") == "?x? lost");
    CHECK(script_in_brief("case $1 in big) torchrun t.py;; *) python t.py;; esac") == "?x?");
    const FileTexts files = {{"/job/t.sh", "python prepare.py\nNCCL_DEBUG=WARN some-package train c.yaml"}};
    CHECK(value_behind("bash t.sh", "NCCL_DEBUG", files) == "WARN");
}

TEST_CASE("a line that is not run softens only the findings that it could change") {
    const Environment inherited = {{"NCCL_SOCKET_IFNAME", "bond0"}};
    CHECK(report_on_script("", inherited).advice.recommended.size() == 1);
    const Report doubtful = report_on_script("module load site", inherited);
    CHECK((doubtful.verdict() == Verdict::warn && doubtful.advice.recommended.empty()));
    const Report certain = report_on_script("module load site\nexport NCCL_SOCKET_IFNAME=bond0");
    CHECK((!certain.go() && has_text(certain.findings.front().message, "/job/t.sh:2")));
    CHECK(alarms(report_on_script("export NCCL_SOCKET_IFNAME=$(ip route | cut -f5)", inherited)) == "");
    CHECK(alarms(report_on_script("./topology >topo.xml; export NCCL_TOPO_FILE=topo.xml")) == "");
    CHECK(status_of(report_on_script("source /absent"), "nccl.missing") == Status::unknown);
}

TEST_CASE("wrappers give the job their Python and their variables") {
    const FileTexts files = {{"/job/pyproject.toml", "[project]"},
                             {"/job/.venv/bin/python", ""},
                             {"/job/.env", "export A='x y' # note\r\nB=2\n"},
                             {"/m/envs/e/bin/python", ""},
                             {"/m/envs/e/conda-meta/state", R"({"env_vars": {"B": "3"}})"}};
    const Environment outer = {{"PATH", "/bin"}, {"B", "1"}, {"VIRTUAL_ENV", "/other"}, {"MAMBA_ROOT_PREFIX", "/m"}};
    CHECK(value_behind("uv run --extra gpu torchrun t.py", "PATH", files, outer) == "/job/.venv/bin:/bin");
    CHECK(value_behind("uv run --env-file .env t.py", "A", files, outer) == "x y");
    CHECK(value_behind("uv run --env-file .env t.py", "B", files, outer) == "1");
    CHECK(value_behind("micromamba run -n e python t.py", "B", files, outer) == "3");
    CHECK(value_behind("env -i A=1 python t.py", "B", files, outer) == "");
    CHECK(reading_in_brief("conda run -n absent torchrun t.py") == "1x1 lost");
    CHECK(reading_in_brief("nsys profile -t cuda --output r --force-overwrite=true torchrun --nnodes 2 t.py") == "2x1");
}

TEST_CASE("srun's --export parts at commas, and an inherited value wins") {
    CHECK(value_behind("srun --export=ALL,NCCL_IB_HCA=a,b python t.py", "NCCL_IB_HCA") == "a");
    CHECK(value_behind("srun --export=ALL,A=2 python t.py", "A", {}, {{"A", "1"}}) == "1");
    CHECK(value_behind("srun --export=B python t.py", "A", {}, {{"A", "1"}}) == "");
}

TEST_CASE("launchers' files give the shape") {
    const FileTexts files = {{"/job/slots", "a slots=8\nb slots=8\nc slots=8\n"},
                             {"/job/bare", "a\nb\n"},
                             {"/job/no.yaml", "distributed_type: 'NO'\nnum_processes: 8\n"},
                             {"/job/bad.yaml", "a: [\n"}};
    CHECK(reading_in_brief("mpirun -np 8 --hostfile slots x", files) == "1x8");
    CHECK(reading_in_brief("mpirun -np 12 --map-by node --hostfile slots x", files) == "3x4");
    CHECK(reading_in_brief("mpirun --hostfile bare x", files) == "2x112");
    CHECK(reading_in_brief("mpirun -np 25 --hostfile slots x", files) == "?x? fatal");
    CHECK(reading_in_brief("deepspeed -H slots -e c@a:0,1 t.py", files) == "2x6");
    CHECK(reading_in_brief("deepspeed -H absent t.py", files) == "1x? risk");
    CHECK(reading_in_brief("deepspeed --hostfile= --num_gpus 4 t.py") == "1x4");
    CHECK(reading_in_brief("deepspeed --hostfile /dev/null --num_gpus 4 t.py") == "1x4");
    CHECK(reading_in_brief("mpiexec -n 8 --ppn 4 -d 8 --cpu-bind depth --env A=1 python t.py") == "2x4");
    CHECK(value_behind("mpiexec --env A=1 -genv B 2 python t.py", "A") == "1");
    CHECK(reading_in_brief("accelerate launch --config_file no.yaml t.py", files) == "1x1");
    CHECK(reading_in_brief("accelerate launch --config_file bad.yaml t.py", files) == "?x? fatal lost");
}

TEST_CASE("a missing file is one finding, also after a line that is not run") {
    CHECK(alarms(report_on_script("source site; accelerate launch --config_file c.yaml --num_machines ${N:-1} t.py")) ==
          "job.bad-file");
}

TEST_CASE("a training package's command starts its launcher") {
    const FileTexts files = {{"/job/swift.yaml", "ENV:\n  NPROC_PER_NODE: 4\n  NCCL_DEBUG: INFO\n"},
                             {"/job/trl.yaml", "num_processes: 2\nenv:\n  NCCL_DEBUG: INFO\n"},
                             {"/job/nodes.yaml", "distributed_type: FSDP\nnum_machines: 2\nnum_processes: 16\n"}};
    const Environment counts = {{"NNODES", "2"}, {"NPROC_PER_NODE", "8"}, {"NCCL_DEBUG", "WARN"}};
    CHECK(reading_in_brief("swift sft --model m") == "1x1");
    CHECK(reading_in_brief("swift sft --model m", {}, counts) == "2x8");
    CHECK(reading_in_brief("swift export --model m", {}, counts) == "?x?");
    CHECK(reading_in_brief("megatron sft swift.yaml", files) == "1x4");
    CHECK(value_behind("megatron sft swift.yaml", "NCCL_DEBUG", files, counts) == "WARN");
    CHECK(reading_in_brief("env MASTER_PORT=29511 llamafactory-cli train c.yaml", {}, counts) == "2x8");
    CHECK(plan_shape(launch_line_of("llamafactory-cli train c.yaml").job, {}).rank_for_each_gpu.has_value());
    CHECK(reading_in_brief("env USE_RAY=1 llamafactory-cli train c.yaml", {}, counts) == "?x?");
    CHECK(reading_in_brief("axolotl train c.yaml --num-processes 2") == "1x2");
    CHECK(reading_in_brief("axolotl train c.yaml --launcher torchrun -- --nnodes 2 --nproc_per_node 4") == "2x4");
    CHECK(reading_in_brief("axolotl train c.yaml --cloud cloud.yaml") == "?x? lost");
    CHECK(reading_in_brief("tune run --nproc_per_node 4 recipe --config c") == "1x4");
    CHECK(reading_in_brief("tune run recipe --config c") == "?x?");
    CHECK(reading_in_brief("trl sft --config trl.yaml", files) == "1x2");
    CHECK(reading_in_brief("trl dpo --accelerate_config nodes.yaml --main_process_ip a", files) == "2x8");
    CHECK(reading_in_brief("trl dpo --accelerate_config zero3") == "1x?");
    CHECK(value_behind("trl sft --config trl.yaml", "NCCL_DEBUG", files, counts) == "INFO");
}

TEST_CASE("a job gets its variables from the Ray cluster that its script starts") {
    const std::string submit =
        R"(ray job submit --runtime-env-json "{\"env_vars\": {\"A\": \"1\", \"B\": \"$(id)\"}}" )"
        "-- python t.py --actor-num-gpus-per-node 4 --colocate";
    const std::string script = "B=0 C=2 ray start --head\nexport C=3\n" + submit;
    CHECK(script_in_brief(script) == "1x4");
    CHECK(value_behind("bash t.sh", "A", {{"/job/t.sh", script}}) == "1");
    CHECK(value_behind("bash t.sh", "B", {{"/job/t.sh", script}}) == "");
    CHECK(value_behind("bash t.sh", "C", {{"/job/t.sh", script}}) == "2");
    CHECK(script_in_brief(submit) == "1x4 lost");
    CHECK(script_in_brief("ray status || ray start --head\n" + submit) == "1x4 lost");
}

TEST_CASE("a trainer on Ray gives the shape if all of its roles share their GPUs") {
    const std::string verl = "python -m verl.trainer.main_ppo trainer.n_gpus_per_node=4 ";
    CHECK(reading_in_brief(verl + "trainer.nnodes=1") == "1x4");
    CHECK(reading_in_brief(verl + "trainer.nnodes=1 +rollout.nnodes=1") == "?x?");
    CHECK(reading_in_brief("python t.py --actor.num_nodes 2 --actor.num_gpus_per_node 4") == "2x?");
    CHECK(!launch_line_of(verl + "trainer.nnodes=1").job.reading->doubts.variables);
    CHECK(launch_line_of(verl + "trainer.nnodes=2").job.reading->doubts.variables);
}

TEST_CASE("accelerate turns P2P off on RTX 40 GPUs only with an old driver") {
    for (const char* driver : {"535.104.05", "550.40.07"}) {
        Scene scene;
        scene.make_gpus("NVIDIA GeForce RTX 4090", {8, 9});
        scene.facts.nvml->driver_version = std::string(driver);
        scene.launch("accelerate launch t.py");
        add_choices_by_hardware(scene.facts);
        CHECK(job_environment(scene.facts).contains("NCCL_P2P_DISABLE") == std::string(driver).starts_with("535"));
    }
}

TEST_CASE("servers start a worker for each GPU of their sizes") {
    CHECK(reading_in_brief("vllm serve m --config c.yaml -pp 2",
                           {{"/job/c.yaml", "tensor_parallel_size: 2\npipeline-parallel-size: 4"}}) == "1x4");
    CHECK(reading_in_brief("vllm serve m -tp 8 --nnodes 3") == "3x2 fatal");
    CHECK(reading_in_brief("vllm serve m -tp 16 --distributed-executor-backend ray") == "?x?");
    CHECK(reading_in_brief("vllm serve m -tp 2 -dp 8 --data-parallel-size-local 4") == "?x8");
    CHECK(reading_in_brief("sglang serve --tp 8 --dp 8 --enable-dp-attention") == "1x8");
    CHECK(value_behind("sglang serve --tp 2 --base-gpu-id 4 --gpu-id-step 2", "CUDA_VISIBLE_DEVICES") == "4,6");
    CHECK(value_behind("sglang serve --tp 2", "NCCL_NVLS_ENABLE") == "0");
}

TEST_CASE("training frameworks show in their arguments and source") {
    const FileTexts files = {
        {"/job/c.toml", "[parallelism]\ntensor_parallel_degree = 2\ndata_parallel_shard_degree = 3\n"},
        {"/job/l.py", "import lightning as L\nL.Trainer(devices=8, num_nodes=2)\n"}};
    const Job titan =
        launch_line_of("torchrun -m torchtitan.train --job.config_file c.toml --parallelism.tensor_parallel_degree 4",
                       files)
            .job;
    CHECK((titan.reading->parallelism->product == 12 && titan.reading->parallelism->is_whole));
    CHECK(titan.reading->parallelism->sizes.at("tp") == 4);
    CHECK(reading_in_brief("srun -N2 --ntasks-per-node 8 python l.py", files) == "2x8");
    CHECK(reading_in_brief("srun -N2 --ntasks-per-node 4 python l.py", files) == "2x4 risk");
    CHECK(reading_in_brief("srun -N1 --ntasks-per-node 4 python t.py fit --trainer.devices 1") == "1x4");
}

TEST_CASE("an integer reshard_after_forward is found wherever it is given") {
    const auto given = [](const std::string& arguments, const std::string& source) {
        const FileTexts files = {{"/job/t.py", source}, {"/job/c.yaml", "fsdp:\n  reshard_after_forward: 4\n"}};
        const auto found = launch_line_of("torchrun t.py " + arguments, files).job.reading->resharding;
        return found ? sformat("{} {}", found->ranks, found->place) : "";
    };
    CHECK(given("", "N = 2\nf(reshard_after_forward=N)") == "2 /job/t.py:2");
    CHECK(given("", "options = {'reshard_after_forward': 2}") == "2 /job/t.py:1");
    CHECK(given("--config c.yaml", "") == "4 /job/c.yaml:2");
    CHECK(given("--config c.yaml fsdp.reshard_after_forward=true", "") == "");
    CHECK(
        given("", "# reshard_after_forward=2\n\"\"\"\nreshard_after_forward=2\n\"\"\"\nreshard_after_forward == 2\n") ==
        "");
}

} // namespace preflight
