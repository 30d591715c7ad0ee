// The logs here are composed and model-labelled.
#include <random>

#include <doctest/doctest.h>

#include "base/lists.h"
#include "triage/logs/matcher.h"
#include "triage/logs/moment.h"
#include "triage/render.h"
#include "triage_support.h"

namespace preflight::triage::test {

const std::string retries_exceeded = "NET/IB: Got completion from peer 10.0.0.2<4> with status=12 opcode=0 len=0";

std::string warning(int rank, const std::string& text) { return from_nccl(rank) + "a.cc:1 NCCL WARN " + text; }

std::string joins(int rank, int id, int rank_in_it, int size) {
    return sformat(
        "{}NCCL INFO ncclCommInitRank comm 0x{:x} rank {} nranks {} cudaDev 0 commId 0x{:x} - Init COMPLETE\n",
        from_nccl(rank), id, rank_in_it, size, id);
}

std::string world(int size) {
    std::string text;
    for (int rank = 0; rank < size; ++rank) text += joins(rank, 1, rank, size);
    return text;
}

Diagnosis of_files(const std::map<std::string, std::string>& files) {
    std::vector<NamedBytes> sources;
    sources.reserve(files.size());
    for (const auto& [name, text] : files)
        sources.push_back({name, [rest = std::string_view(text)]() mutable { // a byte at a time, as from a slow pipe
                               const std::string_view byte = rest.substr(0, 1);
                               rest.remove_prefix(byte.size());
                               return byte;
                           }});
    return triage_sources(sources);
}

TEST_CASE("triage: each example lands on its own signature, and each cause has a fix") {
    for (const Signature& signature : signatures()) {
        CAPTURE(signature.id);
        CHECK((!signature.examples.empty() || signature.id == "death")); // its examples are those of its outcomes
        for (const std::string& example : signature.examples) {
            const Signature* found = match_signature(example).signature;
            CHECK((found == nullptr ? "none" : found->id) == signature.id);
            if (signature.role < Role::progress) CHECK(may_be_message(example));
            if (signature.role == Role::progress) CHECK(is_progress(example));
        }
        if (signature.role > Role::ending) continue;
        CHECK((!signature.message.empty() && !signature.fix.empty()));
        CHECK(!has_text(lower(signature.fix), "restart"));
        CHECK(!has_text(lower(signature.fix), "timeout"));
    }
}

TEST_CASE("triage: the earliest cause wins, by the clock across files") {
    CHECK(verdict(of_files({{"a", "[2026-01-01 00:00:02] " + warning(0, "Duplicate GPU detected")},
                            {"b", "[2025-12-31 23:59:58] " + warning(4, "Too many open files")}})) ==
          "open-files ? node1");
}

TEST_CASE("triage: a broken link is the cause only if no peer failed before it") {
    const std::string broken = "[2026-03-01 10:00:00] " + warning(0, retries_exceeded);
    const Diagnosis peer_died = of_lines({world(2), broken, "[rank1]: KeyError: 'x'"});
    CHECK(verdict(peer_died) == "python-exception 1 node0");
    CHECK(peer_died.waiting == std::vector{0});
    CHECK(verdict(of_lines({world(2), broken, "2026-03-01T10:00:30Z [rank1]: KeyError: 'x'"})) ==
          "completion-retries 0 node0");
}

TEST_CASE("triage: deaths that a watchdog or a launcher caused are no cause") {
    const Diagnosis hung = of_lines({world(2), "[rank0]:" + watchdog, "Sending process 101 closing signal SIGTERM",
                                     "failed (exitcode: -6) local_rank: 0 (pid: 100)", "  exitcode  : -9 (pid: 101)"});
    CHECK(verdict(hung) == "timeout ? ?");
    CHECK(hung.silent == std::vector{1});
    CHECK(verdict(of_lines({"*** STEP 7.0 ON node0 CANCELLED AT 2026-02-09T14:05:31 DUE TO TIME LIMIT ***",
                            "srun: error: node0: task 1: Killed"})) == "time-limit ? ?");
    CHECK(verdict(of_lines({"0: " + watchdog, "srun: error: node0: task 1: Killed"})) == "killed 1 node0");
}

TEST_CASE("triage: a line of the kernel explains the rank's own error, unless it is old") {
    const std::string job = world(8) + "2026-03-01T10:00:00Z [rank5]: RuntimeError: CUDA error: unknown error";
    const std::string xid = " 09:59:59 node1 kernel: NVRM: Xid (PCI:0000:18:00): 79, GPU has fallen off the bus.";
    CHECK(verdict(of_files({{"job", job}, {"syslog", "Mar  1" + xid}})) == "xid 5 node1");
    CHECK(verdict(of_files({{"job", job}, {"syslog", "Feb 11" + xid}})) == "cuda-failure 5 node1");
}

TEST_CASE("triage: ranks are global, whatever a subgroup or a label says") {
    CHECK(verdict(of_lines({joins(5, 2, 1, 2), world(8), warning(5, "Too many open files")})) == "open-files 5 node1");
    CHECK(of_files({{"log", joins(5, 1, 5, 8) + "[Rank 1] " + watchdog}}).waiting == std::vector{5});
    CHECK(verdict(of_lines({"1: KeyError: 'x'", "1: torch.distributed.elastic.ChildFailedError:"})) ==
          "python-exception ? ?");
    CHECK(verdict(of_lines({"1: KeyError: 'x'", "srun: error: node3: task 1: Exited with exit code 1"})) ==
          "python-exception 1 node3");
    CHECK(verdict(of_files({{"logs/rank_12.err", "KeyError: 'x'"}})) == "python-exception 12 ?");
}

TEST_CASE("triage: an untagged error belongs to the one rank that did not wait") {
    const Strings log = {"KeyError: 'x'", "[Rank 0] " + watchdog, "[Rank 2] " + watchdog};
    CHECK(verdict(of_lines({world(3), join(log, "\n")})) == "python-exception 1 node0");
    CHECK(verdict(of_lines({world(4), join(log, "\n")})) == "python-exception ? node0");
    CHECK(of_lines({log[1], log[2]}).silent == std::vector{1});
}

TEST_CASE("triage: a refused connection is a cause unless the rank went on") {
    const std::string refused = joins(1, 1, 1, 2) + warning(1, "Call to connect returned Connection refused");
    CHECK(verdict(of_lines({refused})) == "connect-failed 1 node0");
    CHECK(verdict(of_lines({refused, "step 1"})) == "clean");
}

TEST_CASE("triage: NCCL's line gives the host and PyTorch's repeat of it the rank") {
    CHECK(verdict(of_lines({warning(6, "Accept failed: Too many open files"), warning(1, "Connection closed by peer"),
                            "[rank6]: Accept failed: Too many open files", "[rank1]: Connection closed by peer"})) ==
          "open-files 6 node1");
}

TEST_CASE("triage: a traceback ends in an exception of any name, and its source lines say nothing") {
    const std::string start = "Traceback (most recent call last):\n  File \"a.py\"\n    check('CUDA out of memory')";
    CHECK(verdict(of_lines({start, "data.ShardMissing: 7"})) == "python-exception ? ?");
    CHECK(verdict(of_lines({start, "OSError: busy", "step 2"})) == "clean");
    CHECK(verdict(of_lines({"Exception ignored in: <function f>", start, "OSError: busy"})) == "clean");
    CHECK(of_lines({start, "OSError: busy", "step 2", start, "OSError: gone"}).cause->evidence[0].line == 9);
}

TEST_CASE("triage: a summary outranks those who waited, and asks for a better log") {
    const Diagnosis found =
        of_lines({"[rank0]:" + watchdog, "[rank1]: RuntimeError: NCCL Error 2: unhandled system error"});
    CHECK(verdict(found) == "nccl-summary 1 ?");
    CHECK(contains(found.next_run, "NCCL_DEBUG=INFO"));
}

TEST_CASE("triage: ranks that contradict each other") {
    CHECK(verdict(of_lines({"[rank0]:" + watchdog, "[rank1]:" + watchdog})) == "timeout ? ?");
    CHECK(verdict(of_lines({"[rank0]:" + watchdog, "[rank1]:" + watchdog.substr(0, watchdog.size() - 2) + "4)"})) ==
          "collective-mismatch ? ?");
    const std::string releases = "NCCL version 2.21.5+cuda12.4\nNCCL version 2.27.5+cuda12.9";
    CHECK(verdict(of_lines({releases, warning(4, "Message truncated : received 8 bytes")})) ==
          "mixed-releases ? node1");
    CHECK(verdict(of_lines({releases})) == "clean");
}

TEST_CASE("triage: a segment that cannot be opened is the cause, unless the rank that made it failed") {
    const std::string gone = world(2) + warning(1, "Error while attaching to shared memory segment /dev/shm/nccl-a");
    CHECK(verdict(of_lines({gone})) == "shm-attach 1 node0");
    CHECK(verdict(of_lines({gone, "[rank0]: KeyError: 1"})) == "python-exception 0 node0");
}

TEST_CASE("triage: a port event matters only in a job that failed or stopped working") {
    const std::string event = world(2) + warning(1, "NET/IB : mlx5_0:1 Got async event : port error");
    CHECK(verdict(of_lines({event})) == "clean");
    CHECK(verdict(of_lines({event, "[rank0]:" + watchdog})) == "port-event 1 node0");
    CHECK(verdict(of_lines({"step 1", event})) == "port-event 1 node0");
    CHECK(verdict(of_lines({"step 1", event, "step 2"})) == "clean");
}

TEST_CASE("triage: communicators count while they live, if they have two GPUs of the node") {
    std::map<std::string, std::string> files;
    for (int rank = 0; rank < 8; ++rank) {
        const auto leaves = [&](int id) {
            return sformat("{}NCCL INFO comm 0x{:x} rank 0 nranks 2 - Destroy COMPLETE\n", from_nccl(rank), id);
        };
        const std::string split = sformat("{}NCCL INFO ncclCommSplit comm 0xf rank {} nranks 2 parent 0x1 splitCount 1 "
                                          "color {} key 0 - Init COMPLETE\n",
                                          from_nccl(rank), rank % 2, rank / 2);
        files[std::to_string(rank)] = joins(rank, 1, rank, 8) + joins(rank, 2, rank, 8) + leaves(2) + split +
                                      joins(rank, 20 + rank % 4, rank / 4, 2) + leaves(15) + leaves(1);
    }
    CHECK(of_files(files).job.setup.communicators.at("node0") == 3); // the world and two pairs
}

bool has_note(const Diagnosis& diagnosis, std::string_view text) { return has_text(join(diagnosis.job.notes), text); }

TEST_CASE("triage: each launcher's words for a death") {
    const std::map<std::string, std::string> deaths = {
        {"x1.hsn.example: rank 3 died from signal 11 and dumped core", "crashed 3 x1.hsn.example"},
        {"x1.hsn.example: rank 3 exited with code 137", "killed 3 x1.hsn.example"},
        {"[rank: 2] Child process with PID 7 terminated with code -7. Forcefully terminating", "bus-error 2 ?"},
        {"subprocess.CalledProcessError: Command '['python']' died with <Signals.SIGKILL: 9>.", "killed ? ?"},
        {"[ERROR] [launch.py:324:sigkill_handler] ['python'] exits with return code = 1", "exit-code ? ?"},
        {"=   EXIT CODE: 9", "killed ? ?"},
        {"Child process 7 (local_rank 0) FAILED (exitcode 1)", "exit-code ? ?"},
        {"*** SIGSEGV (@0x0) received by PID 7 (TID 0x7f) from PID 0; stack trace: ***", "crashed ? ?"},
        {"*** SIGTERM received at time=1 on cpu 7 ***", "clean"},
        {"Sending process 7 closing signal SIGHUP", "hung-up ? ?"},
        {"[node3] - Abort(-1) (rank 2 in comm 0): the GTL library is not linked", "mpi-failed 2 node3"},
        {"=   KILLED BY SIGNAL: 11 (Segmentation fault)", "crashed ? ?"},
        {"Feb  3 08:19:40 node4 kernel: python3[41]: segfault at 0 ip 1 sp 2 error 4", "kernel-segfault ? node4"},
        {"Feb  3 08:19:40 node4 kernel: vim[41]: segfault at 0 ip 1 sp 2 error 4", "clean"},
        {"x1.hsn.example: rank 3 exited with code 0", "clean"}};
    for (const auto& death : deaths) CHECK(verdict(of_lines({death.first})) == death.second);
}

TEST_CASE("triage: whose death it was, from its label or from another line") {
    CHECK(verdict(of_lines({"[1,3]<stderr>:[node0:12345] Signal: Segmentation fault (11)"})) == "crashed 3 node0");
    CHECK(verdict(of_lines({"0: slurmstepd: error: Detected 1 oom_kill event in StepId=7.0"})) == "oom-killer ? ?");
    const std::string by_shell = "job.sh: line 7: 41 Segmentation fault (core dumped) python t.py";
    CHECK(verdict(of_lines({by_shell, "node0: rank 2 exited with code 139"})) == "crashed 2 node0");
    CHECK(verdict(of_lines({"node0: rank 2 exited with code 1", by_shell})) == "crashed ? ?");
    CHECK(verdict(of_lines({by_shell, "node0: rank 2 exited with code 1"})) == "crashed ? ?");
    CHECK(verdict(of_lines({by_shell, "node0: rank 2 died from signal 11", "node0: rank 3 died from signal 11"})) ==
          "crashed ? ?");
    CHECK(verdict(of_lines({"MPT ERROR: MPI_COMM_WORLD rank 6 has terminated", "MPT: Received signal 11"})) ==
          "crashed 6 ?");
    CHECK(verdict(of_lines({"PRTE has lost communication with a remote daemon.",
                            "  HNP daemon   : [a@0,0] on node node0", "  Remote daemon: [a@0,1] on node node1"})) ==
          "node-failed ? node1");
    CHECK(verdict(of_lines({"step 1", "[ERROR] failed (exitcode: -9) for binary python"})) == "killed ? ?");
    CHECK(verdict(of_lines({"Traceback (most recent call last): (RANK 3)", "  File \"a.py\", line 3, in main",
                            "KeyError: 1"})) == "python-exception 3 ?");
    CHECK(verdict(of_lines({"mpirun has exited due to process rank 1 with PID 0 on"})) == "exit-code 1 ?");
}

TEST_CASE("triage: a job that its launcher could not start") {
    const std::string refused = "ssh: connect to host node1 port 22: Connection refused";
    const std::string gave_up = "ORTE was unable to reliably start one or more daemons.";
    CHECK(verdict(of_lines({refused, gave_up})) == "ssh-failed ? node1");
    CHECK(verdict(of_lines({refused, "pdsh@node0: node1: ssh exited with exit code 255"})) == "ssh-failed ? node1");
    CHECK(verdict(of_lines({gave_up})) == "launch-failed ? ?");
    CHECK(verdict(of_lines({refused})) == "ssh-failed ? node1");
    CHECK(verdict(of_lines({refused, "step 1"})) == "clean");
    CHECK(verdict(of_lines({refused, "[rank0]:" + watchdog})) == "timeout ? ?");
    const std::string exited = "srun: error: node2: task 1: Exited with exit code 1";
    CHECK(verdict(of_lines({"1: slurmstepd: error: pyxis: couldn't start container", exited})) ==
          "container-failed 1 node2");
    CHECK(verdict(of_lines({"slurmstepd: error: execve(): trian: No such file or directory", exited})) ==
          "launch-refused ? ?");
    CHECK(verdict(of_lines({"[node3:77] Local abort before MPI_INIT completed"})) == "mpi-failed ? node3");
    CHECK(verdict(of_lines({opening + "ValueError: host not found: Try again"})) == "rendezvous-unreachable ? ?");
}

TEST_CASE("triage: a runtime that misses a process names it, unless the job went on") {
    const std::string stall = "[1,0]<stderr>:submitted by subset of ranks and are waiting for remainder of ranks\n"
                              "[1,0]<stderr>:2: [allreduce.head.bias]";
    const std::string step = "[1,1]<stdout>:Step #40";
    CHECK(verdict(of_lines({world(4), stall})) == "rank-absent 2 node0");
    CHECK(verdict(of_lines({stall, step})) == "clean");
    CHECK(verdict(of_lines({stall, step, stall})) == "rank-absent 2 ?");
    CHECK(verdict(of_lines({stall, step, time_limit})) == "time-limit ? ?");
    CHECK(verdict(of_lines({stall, "[1,2]<stderr>:KeyError: 1"})) == "python-exception 2 ?");
    CHECK(verdict(of_lines({"Task /job:jax_worker/replica:0/task:3 heartbeat timeout.",
                            "Terminating process because the JAX distributed service detected fatal errors.",
                            "srun: error: node0: task 0: Aborted"})) == "rank-absent 3 ?");
    const std::string node_dead = "The node with node id: 5e and ip: 10.0.0.7 has been marked dead";
    CHECK(verdict(of_lines({node_dead, "A worker died or was killed while executing a task"})) ==
          "node-marked-dead ? 10.0.0.7");
    CHECK(verdict(of_lines({node_dead, "(Trainer pid=7) step 41"})) == "clean");
}

TEST_CASE("triage: failures in the words of other libraries") {
    const std::map<std::string, std::string> failures = {
        {"DeepEP timeout check failed: rank = 1, thread = 3, value = 0)", "timeout ? ?"},
        {"Using DeepEP with a timeout of 100 s", "clean"},
        {"init.cu:900: non-zero status: 7 nvshmem setup connections failed", "nvshmem-connect ? ?"},
        {"transport.cpp:200: init failed for transport: IBGDA", "clean"},
        {"submitit WARNING - Caught signal SIGUSR2 on node0: this job is preempted.", "preempted ? ?"},
        {"submitit WARNING - Caught signal SIGUSR2 on node0: this job is timed-out.", "time-limit ? ?"},
        {"Signal: Bus error (7)", "bus-error ? ?"},
        {"YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Killed (signal 9)", "killed ? ?"},
        {"allocate() returned cudaErrorMemoryAllocation", "gpu-memory ? ?"},
        {"retaining a context gave CUDA_ERROR_INVALID_DEVICE", "invalid-device ? ?"},
        {"mesh.cu(12) : check() : unspecified launch failure.", "cuda-failure ? ?"},
        {"boost.TrainError: in the updater: NCCL failure :internal error", "nccl-summary ? ?"},
        {"[node0:41:0:42] cache.c:166  Fatal: the handle is in use", "other-error ? node0"},
        {"mesh.cu(12) runtime error : the mesh has no cells", "other-error ? ?"},
        {"[node0:41:0:41] copy.c:9 a read returned -1: Bad address", "other-error ? node0"},
        {"F0519 03:22:17.1 41 a.cc:9] Check failed: ok Failed to connect to the head", "socket-exception ? ?"},
        {"ERROR:trainer:Unexpected result nan on rank 3 at iteration #3", "not-a-number 3 ?"},
        {"2 Workers killed due to memory pressure (OOM)", "oom-killer ? ?"},
        {"Resource exhausted: Failed to allocate request for 8.00GiB", "gpu-memory ? ?"},
        {"kernels.errors.OutOfRoom: the tile is too large", "python-exception ? ?"},
        {"ERROR: no such model\n\"POST /v1/completions HTTP/1.1\" 404 Not Found", "clean"},
        {"Failed to make a QP ready: Connection timed out", "rdma-error ? ?"},
        {"/opt/kernels.so: undefined symbol: _Z3add", "python-exception ? ?"},
        {"cuda:0 was out of memory at batch 64, trying 32", "clean"},
        {"WARNING metrics export: DEADLINE_EXCEEDED: will retry\nstep 2", "clean"},
        {"WARNING The actor died unexpectedly, restarting it\nstep 2", "clean"},
        {"skipping an optional part: /a/b.so: undefined symbol: f", "clean"},
        {"loader thread 3: read: Resource temporarily unavailable\na\nb\nc\nd", "clean"},
        {"0 Workers killed due to memory pressure", "clean"},
        {"Failed: Cuda error a.cuh:1 invalid argument\na\nb\nc\nd", "cuda-failure ? ?"},
        {"Check failed: x\nCUDA out of memory.", "gpu-memory ? ?"},
        {"token:[hunter2:123456] ERROR: no cells", "other-error ? ?"},
        {"relative error : 0.002", "clean"},
        {"Memory access fault by GPU node-3 on address 0x1000.", "bad-kernel ? ?"}};
    for (const auto& failure : failures) CHECK(verdict(of_lines({failure.first})) == failure.second);
}

TEST_CASE("triage: the warnings of RAS and of torchrun's heartbeat are no failure, and hide none") {
    const std::string ras =
        from_nccl(0) + "ras/client_support.cc:1 NCCL WARN Call to bind failed: Address already in use";
    const std::string heartbeat = "has failed to send a keep-alive heartbeat to the rendezvous '7' due to an error of "
                                  "type RendezvousConnectionError.";
    CHECK(verdict(of_lines({ras, heartbeat})) == "clean");
    CHECK(verdict(of_lines({ras, "[rank1]: CUDA out of memory."})) == "gpu-memory 1 node0");
    CHECK(verdict(of_lines({"[rank0]:" + watchdog, heartbeat})) == "timeout ? ?");
    CHECK(verdict(of_lines({warning(0, "Call to bind failed: Address already in use")})) == "port-taken ? node0");
}

TEST_CASE("triage: an abort after an error of CUDA or NCCL is that error's effect") {
    const std::string aborted = "  host      : node0\n  rank      : 1 (local_rank: 1)\n  exitcode  : -6 (pid: 101)";
    CHECK(verdict(of_lines({"[Rank 1] NCCL watchdog thread terminated with exception: CUDA error: launch timed out",
                            "['python'] exits with return code = -6"})) == "cuda-failure 1 ?");
    CHECK(verdict(of_lines({"[rank1]: NCCL Error 2: unhandled system error", aborted})) == "nccl-summary 1 node0");
    CHECK(verdict(of_lines({"[rank0]: NCCL Error 2: unhandled system error", aborted})) == "aborted 1 node0");
}

TEST_CASE("triage: the rank of an untagged error, from its GPU or its supervisor") {
    const auto no_memory = [](int gpu) {
        return sformat("CUDA out of memory. Tried to allocate 2.00 GiB. GPU {} has", gpu);
    };
    const std::string one_node = "[INFO] [launch.py:1:main] WORLD INFO DICT: {'localhost': [4, 5, 6]}";
    CHECK(verdict(of_lines({one_node, no_memory(2)})) == "gpu-memory 2 ?");
    CHECK(verdict(of_lines({one_node, no_memory(0)})) == "gpu-memory ? ?");
    CHECK(verdict(of_lines({one_node, no_memory(0), "[Rank 1] " + watchdog, "[Rank 2] " + watchdog})) ==
          "gpu-memory 0 ?");
    CHECK(verdict(of_lines({"WORLD INFO DICT: {'a': [0, 1], 'b': [0, 1]}", no_memory(1)})) == "gpu-memory ? ?");

    const std::string table = "Root Cause (first observed failure):\n  host      : node1.example\n"
                              "  rank      : 5 (local_rank: 1)\n  exitcode  : 1 (pid: 105)";
    CHECK(verdict(of_lines({warning(7, "Too many open files"), table})) == "open-files 7 node1");
    CHECK(verdict(of_lines({no_memory(1), table})) == "gpu-memory 5 node1.example");
    CHECK(verdict(of_lines({no_memory(2), table})) == "gpu-memory ? ?");

    const std::string died = "(EngineCore pid=7) Worker proc VllmWorker-3 died unexpectedly";
    CHECK(verdict(of_lines({"Failed: Cuda error a.cuh:1 'invalid argument'", died})) == "cuda-failure 3 ?");
    CHECK(verdict(of_lines({"(APIServer pid=6) KeyError: 1", died})) == "python-exception ? ?");
}

TEST_CASE("triage: ranks that never finish their start") {
    const auto begins = [](int rank) {
        return sformat("{}NCCL INFO ncclCommInitRank comm 0x1 rank {} nranks 3 cudaDev {} - Init START",
                       from_nccl(rank), rank, rank);
    };
    const Diagnosis hung = of_lines({begins(0), begins(2)});
    CHECK(verdict(hung) == "start-unfinished ? ?");
    CHECK((hung.waiting == std::vector{0, 2} && hung.silent == std::vector{1}));
    CHECK(verdict(of_lines({begins(0), begins(1), begins(2), world(3)})) == "clean");
    CHECK(verdict(of_lines({begins(0), begins(2), "step 1"})) == "clean");
    CHECK(verdict(of_lines({begins(0), begins(2), warning(1, "Too many open files")})) == "open-files 1 node0");
}

TEST_CASE("triage: a release that announces no start can leave one unfinished too") {
    const std::string chose = from_nccl(0) + "NCCL INFO Using network IB\nNCCL version 2.14.3+cuda11.7";
    CHECK(verdict(of_lines({chose})) == "start-unfinished ? ?");
    CHECK(verdict(of_lines({chose, world(1)})) == "clean");
    CHECK(verdict(of_lines({chose, "step 1"})) == "clean");
}

TEST_CASE("triage: the host in the brackets of UCX and Open MPI") {
    CHECK(verdict(of_lines({"[node3:41:0:41] log.c:1  Transport retry count exceeded"})) == "completion-error ? node3");
    CHECK(verdict(of_lines({"[1700000000.1] [node3:41 :0] a.c:1  UCX  ERROR no route"})) == "fabric-error ? node3");
    CHECK(verdict(of_lines({"[node3:00041] OPAL ERROR: Unreachable"})) == "launcher-error ? node3");
    CHECK(verdict(of_lines({"[ERROR] [core.py:390] the mesh has no cells"})) == "other-error ? ?");
}

TEST_CASE("triage: processes that write into each other's lines, or after their launcher") {
    CHECK(verdict(of_lines({opening + "KeyError: 'x'" + opening})) == "python-exception ? ?");
    CHECK(verdict(of_lines({opening + "KeyError: 'x'" + opening + opening})) == "python-exception ? ?");
    CHECK(verdict(of_lines({"12:00:00 WARNING could not log, " + opening + "KeyError: 1"})) == "clean");
    CHECK(verdict(of_lines({"KeyError    : train(model)'x'"})) == "python-exception ? ?");
    const std::string aborted = "process rank 1 with PID 7 on node node0 exited on signal 6 (Aborted).";
    CHECK(verdict(of_lines({aborted, "  what():  std::bad_alloc"})) == "host-memory ? ?");
    CHECK(verdict(of_lines({aborted, "[rank0]: KeyError: 1"})) == "aborted 1 node0");
    CHECK(verdict(of_lines({"  what():  [gloo/transport/tcp/pair.cc:9] Connection refused", aborted})) ==
          "connect-failed ? ?");
    CHECK(verdict(of_lines({"RuntimeError: Executor failed.", opening})) == "server-stopped ? ?");
}

TEST_CASE("triage: a log that ends with a process still waiting") {
    const std::string waits = "INFO: Waiting in store based barrier to initialize process group for rank: 0";
    CHECK(verdict(of_lines({waits, waits, waits})) == "rendezvous-timeout ? ?");
    CHECK(verdict(of_lines({waits, waits, waits, "loading the model"})) == "clean");
    CHECK(verdict(of_lines({waits, "[rank0]: KeyError: 1"})) == "python-exception 0 ?");
}

TEST_CASE("triage: a log that starts or ends inside a traceback") {
    const std::string cut = "[rank3]: Traceback (most recent call last):\n[rank3]:   File \"a.py\", line 3, in main";
    CHECK(verdict(of_lines({cut, "[rank3]:     train()"})) == "traceback-cut 3 ?");
    CHECK(verdict(of_lines({"[rank0]:" + watchdog, cut})) == "timeout ? ?");
    CHECK(verdict(of_lines({"Exception ignored in: <function f>", opening})) == "clean");
    CHECK(verdict(of_lines({opening + "srun: error: node0: task 0: Exited with exit code 1",
                            "RuntimeError: NCCL operation timed out"})) == "timeout ? ?");
    const std::string header = "ERROR 04-25 16:14:44 [core.py:390] ";
    CHECK(of_lines({header + "    raise RuntimeError(f'NCCL error: {e}')", header + "RuntimeError: NCCL error: x"})
              .cause->evidence[0]
              .line == 2);
}

TEST_CASE("triage: of the rows of torchrun's table, its root cause is named") {
    const auto row = [](int rank) {
        return sformat("  host      : node0\n  rank      : {0} (local_rank: {0})\n  exitcode  : 1 (pid: 10{0})", rank);
    };
    CHECK(verdict(of_lines({row(1), "Root Cause (first observed failure):", row(2)})) == "exit-code 2 node0");
}

TEST_CASE("triage: a row of torchrun's table is read among other colons") {
    CHECK(verdict(of_lines({"job : host      : node0", "  rank      : 3 (local_rank: 3)step : 12",
                            "  exitcode  : -9 (pid: 55)  traceback : Signal 9"})) == "killed 3 node0");
}

TEST_CASE("triage: of ranks that time out, the one at another line of the program is named") {
    const auto waits_at = [](int rank, int line) {
        return sformat("[rank{0}]: Traceback (most recent call last):\n[rank{0}]:   File \"a.py\", line {1}, in main\n"
                       "[rank{0}]: RuntimeError: Timed out waiting 1800000ms for recv operation",
                       rank, line);
    };
    CHECK(verdict(of_lines({waits_at(0, 7), waits_at(1, 9), waits_at(2, 7)})) == "timeout 1 ?");
    CHECK(verdict(of_lines({waits_at(0, 7), waits_at(1, 7), waits_at(2, 7)})) == "timeout ? ?");
    CHECK(verdict(of_lines({waits_at(0, 7), waits_at(1, 9)})) == "timeout ? ?");
}

TEST_CASE("triage: ranks and hosts from a logger's header, and from siblings") {
    CHECK(verdict(of_lines({"[2026-02-03 08:19:40 TP3] Scheduler hit an exception: " + opening + "KeyError: 1"})) ==
          "python-exception 3 ?");
    CHECK(verdict(of_lines({"(Worker_TP2 pid=7) KeyError: 1"})) == "python-exception 2 ?");
    CHECK(verdict(of_lines({"(Worker_PP1_TP2 pid=7) KeyError: 1"})) == "python-exception ? ?");
    CHECK(verdict(of_lines({"(Actor pid=7, ip=10.0.0.9) KeyError: 1"})) == "python-exception ? 10.0.0.9");
    CHECK(verdict(of_lines({"[rank9]: KeyError: 1", "  host      : node1", "  rank      : 11 (local_rank: 3)",
                            "  exitcode  : -15 (pid: 7)"})) == "python-exception 9 node1");
}

TEST_CASE("triage: what follows the scheduler's order is no cause") {
    CHECK(verdict(of_lines({time_limit, "[rank1]: Connection closed by peer", "[rank0]: KeyError: 1"})) ==
          "time-limit ? ?");
    CHECK(verdict(of_lines({"[rank0]: KeyError: 1", time_limit})) == "python-exception 0 ?");
    CHECK(verdict(of_lines({"[rank0]:" + watchdog, time_limit})) == "timeout ? ?");
    CHECK(verdict(of_lines({"*** JOB 7 ON node0 CANCELLED AT 2026-02-09T14:05:31 ***", "[rank0]: KeyError: 1"})) ==
          "cancelled ? ?");
    CHECK(verdict(of_lines({"srun: error: node0: task 1: Exited with exit code 1", "srun: Terminating StepId=7.0",
                            "1: KeyError: 1"})) == "python-exception 1 node0");
    CHECK(verdict(of_lines({"CommandNotFoundError: Your shell is not configured", time_limit})) == "time-limit ? ?");
    const std::string engine_dead = "(APIServer pid=1) vllm.v1.engine.exceptions.EngineDeadError: see above";
    CHECK(verdict(of_lines({engine_dead})) == "server-stopped ? ?");
    CHECK(verdict(of_lines({"[shutdown] EngineCore: trigger received signal=SIGTERM", engine_dead})) == "clean");
}

TEST_CASE("triage: an exception that reached the top is no less fatal for the output that was buffered") {
    const std::string top = "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\nKeyError: 1";
    CHECK(verdict(of_lines({top, "step 2"})) == "python-exception ? ?");
    CHECK(verdict(of_lines({"2026-02-03 08:19:40 WARNING " + opening + "KeyError: 1"})) == "clean");
}

TEST_CASE("triage: an exception's later lines, and warnings that are not known") {
    CHECK(verdict(of_lines({opening + "RuntimeError: the step failed", "CUDA out of memory."})) == "gpu-memory ? ?");
    CHECK(verdict(of_lines({opening + "_queue.Empty",
                            "The above exception was the direct cause of the following exception:",
                            opening + "TimeoutError: RPC call to sample timed out."})) == "timeout ? ?");
    CHECK(verdict(of_lines({opening + "KeyError: 1", "[Rank 1] " + watchdog})) == "python-exception ? ?");
    const std::string summary = "[rank0]: torch.distributed.DistBackendError: NCCL error in: a.cpp:1, invalid usage";
    const std::string unknown = world(2) + warning(1, "Something new went wrong");
    CHECK(verdict(of_lines({unknown, summary})) == "other-warning 1 node0");
    CHECK(verdict(of_lines({unknown, "step 1", summary})) == "nccl-summary 0 node0");
    CHECK(verdict(of_lines({unknown})) == "other-warning 1 node0");
    CHECK(verdict(of_lines({unknown, "step 1"})) == "clean");
    CHECK(verdict(of_lines({summary, "[rank0]: Last error:", "[rank0]: Something new went wrong"})) ==
          "other-warning 0 ?");
}

TEST_CASE("triage: a broken link outranks any error that came minutes later") {
    const std::string broken = world(2) + "[2026-03-01 10:00:00] " + warning(0, retries_exceeded);
    const std::string error = "[rank1]: torch.OutOfMemoryError: CUDA out of memory.";
    CHECK(verdict(of_lines({broken, "2026-03-01T10:04:00Z " + error})) == "completion-retries 0 node0");
    CHECK(verdict(of_lines({broken, "2026-03-01T10:00:04Z " + error})) == "gpu-memory 1 node0");
    // An error without a time came no earlier than the line before it, and may have come much later.
    CHECK(verdict(of_files({{"a", broken}, {"b", "2026-03-01 10:04:00 saving\n" + error}})) ==
          "completion-retries 0 node0");
    CHECK(verdict(of_files({{"a", broken}, {"b", "2026-03-01 09:00:00 saving\n" + error}})) == "gpu-memory 1 node0");
}

TEST_CASE("triage: a line of the kernel from another host, or from before the job") {
    const std::string job = "2026-03-01 09:00:00 loading\n" + world(8) +
                            "2026-03-01 10:00:00 [rank5]: RuntimeError: CUDA error: unknown error";
    const auto with_xid = [&](const std::string& header) {
        return of_files({{"job", job}, {"syslog", header + " kernel: NVRM: Xid (PCI:0000:18:00): 79, gone"}});
    };
    CHECK(verdict(with_xid("Mar  1 09:50:00 node1")) == "xid 5 node1");
    CHECK(verdict(with_xid("Mar  1 08:00:00 node1")) == "cuda-failure 5 node1");
    CHECK(verdict(with_xid("Mar  1 09:59:59 node7")) == "cuda-failure 5 node1");
    CHECK(has_note(with_xid("Mar  1 09:59:59 node7"), "from a host that"));
}

TEST_CASE("triage: clocks") {
    const auto gap = [](const char* from, const char* to) { return seconds_between(*moment_of(from), *moment_of(to)); };
    CHECK(gap("2026-05-19T12:00:00+02:00", "2026-05-19T10:00:05Z") == 5);
    CHECK(gap("2026-05-19 04:30:00 -0530", "2026-05-19 10:00:00 UTC") == 0);
    CHECK(gap("ERROR 02-28 23:59:59 [a.py:1]", "2026/03/01 00:00:01") == 2);
    CHECK(gap("2028-02-28 00:00:00", "Mar  1 00:00:00") == 2 * 86400);
    CHECK(gap("2025-03-01 00:00:00", "2026-03-01 00:00:00") == 365 * 86400);
    CHECK(!moment_of("node0:18:19:40 [0] NCCL INFO"));
}

TEST_CASE("triage: of two runs in one file, the last that failed is judged") {
    const std::string first_run =
        world(2) + warning(1, "Too many open files") + "\nsrun: error: node0: task 1: Aborted";
    const std::string second_start =
        "node9:500:500 [0] NCCL INFO ncclCommInitRank comm 0x1 rank 1 nranks 2 - Init COMPLETE";
    const Diagnosis again = of_lines({first_run, second_start, "[rank1]: KeyError: 1"});
    CHECK(verdict(again) == "python-exception 1 node9");
    CHECK(has_note(again, "2 runs"));
    CHECK(verdict(of_lines({first_run, second_start, "step 1"})) == "open-files 1 node0");
    CHECK(!has_note(of_lines({time_limit, "step 95"}), "runs"));
}

TEST_CASE("triage: its own reports say nothing of the job") {
    const std::string prediction = "NCCL will say \"no socket interface found\"";
    for (const std::string& report : Strings{
             "NO-GO (not enforced)  node0  profile h200\n\nFAIL socket.no-interface (job)\n  " + prediction,
             "0: FAIL socket.no-interface (job): " + prediction, "NO-GO socket.no-interface: " + prediction,
             "ncclpreflight: " + prediction, "{\n  \"schema\": 1,\n  \"message\": \"no socket interface found\"\n}"}) {
        CHECK_THROWS(of_lines({report}));
        CHECK(verdict(of_lines({report, "the job starts"})) == "clean");
        CHECK(verdict(of_lines({report, warning(0, "Too many open files")})) == "open-files ? node0");
    }
}

TEST_CASE("triage: what makes a job slow gets a line") {
    const auto rails = [](int rank, const std::string& ports) {
        return from_nccl(rank) + "NCCL INFO NET/IB : Using " + ports + " [RO]; OOB eth0:10.0.0.1<0>";
    };
    const std::string two = "[0]mlx5_0:1/IB [1]mlx5_1:1/IB";
    CHECK(has_note(of_lines({rails(0, two), rails(4, "[0]mlx5_0:1/IB")}), "node1 has 1, where others have 2"));
    CHECK(of_lines({rails(0, two), rails(4, two), from_nccl(0) + "NCCL INFO 16 coll channels, 0 nvls"})
              .job.notes.empty());
    CHECK(has_note(of_lines({from_nccl(0) + "NCCL INFO 2 coll channels, 0 nvls channels"}), "only 2 channels"));
    const Diagnosis measured =
        of_lines({"#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong",
                  "  1048576  262144  float  sum  -1  45.1  23.2  40.6  0  44.0  23.8  41.7  0",
                  "  2097152  524288  float  sum  -1  95.1  22.0  38.5  N/A  94.0  22.3  39.0  N/A",
                  "# Avg bus bandwidth    : 39.95 "});
    CHECK(has_note(measured, "41.7 GB/s at best, with 1 MiB, and 39.95 GB/s on average"));
}

TEST_CASE("triage: shuffled scraps of log never break it") {
    Strings scraps = {"\n",
                      "\n",
                      "\n",
                      "\r",
                      "\x1b[",
                      "3: ",
                      "[rank2]: ",
                      "[default1]:",
                      "[1,999999999]<stdout>:",
                      world(2),
                      "  rank      : 999999999 (local_rank: 9)",
                      "  exitcode  : -9 (pid: 101)",
                      from_nccl(1),
                      "NCCL INFO "};
    for (const Signature& signature : signatures()) append(scraps, signature.examples);
    std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    for (int round = 0; round < 200; ++round) {
        std::string log;
        for (int count = 0; count < 30; ++count) {
            const std::string& scrap = scraps[random() % (count % 3 == 0 ? scraps.size() : 14)];
            log += scrap.substr(0, random() % 4 == 0 ? random() % scrap.size() : scrap.size());
        }
        const Diagnosis found = triage_buffer("the job starts, and then:\n" + log);
        CHECK(!has_text(diagnosis_text(found, 80, false), "\x1b"));
        CHECK(!any(found.waiting, [&](int rank) { return contains(found.silent, rank); }));
    }
}

} // namespace preflight::triage::test
