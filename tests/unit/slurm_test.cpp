// Slurm's model, and whether a job's tasks meet. The expected values are those of Slurm 22.05 with four GPUs on a node.
#include "job/slurm.h"
#include "unit/checks/scene.h"

namespace preflight {
namespace {

const std::string joins_by_variables = "dist.init_process_group('nccl')\n";

Job batch_job(const std::string& request, const std::string& body, const std::string& program = joins_by_variables) {
    StandInFiles node({{"/job/j.sh", sformat("#!/bin/bash\n#SBATCH {}\n{}\n", request, body)}, {"/job/t.py", program}});
    node.is_stored_node = true;
    node.size = {.gpus = 4, .all_gpus = 4, .allowed_cpus = 8, .all_cpus = 8};
    return read_launch_line({"sbatch", "j.sh"}, {}, node).job;
}

/// What the text expands to, in the batch script or in every task of this srun. "?" if that is unknown or differs.
std::string expanded_in_job(const std::string& request, const std::string& text, const std::string& srun = "") {
    const std::string line = sformat("NCCL_DEBUG=\"{}\" python t.py", text);
    const Job job = batch_job(request, srun.empty() ? line : sformat("{} bash -c '{}'", srun, line));
    const std::string* value = lookup(job.command_variables, "NCCL_DEBUG");
    return value != nullptr ? *value : "?";
}

/// The kind of each objection, with a question mark if it is only a risk.
std::string faults_of_job(const std::string& request, const std::string& body,
                          const std::string& program = joins_by_variables) {
    using Kind = Objection::Kind;
    const std::map<Kind, std::string> names = {{Kind::file, "file"},        {Kind::counts, "counts"},
                                               {Kind::line, "line"},        {Kind::slurm, "slurm"},
                                               {Kind::world, "world"},      {Kind::no_srun, "no-srun"},
                                               {Kind::meeting, "meeting"},  {Kind::stop, "stop"},
                                               {Kind::shared_gpus, "gpus"}, {Kind::unexported, "unexported"}};
    return join(mapped(batch_job(request, body, program).reading->objections, [&](const Objection& objection) {
        return names.at(objection.kind) + (objection.harm == Objection::Harm::fatal ? "" : "?");
    }));
}

const std::string one_task_each = "-N2 --ntasks-per-node=1 --gres=gpu:4";
const std::string four_tasks_each = "-N2 --ntasks-per-node=4 --gres=gpu:4";

} // namespace

TEST_CASE("sbatch's options count in every spelling") {
    for (const char* request : {"-N2", "-N 2", "--nodes 2", "--nodes=2 # -N3", "-N8\n#SBATCH -N2", "-J 'a b' -N2-2",
                                "--exclusive -N2", "-n8 --tasks-per-node 4", "--ntasks-per-no=4 -n5", "-N3 -n2"})
        CHECK_MESSAGE(expanded_in_job(request, "$SLURM_NNODES") == "2", std::string(request));
    CHECK(expanded_in_job("-J x\nset -e\n#SBATCH -N2", "$SLURM_NNODES") == "1");
    CHECK(expanded_in_job("-N2-4", "$SLURM_NNODES") == "?");
    for (const char* request :
         {"--gres=gpu:2", "--gres gpu:a100:2,nic:1", "--gpus-per-node=a100:2", "-G4", "--gpus-per-task=2"})
        CHECK(expanded_in_job(sformat("-N2 {}", request), "$SLURM_GPUS_ON_NODE $CUDA_VISIBLE_DEVICES") == "2 0,1");
}

TEST_CASE("a batch script has the variables that Slurm sets, and no others") {
    CHECK(expanded_in_job(four_tasks_each, "$SLURM_NTASKS $SLURM_NPROCS $SLURM_TASKS_PER_NODE") == "8 8 4(x2)");
    CHECK(expanded_in_job("-N2 --gres=gpu:2", "x$SLURM_NTASKS$SLURM_GPUS_PER_NODE$SLURM_NUM_NODES$SLURM_STEP_ID") ==
          "x");
    CHECK(expanded_in_job(one_task_each, "${SLURM_JOB_ACCOUNT:-none}") == "?");
    CHECK(expanded_in_job(one_task_each, "${SLURM_JOBID:+set}") == "set");
    CHECK(expanded_in_job("--gres=gpu:2 --exclusive", "$CUDA_VISIBLE_DEVICES") == "0,1,2,3");
    CHECK(expanded_in_job("--gres=gpu:2 --exclusive", "$CUDA_VISIBLE_DEVICES", "srun") == "0,1");
}

TEST_CASE("srun takes from the job what its line leaves out") {
    const std::string counts = "$SLURM_NNODES/$SLURM_JOB_NUM_NODES $SLURM_TASKS_PER_NODE";
    CHECK(expanded_in_job("-N2 --gres=gpu:2", counts, "srun") == "2/2 1(x2)");
    CHECK(expanded_in_job("-N2 --gres=gpu:2", counts, "srun -n1") == "1/2 1");
    CHECK(expanded_in_job(four_tasks_each, counts, "srun -n2") == "2/2 1(x2)");
    CHECK(expanded_in_job(four_tasks_each, counts, "srun --ntasks-per-node=1") == "2/2 4(x2)");
    CHECK(expanded_in_job(four_tasks_each, "$SLURM_PROCID", "srun") == "?");
    CHECK(expanded_in_job(one_task_each, "$SLURM_LOCALID", "srun") == "0");
    CHECK(expanded_in_job(one_task_each, "$CUDA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES=3 srun --gres=gpu:2") == "0,1");
}

TEST_CASE("look-ups are answered from the facts") {
    CHECK(expanded_in_job(one_task_each, "$(scontrol show hostnames | head -n 1) $(hostname)") == "a a");
    CHECK(expanded_in_job(one_task_each, "$(scontrol show hostnames $SLURM_NODELIST | wc -l)") == "2");
    CHECK(expanded_in_job(one_task_each, "$(scontrol show hostnames | tail -1)") == "?");
    CHECK(expanded_in_job(one_task_each, "${SLURM_NODELIST:0:1}") == "?");
    CHECK(expanded_in_job(one_task_each, "$(nvidia-smi -L | wc -l)") == "4");
    CHECK(expanded_in_job("--gres=gpu:2", "$(nvidia-smi -L | wc -l)") == "?"); // the site may confine the job, or not
    CHECK(expanded_in_job("--gres=gpu:2", "$(python -c 'import torch; print(torch.cuda.device_count())')") == "2");
    CHECK(expanded_in_job(one_task_each, "$(nproc)") == "?");
    CHECK(expanded_in_job(one_task_each, "$(OMP_NUM_THREADS=3 nproc)") == "3");
    CHECK(slurm_hosts({}, "g[08-10,3]x,big") == words("g08x g09x g10x g3x big"));
    CHECK(slurm_hosts({}, "g[1-999999]").empty());
}

TEST_CASE("what Slurm will refuse is a fault, and what the site decides a risk") {
    for (const char* request : {"--gres=gpu:8", "-N1 -G8", "-N2 -G1", "--gres=gpu:1 -c16", "--gres=gpu:1 -J my job",
                                "-N2 -n8 --ntasks-per-node=1 --gres=gpu:1", "--gres=gpu:1 --nodes=$N"})
        CHECK_MESSAGE(faults_of_job(request, "python t.py") == "slurm", std::string(request));
    for (const char* request : {"-N1", "-N2 -G4", "-N2 -n8 --gres=gpu:4", "--gres=gpu:1\ntrue\n#SBATCH -N2"})
        CHECK_MESSAGE(faults_of_job(request, "python t.py") == "slurm?", std::string(request));
    CHECK(faults_of_job(one_task_each, "srun -N3 -n3 python t.py") == "slurm");
    CHECK(faults_of_job("-N2 -G8", "srun -N1 python t.py") == "slurm");
    CHECK(faults_of_job("-N2 -n8 --gpus-per-task=1", "srun python t.py").empty());
    CHECK(faults_of_job("-N2 -n8 --gpus-per-task=1", "mpirun python t.py") == "gpus?");
}

TEST_CASE("launchers must meet, and be as many as they wait for") {
    const auto faults = [](const std::string& options, const std::string& request = one_task_each) {
        return faults_of_job(request, sformat("export HEAD=$(scontrol show hostnames | head -1) LAST=$(scontrol show "
                                              "hostnames | tail -1) PORT=$RANDOM\nsrun bash -c 'torchrun {} t.py'",
                                              options));
    };
    const std::string fixed = "--nnodes 2 --node-rank $SLURM_NODEID --master-addr ";
    const std::string drawn = "--nnodes 2 --rdzv-backend c10d --rdzv-endpoint ";
    CHECK(faults(fixed + "$HEAD --master-port $PORT").empty());
    CHECK(faults(drawn + "$LAST:$PORT --rdzv-id $SLURM_JOB_ID").empty());
    for (const char* address : {"localhost", "$LAST", "$(hostname)", "$(hostname -i)", "$SLURM_NODELIST",
                                "$(scontrol show hostnames)", "$HEAD --master-port $((RANDOM + 9))"})
        CHECK_MESSAGE(faults(fixed + address) == "meeting", std::string(address));
    CHECK(faults(drawn + "$HEAD --rdzv-id $RANDOM") == "meeting");
    CHECK(faults(drawn + "$NO_SUCH:29400") == "meeting");
    CHECK(faults(drawn + "$HEAD --nnodes 4") == "world");
    CHECK(faults(drawn + "$HEAD --nnodes 1:4").empty());
    CHECK(faults(drawn + "other-job --nnodes 4") == "world?");
    CHECK(faults("--standalone --nproc-per-node 4") == "world");
    CHECK(faults("--standalone --nproc-per-node 4 t.py --shard $SLURM_PROCID").empty());
    CHECK(faults(drawn + "$HEAD", four_tasks_each) == "gpus");
}

TEST_CASE("too few launchers are no fault if the script may start more") {
    const std::string launch = "torchrun --nnodes 2 --master-addr a t.py";
    CHECK(faults_of_job(one_task_each, launch) == "no-srun");
    CHECK(faults_of_job("--gres=gpu:1", launch) == "world");
    CHECK(faults_of_job("--gres=gpu:1", "accelerate launch --num_machines=$SLURM_NODES t.py") == "line");
    CHECK(faults_of_job("--gres=gpu:1", "accelerate launch --main_process_ip $HEAD --multi_gpu t.py") == "line");
    CHECK(faults_of_job(one_task_each, "srun -N1 -n1 " + launch) == "world");
    CHECK(faults_of_job(one_task_each, "for n in 1 2; do srun -N1 -n1 " + launch + " & done; wait").empty());
    CHECK(faults_of_job(one_task_each, "ssh b ./other.sh &\n" + launch).empty());
}

TEST_CASE("with no launcher, the program decides how sure a fault is") {
    const auto job = [](const std::string& variables) {
        return sformat("export MASTER_ADDR=$(hostname) WORLD_SIZE=8\nsrun bash -c '{} python t.py'", variables);
    };
    CHECK(faults_of_job(four_tasks_each, job("RANK=$SLURM_PROCID")).empty());
    CHECK(faults_of_job(four_tasks_each, job("RANK=$SLURM_LOCALID")) == "world");
    CHECK(faults_of_job(four_tasks_each, job("RANK=")) == "world");
    CHECK(faults_of_job(four_tasks_each, job("unset WORLD_SIZE; RANK=$SLURM_PROCID")) == "world?");
    CHECK(faults_of_job(four_tasks_each, job("RANK=$SLURM_NODEID")) == "world");
    CHECK(faults_of_job(four_tasks_each, job("RANK=0"), "os.environ['RANK'] = x\n" + joins_by_variables) == "world?");
    CHECK(faults_of_job(one_task_each, job("RANK=$SLURM_PROCID")) == "world");
    CHECK(faults_of_job(one_task_each, job("RANK=$SLURM_PROCID"), "mp.spawn(main)\n" + joins_by_variables).empty());
    CHECK(faults_of_job(four_tasks_each, "export WORLD_SIZE=8 MASTER_ADDR=a\nmpirun bash -c "
                                         "'RANK=$OMPI_COMM_WORLD_LOCAL_RANK python t.py'") == "world");
}

TEST_CASE("a script that stops, or forgets to export, is told so") {
    CHECK(faults_of_job("--gres=gpu:1", "set -u\necho $SLURM_CPUS_PER_TASK\ntorchrun t.py") == "stop");
    CHECK(faults_of_job("--gres=gpu:1", "set -u\necho $SCRATCH\ntorchrun t.py") == "stop?");
    CHECK(faults_of_job("--gres=gpu:1", "set -u\ntorchrun t.py\necho $SLURM_CPUS_PER_TASK").empty());
    CHECK(faults_of_job("--gres=gpu:1", "NCCL_DEBUG=INFO\ntorchrun t.py") == "unexported?");
    CHECK(faults_of_job("--gres=gpu:1", "NCCL_DEBUG=INFO\nenv NCCL_DEBUG=$NCCL_DEBUG torchrun t.py").empty());
}

TEST_CASE("a line that is sent elsewhere is judged on what needs no node") {
    const auto is_refused = [](const std::string& command, const std::string& script) {
        const Reading reading = *launch_line_of(command, {{"/job/j.sh", script}}).job.reading;
        CHECK(reading.lost);
        return any(reading.objections, [](const Objection& one) { return one.harm == Objection::Harm::fatal; });
    };
    const std::string header = "#!/bin/bash\n#SBATCH -N2 --gres=gpu:64\n";
    CHECK(is_refused("sbatch j.sh", header + "torchrun --nnodes 2 t.py"));
    CHECK_FALSE(is_refused("sbatch j.sh",
                           header + "srun torchrun --nnodes 2 --rdzv-backend c10d --rdzv-endpoint $(hostname) t.py"));
    CHECK(is_refused("submit -- bash -c ./j.sh", "#!/bin/bash\ntorchrun --nnodes= t.py"));
    CHECK_FALSE(is_refused("submit -- bash -c ./j.sh", "#!/bin/bash\nset -u; torchrun --nnodes=$SET_THERE t.py"));
}

} // namespace preflight
