#include "plan/algorithms.h"
#include "plan/shared_memory.h"
#include "stand_in_files.h"
#include "support.h"

namespace preflight {
namespace {

std::string shape_of(const std::string& command, const Environment& environment = {}, Job job = {}) {
    job.launch = launch_line_of(command).job.launch;
    const Shape shape = plan_shape(job, environment);
    const auto text = [](const std::optional<Count>& count) { return count ? std::to_string(count->value) : "?"; };
    return text(shape.nodes) + "x" + text(shape.local_ranks);
}

std::int64_t number_read(const std::string& value, Version release) {
    const Facts facts{.environment = {{"NCCL_IB_GID_INDEX", value}}};
    return read_settings(facts, behaviour_of(release)).number("NCCL_IB_GID_INDEX", -1);
}

} // namespace

TEST_CASE("the job's shape comes from each launcher's line") {
    CHECK(shape_of("torchrun --nnodes=2:4 --nproc-per 8 t.py --nnodes 9") == "4x8");
    CHECK(shape_of("python3 -u -m torch.distributed.launch --nproc_per_node 4 t.py") == "1x4");
    CHECK(shape_of("env A=1 numactl --interleave all torchrun --standalone --nproc-per-node 2 t.py") == "1x2");
    CHECK(shape_of("accelerate launch --multi_gpu --num_machines 2 --num_processes 16 t.py") == "2x8");
    CHECK(shape_of("deepspeed --include localhost:0,1 t.py") == "1x2");
    CHECK(shape_of("srun -N4 -l --ntasks-per-node 8 python t.py") == "4x8");
    CHECK(shape_of("srun -N 4 --ntasks-per-node=1 torchrun --nnodes 4 --nproc-per-node 8 t.py") == "4x8");
    CHECK(shape_of("mpirun -np 16 --mca btl self -H a:8,b:8 -x NCCL_DEBUG ./a.out") == "2x8");
    CHECK(shape_of("mpirun -np 8 --map-by ppr:4:node ./a.out") == "2x4");
    CHECK(shape_of("bash -c torchrun") == "1x1");
}

TEST_CASE("flags beat the command, which beats the launcher's variables") {
    const Environment kubeflow = {{"PET_NNODES", "3"}, {"PET_NPROC_PER_NODE", "5"}};
    CHECK(shape_of("", kubeflow) == "3x5");
    CHECK(shape_of("torchrun --nnodes 2 t.py", kubeflow) == "2x5");
    CHECK(shape_of("torchrun --nnodes 2 t.py", kubeflow, {.nnodes = 7}) == "7x5");
    CHECK(shape_of("", {{"WORLD_SIZE", "16"}, {"LOCAL_WORLD_SIZE", "8"}, {"SLURM_NNODES", "9"}}) == "2x8");
    CHECK(shape_of("", {{"SLURM_STEP_ID", "0"},
                        {"SLURM_NNODES", "3"},
                        {"SLURM_NODEID", "2"},
                        {"SLURM_TASKS_PER_NODE", "4(x2),3"}}) == "3x3");
}

TEST_CASE("a launch line keeps no script argument and no credential") {
    const LaunchLine line = launch_line_of("torchrun --rdzv-conf is_host=1,key=SECRET t.py --token SECRET");
    CHECK(line.job.launch.at(0).options.size() == 2);
    CHECK(line.job.launch.at(0).options.at("is-host") == "given");
    CHECK(line.job.launch.at(0).options.at("rdzv-conf") == "is_host=1");
    CHECK(launch_line_of("torchrun --no-python /bin/job").program == "/bin/job");
    CHECK_FALSE(is_recorded_variable("NCCL_PLUGIN_AUTH_TOKEN"));
    CHECK_FALSE(is_recorded_variable("HF_HOME"));
}

TEST_CASE("numbers are read as each release reads them") {
    CHECK(number_read("010", {2, 30, 7}) == 8);
    CHECK(number_read("true", {2, 30, 7}) == 0);
    CHECK(number_read("", {2, 30, 7}) == -1);
    CHECK(number_read("true", {2, 32, 3}) == -1);
    CHECK(number_read("010", {2, 32, 7}) == 10);
}

TEST_CASE("releases outside the table get its oldest and newest rules") {
    CHECK(behaviour_of({2, 9, 9}).proxy_pool == behaviour_of({2, 18, 1}).proxy_pool);
    CHECK(behaviour_of({3, 0, 0}).proxy_pool == behaviour_of(newest_examined).proxy_pool);
}

TEST_CASE("a filter's entries are prefixes unless it is exact") {
    const auto admits = [](const char* list, const char* name) {
        return NameFilter::parse(list, 32, behaviour_of(newest_source)).admits(name, 1);
    };
    CHECK(admits("mlx5_1:1", "mlx5_10"));
    CHECK_FALSE(admits("=mlx5_1", "mlx5_10"));
    CHECK_FALSE(admits("^mlx5_1", "mlx5_10"));
    CHECK_FALSE(admits("=a,=b", "b"));
    CHECK_FALSE(admits("^", "a"));
}

TEST_CASE("algorithm lists can leave a collective with nothing") {
    const auto left_out = [](const char* value, int nodes = 2) {
        Facts facts = healthy();
        facts.job.nnodes = nodes;
        facts.environment["NCCL_ALGO"] = value;
        Strings collectives;
        for (const auto& [collective, algorithms] : plan_algorithms({.count = 1, .spans_job = true}, make_plan(facts)))
            if (algorithms.empty()) collectives.push_back(collective);
        return join(collectives);
    };
    CHECK(left_out("allreduce:tree").empty());
    CHECK(left_out("^Ring", 1) == "Broadcast, Reduce");
    CHECK(left_out("^Ring") == "AllGather, Broadcast, Reduce, ReduceScatter");
    CHECK(left_out("ring;allreduce:pat") == "AllReduce");
    CHECK(left_out("allreduce:nvls", 1).empty());
    CHECK(left_out("allreduce:nvls") == "AllReduce");
    CHECK(left_out("allreduce:nvlstree", 1) == "AllReduce");
    CHECK(left_out("allreduce:nvlstree").empty());
}

TEST_CASE("a mesh makes one communicator for each row and column, and small ones take one slot") {
    const auto demand_on = [](Version release) {
        Facts facts = healthy(release);
        facts.job.meshes = {{{4, 2}, 32}};
        const Plan plan = make_plan(facts);
        const SlotDemand demand = slot_demand(declared_communicators(facts.job, plan), plan);
        return sformat("{}: {} to {}", demand.communicators, demand.slots.least, demand.slots.most);
    };
    CHECK(demand_on({2, 28, 9}) == "192: 192 to 192");
    CHECK(demand_on({2, 27, 5}) == "64: 64 to 64");
}

TEST_CASE("eight networked ranks need 261 MiB on 2.28, and one NVLink node a page") {
    const Facts facts = healthy();
    CHECK(size_text(estimate_shared_memory(facts, make_plan(facts), true).bytes.least) == "261 MiB");
    CHECK(estimate_shared_memory(facts, make_plan(facts), false).bytes.least == 4096);
}

} // namespace preflight
