// Errors that no signature knows, and alarming words that are none. The logs are composed and model-labelled.
#include <doctest/doctest.h>

#include "triage/logs/matcher.h"
#include "triage_support.h"

namespace preflight::triage::test {

TEST_CASE("triage: an error in unknown words counts if nothing follows it and nothing says more") {
    const std::string error = "1: solver: error: the mesh has no cells";
    const std::string exited = "srun: error: node0: task 1: Exited with exit code 1";
    CHECK(verdict(of_lines({error})) == "other-error 1 ?");
    CHECK(verdict(of_lines({error, exited})) == "other-error 1 node0");
    CHECK(verdict(of_lines({error, "giving up"})) == "other-error 1 ?");
    CHECK(verdict(of_lines({error, "a", "b", "c", "d"})) == "clean");
    CHECK(verdict(of_lines({"a.c:1  UCX  ERROR no transport", error, "giving up"})) == "fabric-error ? ?");
    CHECK(verdict(of_lines({"a.c:1  UCX  ERROR no transport", "done"})) == "clean");
    CHECK(of_lines({error, "a", "b", "c", "d", "1: error: no disk"}).cause->evidence[0].line == 6);
    CHECK(verdict(of_lines({"step 1", "FATAL: the disk has gone"})) == "other-error ? ?");
    const std::string retry = "connect to 10.0.0.2:7000 failed, retry in 1 s";
    CHECK(verdict(of_lines({"step 1", retry, retry, retry})) == "other-retries ? ?");
    CHECK(verdict(of_lines({retry, retry, retry, "step 1"})) == "clean");
    CHECK(verdict(of_lines({"step 1", error})) == "clean");
    CHECK(verdict(of_lines({error, "a", "b", "c", "d", exited})) == "exit-code 1 node0");
    CHECK(verdict(of_lines({"0: " + watchdog, error})) == "timeout ? ?");
    CHECK(verdict(of_lines({error, "[rank0]: NCCL Error 2: unhandled system error"})) == "nccl-summary 0 ?");
}

TEST_CASE("triage: an error that says what is done instead counts only in a job that failed") {
    const std::string exited = "srun: error: node0: task 1: Exited with exit code 1";
    for (const char* line : {"ERROR: no shard, skipping", "E0519 03:22:17.1 41 a.cc:9] no agent, falling back to files",
                             "Failed to reach the agent. Metrics will not be exported."}) {
        CHECK(verdict(of_lines({line})) == "clean");
        CHECK(verdict(of_lines({line, exited})) == "other-error 1 node0");
    }
    for (const char* line : {"ERROR: no disk, retrying", "ERROR: the job will not be started",
                             "error: bad flag --skipping-steps", "ERROR: file not found: ignoring_list.txt"})
        CHECK(verdict(of_lines({line})) == "other-error ? ?");
    CHECK(verdict(of_lines({"the data is there, skipping", exited})) == "exit-code 1 node0");
}

TEST_CASE("triage: a peer that is missed in a mere warning is no failure if the work goes on") {
    const std::string lost = "[W101 10:00:00 TCPStore.cpp:125] [c10d] recvValue: Failed to recv, got 0 bytes";
    CHECK(verdict(of_lines({lost, "step 2"})) == "clean");
    CHECK(verdict(of_lines({lost, "a", "b", "c", "d"})) == "peer-lost ? ?");
}

TEST_CASE("triage: sound output that holds the words of a failure") {
    for (const char* line : {"RelativeError : 0.0003", "L2 error: 1.2e-5", "[n1] (rank 0 in comm 0): using 8 threads",
                             "checking that ncclGetVersion() == ncclSuccess ... yes", "[12:00:01 GPU0 45 C 98%] fine",
                             "Permission denied (os error 13) for a cache"})
        CHECK(verdict(of_lines({line})) == "clean");
    CHECK(verdict(of_lines({opening, "  File \"t.py\", line 1, in <module>", "KeyError: 0.5"})) ==
          "python-exception ? ?");
    CHECK(verdict(of_lines({"RuntimeError: results differ, max error: 0.25"})) == "python-exception ? ?");
    CHECK(verdict(of_lines({"[rank0]: ValueError: 0.5"})) == "python-exception 0 ?");
    const std::string died = "ERROR 01-07 20:00:59 [core_client.py:564] Engine core proc died unexpectedly";
    CHECK(verdict(of_lines({"Processed prompts: 100%|####| 4/4 [00:00<00:00]", died})) == "clean");
    CHECK(verdict(of_lines({"INFO 01-07 20:00:58 [core.py:1201] Shutdown initiated (timeout=0)", died})) == "clean");
    CHECK(verdict(of_lines({"Loading shards: 0%| | 0/4 [00:00<?]Loading shards: 100%|####| 4/4", died})) != "clean");
    const std::string ray = "(raylet) A worker died or was killed while executing a task";
    CHECK(verdict(of_lines({ray, "step 2"})) == "clean");
    CHECK(verdict(of_lines({"step 1", ray})) == "worker-died ? ?");
}

TEST_CASE("triage: a logger's level says how grave a line in unknown words is") {
    const std::string long_start = join(Strings(3000, "reading a shard"), "\n");
    CHECK(verdict(of_lines({"E0519 03:22:17.1 41 mesh.cc:9] the mesh has no cells"})) == "other-error ? ?");
    CHECK(verdict(of_lines({long_start, "2026-05-19 03:22:17.1: F mesh.cc:9] no cells"})) == "other-error ? ?");
    CHECK(verdict(of_lines({"[03:22:17] [error] the mesh has no cells"})) == "other-error ? ?");
    CHECK(verdict(of_lines({"Failed to load the mesh"})) == "other-error ? ?");
    CHECK(verdict(of_lines({"03:22:17 INFO Failed to load the mesh"})) == "clean");
    CHECK(verdict(of_lines({"2026-05-19 03:22:17.1: W mesh.cc:9] Failed to load the mesh"})) == "clean");
    CHECK(verdict(of_lines({"E0519 03:22:17.1 41 cuda_dnn.cc:9] Unable to register cuDNN factory"})) == "clean");
    const std::string output = join(Strings(12, "more output"), "\n");
    CHECK(verdict(of_lines({"F0519 03:22:17.1 41 a.cc:9] Check failed: cells", output})) == "python-exception ? ?");
}

TEST_CASE("triage: the last words before an abort or a bare exit code are its cause") {
    const std::string aborted = "srun: error: node0: task 1: Aborted";
    const std::string frames = join(Strings(12, "./solver(main+0x31)[0x4011d6]"), "\n");
    CHECK(verdict(of_lines({"step 1", "CUDA error 700 at mesh.cu:88", frames, aborted})) == "cuda-failure 1 node0");
    CHECK(verdict(of_lines({"step 1", "ncclAllReduce(a, b) failed"})) == "nccl-summary ? ?");
    const std::string faint = "cannot open the mesh";
    CHECK(verdict(of_lines({faint, "srun: error: node0: task 1: Exited with exit code 1"})) == "other-error 1 node0");
    CHECK(verdict(of_lines({faint, "a", "b", "c", "d", aborted})) == "aborted 1 node0");
    CHECK(verdict(of_lines({faint})) == "clean");
    CHECK(verdict(of_lines({faint, "[rank0]:" + watchdog})) == "timeout ? ?");
    CHECK(verdict(of_lines({faint, time_limit})) == "time-limit ? ?");
    CHECK(verdict(of_lines({"Illegal instruction (core dumped)"})) == "crashed ? ?");
    CHECK(verdict(of_lines({"free(): invalid pointer", "Aborted (core dumped)"})) == "crashed ? ?");
}

TEST_CASE("triage: an error in unknown words takes the family of the layer that they name") {
    for (const Signature& layer : layers())
        for (const std::string& example : layer.examples)
            CHECK(match_signature(example).signature->family == layer.family);
    const Diagnosis found =
        of_lines({"E0519 03:22:17.1 41 pool.cc:9] a slice failed: transport retry counter exceeded"});
    CHECK(verdict(found) == "rdma-error ? ?");
    CHECK(has_text(found.cause->signature->fix, "--only rdma"));
    CHECK(verdict(of_lines({from_nccl(1) + "misc/socket.cc:9 NCCL WARN a new trouble"})) == "socket-warning ? node0");
    CHECK(verdict(of_lines({"E0519 03:22:17.1 41 pool.cc:9] no RDMA device", "step 1"})) == "clean");
    CHECK(verdict(of_lines({"ERROR: no mesh in /data/rdma-run"})) == "other-error ? ?");
    CHECK(verdict(of_lines({"worker 1 ended with signal 7"})) == "bus-error ? ?");
    CHECK(verdict(of_lines({"worker 1 ended with signal 7", "step 1"})) == "clean");
}

TEST_CASE("triage: of a run of errors the first is named, since the others are no work") {
    const std::string header = "E0519 03:22:17.1 41 pool.cc:9] ";
    const Strings later(6, header + "a transfer was lost");
    CHECK(verdict(of_lines({header + "dial: Connection timed out", join(later, "\n")})) == "socket-error ? ?");
    CHECK(of_lines({header + "    ^^^^^^", header + "the mesh has no cells"}).cause->evidence[0].line == 2);
}

} // namespace preflight::triage::test
