// The logs here are composed and model-labelled.
#include <random>

#include <doctest/doctest.h>

#include "base/lists.h"
#include "triage/recorder.h"
#include "triage/render.h"
#include "triage/triage.h"

namespace preflight::triage::test {

const std::string watchdog =
    "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8)";
const std::string retries_exceeded = "NET/IB: Got completion from peer 10.0.0.2<4> with status=12 opcode=0 len=0";

/// Four ranks a node.
std::string from_nccl(int rank) { return sformat("node{0}:10{1}:20{1} [{2}] ", rank / 4, rank, rank % 4); }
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

Diagnosis of_lines(const Strings& lines) { return triage_buffer(join(lines, "\n")); }

Diagnosis of_files(const std::map<std::string, std::string>& files) {
    Recorder recorder;
    for (const auto& [name, text] : files) {
        std::string_view rest = text;
        recorder.read(name, [&](char* into, std::size_t) { // a byte at a time, as a slow pipe gives them
            const std::size_t count = rest.copy(into, 1);
            rest.remove_prefix(count);
            return count;
        });
    }
    return diagnose(recorder.record());
}

/// "signature rank host", with ? for what is unknown.
std::string verdict(const Diagnosis& diagnosis) {
    if (!diagnosis.cause) return "clean";
    const Place& place = diagnosis.cause->place;
    return sformat("{} {} {}", diagnosis.cause->signature->id,
                   place.rank == no_number ? "?" : std::to_string(place.rank), place.host.empty() ? "?" : place.host);
}

TEST_CASE("triage: each example lands on its own signature, and each cause has a fix") {
    for (const Signature& signature : signatures()) {
        CAPTURE(signature.id);
        CHECK(!signature.examples.empty());
        for (const std::string& example : signature.examples) {
            const Signature* found = match_signature(example).signature;
            CHECK((found == nullptr ? "none" : found->id) == signature.id);
        }
        if (signature.role > Role::ending) continue;
        CHECK((!signature.message.empty() && !signature.fix.empty() && !signature.releases.empty()));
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

TEST_CASE("triage: a port event matters only in a job that failed") {
    const std::string event = world(2) + warning(1, "NET/IB : mlx5_0:1 Got async event : port error");
    CHECK(verdict(of_lines({event})) == "clean");
    CHECK(verdict(of_lines({event, "[rank0]:" + watchdog})) == "port-event 1 node0");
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
    CHECK(of_files(files).communicators.count == 3); // the world and two pairs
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
    for (const Signature& signature : signatures()) scraps.push_back(signature.examples.front());
    std::mt19937 random(7);
    for (int round = 0; round < 200; ++round) {
        std::string log;
        for (int count = 0; count < 30; ++count) {
            const std::string& scrap = scraps[random() % (count % 3 == 0 ? scraps.size() : 14)];
            log += scrap.substr(0, random() % 4 == 0 ? random() % scrap.size() : scrap.size());
        }
        const Diagnosis found = triage_buffer(log);
        CHECK(!has_text(diagnosis_text(found, 80, false), "\x1b"));
        CHECK(!any(found.waiting, [&](int rank) { return contains(found.silent, rank); }));
    }
}

} // namespace preflight::triage::test
