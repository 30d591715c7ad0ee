// The two answers are the real libnccl's, from a job whose rank 1 was stopped while rank 2 lagged.
#include <doctest/doctest.h>

#include "base/error.h"
#include "os/files.h"
#include "triage/diagnosis.h"
#include "triage/ras/judge.h"

namespace preflight::triage::ras_test {

std::string answer(const std::string& name) { return *read_file("tests/fuzz/inputs/ras/" + name); }

std::string with(std::string text, const std::string& old_part, const std::string& new_part) {
    return text.replace(text.find(old_part), old_part.size(), new_part);
}

std::string without_the_stopped_rank() {
    return with(answer("json-2.28"), R"("missing_ranks":[)", R"("missing_ranks":[],"unread":[)");
}

std::string verdict(const std::string& text, const LocalRanks& local = {}) {
    const RasStatus status = read_ras_status(text);
    JobState job{.watch = Watch()};
    add_ras(status, status, local, job);
    const std::optional<Lead> cause = diagnose(std::move(job)).cause;
    return cause ? sformat("{} {} {}", cause->signature->id, cause->rank, cause->pid) : "sound";
}

TEST_CASE("RAS: a silent rank is called stopped or dead only on its own node") {
    CHECK(verdict(answer("text-2.24")) == "rank-unresponsive 1 8");
    const std::string json = answer("json-2.28"); // it lacks a comma
    CHECK(verdict(json) == "rank-unresponsive 1 9");
    CHECK(verdict(json, {{"10.0.0.11"}, {{8, false}, {9, true}}}) == "rank-stopped 1 9");
    CHECK(verdict(json, {{"10.0.0.11"}, {{8, false}}}) == "rank-dead 1 9");
    CHECK(verdict(json, {{"10.0.0.12"}, {{8, false}}}) == "rank-unresponsive 1 9");
    CHECK(verdict(with(json, "\"considered_dead\":false", "\"considered_dead\":true")) == "rank-dead 1 9");
}

TEST_CASE("RAS: a process that answers and is missing from a communicator has left it") {
    CHECK(verdict(with(answer("json-2.28"), R"("unresponsive":true)", R"("unresponsive":false)")) == "rank-left 1 9");
}

TEST_CASE("RAS: numbers that cannot be true blame no one") {
    const std::string lagging = without_the_stopped_rank();
    CHECK(verdict(lagging) == "rank-lagging 2 10");
    CHECK(verdict(with(lagging, "\"AllReduce\":1", "\"AllReduce\":140737488355328")) == "sound");
    CHECK(verdict(with(lagging, "\"Broadcast\":0", "\"Broadcast\":18446744073709551615")) == "rank-lagging 2 10");
    CHECK(verdict(with(lagging, "\"Broadcast\":0", "\"Broadcast\":32767")) == "rank-lagging 2 10");
    CHECK(verdict(with(lagging, "\"async_error\":0", "\"async_error\":32767")) == "rank-lagging 2 10");
    CHECK(verdict(with(lagging, "\"rank\":2", "\"rank\":-1442840576")) == "rank-lagging -1 10");
}

TEST_CASE("RAS: a rank in error, and a rank that called another collective") {
    const std::string lagging = without_the_stopped_rank();
    CHECK(verdict(with(lagging, "\"async_error\":0", "\"async_error\":6")) == "rank-in-error 0 8");
    const std::string counts = R"("Reduce":0,"AllGather":0,"ReduceScatter":0,"AllReduce":1)";
    CHECK(verdict(with(lagging, counts, with(counts, "0", "1"))) == "collective-mismatch 2 10");
}

TEST_CASE("RAS: an answer that is cut short is refused") {
    CHECK_THROWS_AS(read_ras_status(answer("text-2.24").substr(0, 200)), InputError);
    CHECK_THROWS_AS(read_ras_status(answer("json-2.28").substr(0, 200)), InputError);
}

} // namespace preflight::triage::ras_test
