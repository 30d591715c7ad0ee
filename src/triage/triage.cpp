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

std::string unread_list(const std::vector<Unread>& files) {
    return prose_list(
        mapped(files, [](const Unread& unread) { return sformat("{}: {}", unread.file, unread.reason); }));
}

class Intake {
public:
    explicit Intake(const Progress& progress)
        : files_([this](const std::string& name, Source content) { return read(name, std::move(content)); }, progress) {
    }

    Files& files() { return files_; }

    Diagnosis conclude() {
        JobState job;
        if (!recorder_.record().logs.empty()) add_logs(recorder_.record(), job);
        add_dumps(dumps_, job);
        Diagnosis diagnosis = diagnose(std::move(job));
        diagnosis.logs = files_.read_count() - dumps_.all().size();
        diagnosis.unread = files_.unread();

        const std::vector<Unread> lost = filtered(diagnosis.unread, &Unread::may_be_log);
        const std::vector<Unread> others = filtered(diagnosis.unread, std::not_fn(&Unread::may_be_log));
        if (!diagnosis.cause && files_.read_count() == 0) throw InputError(unread_list(diagnosis.unread));
        if (!diagnosis.cause && !lost.empty())
            throw InputError(sformat("{}. What could be read shows no failure", unread_list(lost)));
        Strings& notes = diagnosis.job.notes;
        if (!lost.empty()) notes.push_back(sformat("Not read, or not to the end: {}.", unread_list(lost)));
        if (!others.empty())
            notes.push_back(sformat("Not read, as no logs: {}.", prose_list(mapped(others, &Unread::file))));
        return diagnosis;
    }

private:
    bool read(const std::string& name, Source content) {
        const std::string_view start = peek(content, 4096);
        if (is_dump(start))
            dumps_.read(name, content);
        else if (is_text(start))
            recorder_.read(name, content);
        else
            return false;
        return true;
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
