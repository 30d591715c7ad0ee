// What the frameworks will refuse, by their release and the node's GPUs. tests/real compares several with the real
// ones.
#include "unit/checks/scene.h"

namespace preflight {
namespace {

/// Each warning and failure about what was read, as in "binding.uneven-counts fail".
std::string framework_alarms(const std::string& command, const FileTexts& files = {},
                             const Environment& environment = {}) {
    Scene scene;
    scene.facts.environment = environment;
    scene.launch(command, files);
    add_choices_by_hardware(scene.facts);
    Strings found;
    for (const Finding& finding : judge(scene.facts, criteria_for()).findings)
        if (finding.severity != Severity::info && !finding.is_blind_spot)
            found.push_back(finding.id + (finding.severity == Severity::fail ? " fail" : " warn"));
    return join(found);
}

FileTexts with_package(const std::string& command, const std::string& release) {
    return {{"/usr/bin/" + command, "#!/usr/bin/python3\n"},
            {sformat("/usr/lib/python3.11/site-packages/{}.dist-info/METADATA", release), ""}};
}

constexpr const char* sizes_refused = "binding.sizes-do-not-fit fail";
constexpr const char* line_refused = "job.bad-line fail";

} // namespace

TEST_CASE("Megatron's experts take the tensor size unless they have their own") {
    const std::string sizes = " --tensor-model-parallel-size 4 --expert-model-parallel-size 4";
    const std::string line = "torchrun --nproc-per-node 8 t.py" + sizes;
    CHECK(framework_alarms(line) == sizes_refused);
    CHECK(framework_alarms(line + " --expert-tensor-parallel-size 2") == "");
    CHECK(framework_alarms("env NPROC_PER_NODE=8 megatron sft" + sizes) == "");
    CHECK(framework_alarms("bash t.sh", {{"/job/t.sh", line + " $(more)"}}) == "");
}

TEST_CASE("the upper bound on slots has room for all of Megatron's groups") {
    Scene scene;
    scene.launch("torchrun --nproc-per-node 8 t.py --tensor-model-parallel-size 2");
    CHECK(judge(scene.facts, criteria_for()).plan.slots_taken == "7 to 38 of 128 slots");
}

TEST_CASE("each role of a trainer is judged against its own GPUs") {
    const std::string verl = "python -m verl.trainer.main_ppo actor_rollout_ref.";
    CHECK(framework_alarms(verl + "actor.megatron.pipeline_model_parallel_size=3") == sizes_refused);
    CHECK(framework_alarms(verl + "actor.megatron.pipeline_model_parallel_size=3 trainer.n_gpus_per_node=6") == "");
    CHECK(launch_line_of("python -m verl.trainer.main_eval").job.launch.empty());
    const std::string rollout = verl + "rollout.tensor_model_parallel_size=4 trainer.n_gpus_per_node=2";
    CHECK(framework_alarms(rollout) == sizes_refused);
    CHECK(framework_alarms(rollout + " rollout.nnodes=1 rollout.n_gpus_per_node=4") == "");

    const std::string engines =
        "python -m openrlhf.cli.train_ppo_ray --vllm.num_engines 2 --vllm.tensor_parallel_size 2";
    CHECK(framework_alarms(engines + " --train.colocate_all") == sizes_refused);
    CHECK(framework_alarms(engines + " --train.colocate_all --actor.num_gpus_per_node 4") == "");
    CHECK(framework_alarms(engines + " --train.colocate_all --train.async_enable") == "");
    CHECK(framework_alarms(engines) == "");
}

TEST_CASE("NeMo RL's keys come from its line, its file and the files under that") {
    const FileTexts files = {
        {"/job/run.py",
         "from nemo_rl import x\ninit_ray()\nos.path.join(os.path.dirname(__file__), \"configs\", \"b.yaml\")\n"},
        {"/job/configs/a.yaml", "cluster: {num_nodes: 1, gpus_per_node: 1}\npolicy: {megatron_cfg: {enabled: true}}\n"},
        {"/job/configs/b.yaml", "defaults: a.yaml\ncluster: {gpus_per_node: 8}\n"},
        {"/job/convert.py", "import nemo_rl\n"},
        {"/job/loop.yaml", "defaults: loop.yaml\n"}};
    const std::string line = "coverage run -a run.py policy.megatron_cfg.tensor_model_parallel_size=";
    CHECK(launch_line_of("python convert.py --config configs/b.yaml", files).job.launch.empty());
    CHECK(framework_alarms(line + "4", files) == "");
    CHECK(framework_alarms(line + "3", files) == sizes_refused);
    CHECK(framework_alarms(line + "3 policy.megatron_cfg.enabled=false", files) == "");
    CHECK(framework_alarms(line + "3 policy.generation.colocated.enabled=false", files) == "");
    CHECK(framework_alarms(line + "3 --config loop.yaml cluster.num_nodes=1 cluster.gpus_per_node=8", files) ==
          "binding.sizes-do-not-fit warn");
}

TEST_CASE("a trainer gets no more GPUs than its Ray head offers") {
    const auto on_head = [](int gpus, const char* options) {
        return framework_alarms(
            "bash t.sh",
            {{"/job/t.sh",
              sformat("ray start --head --num-gpus {}\npython t.py --actor-num-gpus-per-node 4 {}", gpus, options)}});
    };
    CHECK(on_head(2, "--colocate") == "binding.uneven-counts fail");
    CHECK(on_head(0, "--colocate") == "");
    CHECK(on_head(8, "--rollout-num-gpus 4") == "");
    CHECK(on_head(4, "--rollout-num-gpus 4") == "binding.uneven-counts warn");
}

TEST_CASE("with one GPU in sight, accelerate and LLaMA-Factory start one process unless they are told to") {
    const Environment one = {{"CUDA_VISIBLE_DEVICES", "0"}};
    CHECK(framework_alarms("accelerate launch --num_processes 8 t.py", {}, one) == "binding.uneven-counts warn");
    CHECK(framework_alarms("accelerate launch --multi_gpu --num_processes 8 t.py", {}, one) ==
          "binding.too-many-ranks fail");
    CHECK(framework_alarms("accelerate launch t.py", {}, one) == "");
    CHECK(framework_alarms("env NPROC_PER_NODE=2 lmf train", {}, one) == "binding.uneven-counts warn");
    CHECK(framework_alarms("env NPROC_PER_NODE=2 FORCE_TORCHRUN=1 lmf train", {}, one) ==
          "binding.too-many-ranks fail");
}

TEST_CASE("nodes that are told no place to meet are refused") {
    const std::string accelerate = "accelerate launch --num_machines 2 --num_processes 16 --machine_rank 1 ";
    CHECK(framework_alarms(accelerate + "t.py") == line_refused);
    CHECK(framework_alarms(accelerate + "--main_process_ip 10.0.0.9 t.py") == "");
    CHECK(framework_alarms(accelerate + "--main_process_ip 10.0.0.9 --main_process_port 0 t.py") == line_refused);
    CHECK(framework_alarms("env NNODES=2 NODE_RANK=1 MASTER_ADDR=10.0.0.9 lmf train") == line_refused);
    CHECK(framework_alarms("env NNODES=2 NODE_RANK=1 MASTER_ADDR=10.0.0.9 MASTER_PORT=29511 lmf train") == "");
    CHECK(framework_alarms("sglang serve --tp 16 --nnode 2 --node-rank 1") == line_refused);
    CHECK(framework_alarms("sglang serve --tp 16 --nnode 2 --node-rank 1 --dist-init-addr 10.0.0.9:5000") == "");
}

TEST_CASE("a failure holds for the installed release, or for all if that is unknown") {
    const std::string vllm = "vllm serve m -tp 16";
    const Environment ray = {{"RAY_ADDRESS", "10.0.0.9:6379"}};
    CHECK(framework_alarms(vllm, with_package("vllm", "vllm-0.13.0"), ray) == "binding.too-many-ranks fail");
    CHECK(framework_alarms(vllm, with_package("vllm", "vllm-0.12.0")) == "binding.too-many-ranks fail");
    CHECK(has_text(framework_alarms(vllm, with_package("vllm", "vllm-0.12.0"), ray), "binding.uneven-counts warn"));
    CHECK(!has_text(framework_alarms(vllm, {}, ray), "fail"));

    const std::string sglang = "sglang serve --tp 8 --dp 8 --enable-dp-attention";
    CHECK(framework_alarms(sglang, with_package("sglang", "sglang-1.0.1")) == line_refused);
    CHECK(framework_alarms(sglang, with_package("sglang", "sglang-0.5.23")) == "");
    CHECK(framework_alarms(sglang) == "");

    const std::string tune = "tune run --nnodes 2 --node_rank 1 --master_addr 10.0.0.9 recipe --config c";
    CHECK(framework_alarms(tune, with_package("tune", "torchtune-0.6.1")) == "socket.rendezvous-unreachable fail");
    CHECK(framework_alarms(tune, with_package("tune", "torchtune-0.4.0")) == "");
    CHECK(framework_alarms(tune) == "socket.rendezvous-unreachable warn");
}

} // namespace preflight
