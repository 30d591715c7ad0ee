#include "triage/triage.h"

#include "base/error.h"
#include "base/lists.h"
#include "nccl/secret_text.h"
#include "triage/dumps/compare.h"
#include "triage/logs/inquiry.h"
#include "triage/logs/recorder.h"
#include "triage/ras/watch.h"

namespace preflight::triage {
namespace {

class Intake {
public:
    explicit Intake(const Progress& progress)
        : files_([this](const Files::File& file, Source content) { return read(file, std::move(content)); }, progress) {
    }

    Files& files() { return files_; }

    Diagnosis conclude() {
        JobState job;
        if (!recorder_.record().logs.empty()) add_logs(recorder_.record(), job);
        add_dumps(dumps_, job);
        Diagnosis diagnosis = diagnose(std::move(job));
        diagnosis.read = files_.read();
        diagnosis.lines = recorder_.record().lines;
        diagnosis.unread = files_.unread();
        const std::string lost = unread_text(diagnosis.unread_logs());
        const std::string others = unread_text(filtered(diagnosis.unread, std::not_fn(&Unread::may_be_log)));
        if (!diagnosis.cause && diagnosis.read.empty() && lost.empty()) throw InputError(others);
        if (!lost.empty()) diagnosis.job.notes.push_back(sformat("Not read, or not to the end: {}.", lost));
        if (!others.empty()) diagnosis.job.notes.push_back(sformat("Passed over {}.", others));
        return diagnosis;
    }

private:
    std::optional<Unread> read(const Files::File& file, Source content) {
        const std::string_view start = peek(content, 4096);
        if (is_dump(start))
            dumps_.read(file.name, file.size, content);
        else if (!is_text(start))
            return Unread{file.name, "it is not text", file.is_operand || is_named_like_log(file.name)};
        else if (!recorder_.read(file.name, content))
            return Unread{file.name, "it is a report of ncclpreflight", false};
        return std::nullopt;
    }

    Recorder recorder_;
    Dumps dumps_;
    Files files_;
};

} // namespace

Diagnosis triage_paths(const Strings& paths, const Progress& progress) {
    Intake intake(progress);
    for (const std::string& path : paths) intake.files().read_operand(path);
    return intake.conclude();
}

Diagnosis triage_sources(const std::vector<NamedBytes>& files) {
    Intake intake({});
    for (const NamedBytes& file : files) intake.files().read_bytes(file.name, file.bytes);
    return intake.conclude();
}

Diagnosis triage_buffer(std::string_view file) { return triage_sources({{"log", source_of(file)}}); }

Diagnosis triage_running(const std::string& address, double timeout) {
    JobState job;
    try {
        watch_job(address, timeout, job);
    } catch (const InputError& error) { // it may quote the address, or an answer that is not RAS's
        throw InputError(without_secrets(error.what()));
    }
    return diagnose(std::move(job));
}

} // namespace preflight::triage
