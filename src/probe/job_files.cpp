#include "probe/job_files.h"

#include <filesystem>
#include <mutex>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lists.h"
#include "facts/fields.h"
#include "job/environment.h"
#include "job/secrets.h"
#include "os/children.h"
#include "os/files.h"

namespace preflight {

FIELDS(LimitChange, resource, soft, also_hard)
FIELDS(BatchRequest, script, partition)
FIELDS(LaunchLine, job, program, program_is_python, folder, limits, batch, asks_for_size)

namespace {

/// Of a list such as "0-3,8".
std::int64_t cpus_in(const std::string& path) {
    std::int64_t count = 0;
    for (const std::string& range : words(read_attribute(path), ",")) {
        const Strings ends = split(range, "-");
        count += parse_integer(ends.back()).value_or(0) - parse_integer(ends.front()).value_or(0) + 1;
    }
    return count;
}

class ThisMachine : public Surroundings {
public:
    FileKind kind_of(const std::string& path) const override {
        note_step(path);
        struct stat status {};
        if (stat(path.c_str(), &status) != 0) return errno == EACCES ? FileKind::other : FileKind::missing;
        if (S_ISDIR(status.st_mode)) return FileKind::folder;
        if (!S_ISREG(status.st_mode)) return FileKind::other;
        return (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0 ? FileKind::executable : FileKind::file;
    }

    FileText read(const std::string& path) const override {
        note_step(path);
        const Fact<std::string> text = read_file(path, largest_job_file);
        return {text.value_or(""), text.reason()};
    }

    std::string head_of(const std::string& path) const override {
        note_step(path);
        std::string head(256, '\0');
        const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        head.resize(static_cast<std::size_t>(std::max<ssize_t>(0, ::read(file.get(), head.data(), head.size()))));
        return head;
    }

    std::optional<Strings> list(const std::string& path) const override {
        constexpr std::size_t most_names = 20'000;
        note_step(path);
        DIR* listing = opendir(path.c_str());
        if (listing == nullptr) return std::nullopt;
        Strings names;
        for (const dirent* entry = readdir(listing); entry != nullptr && names.size() < most_names;
             entry = readdir(listing))
            if (!is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
        closedir(listing);
        return names.size() < most_names ? std::optional(names) : std::nullopt;
    }

    std::string resolved(const std::string& path) const override { return real_path(path); }

    std::optional<int> cores() const override {
        const std::int64_t cpus = cpus_in("/sys/devices/system/cpu/online");
        const std::int64_t threads = cpus_in("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list");
        if (is_stored_node || cpus == 0) return std::nullopt;
        return static_cast<int>(cpus / std::max<std::int64_t>(threads, 1));
    }
};

/// The job's node has disks of its own, and an earlier job may yet make a file.
class SubmittingMachine : public ThisMachine {
public:
    FileKind kind_of(const std::string& path) const override {
        const FileKind kind = ThisMachine::kind_of(path);
        return kind == FileKind::missing ? FileKind::other : kind;
    }
};

/// The job will run on another machine, so a file that is not here may well be there.
class OnlyOwnFiles : public ThisMachine {
public:
    explicit OnlyOwnFiles(const OwnFiles& files) : files_(&files) {
        folder = files.folder;
        knows_caller = false;
    }

    FileKind kind_of(const std::string& path) const override {
        if (files_->texts.contains(path)) return FileKind::file;
        return is_own(path) ? ThisMachine::kind_of(path) : FileKind::other;
    }
    FileText read(const std::string& path) const override {
        if (const std::string* text = lookup(files_->texts, path)) return {*text};
        return is_own(path) ? ThisMachine::read(path) : FileText{.error = "it is not among the job's files"};
    }
    std::string head_of(const std::string& path) const override {
        if (const std::string* text = lookup(files_->texts, path)) return text->substr(0, 256);
        return is_own(path) ? ThisMachine::head_of(path) : "";
    }
    std::optional<Strings> list(const std::string& /*path*/) const override { return std::nullopt; }
    std::string resolved(const std::string& path) const override {
        return is_own(path) ? real_path(path) : std::filesystem::path(path).lexically_normal().string();
    }

private:
    bool is_own(const std::string& path) const {
        note_step(path);
        const std::string own = real_path(folder);
        const std::string real = real_path(path);
        if (real.empty() || own.empty()) return false;
        return own == "/" ? parent_path(real) == own : (real + "/").starts_with(own + "/");
    }

    const OwnFiles* files_;
};

LaunchLine read_among(Surroundings& machine, const JobQuestion& question) {
    machine.nodes = question.nodes;
    machine.host = question.host;
    machine.size = question.size;
    machine.is_stored_node = question.is_stored_node;
    return read_launch_line(question.command, question.environment, machine);
}

LaunchLine read_here(const JobQuestion& question) {
    if (question.files) {
        OnlyOwnFiles files(*question.files);
        return read_among(files, question);
    }
    const auto machine = question.is_queued ? std::make_unique<SubmittingMachine>() : std::make_unique<ThisMachine>();
    machine->folder = real_path(".");
    return read_among(*machine, question);
}

/// Advice is tried many times over, so each answer is kept.
decltype(Job::read_again) reader_of_changes(const JobQuestion& question, Seconds time) {
    struct Answers {
        JobQuestion question;
        std::mutex mutex;
        std::map<Environment, Job> by_environment;
    };
    const auto answers = std::make_shared<Answers>();
    answers->question = question;
    return [answers, time](const Environment& set, const Strings& unset) {
        JobQuestion changed = answers->question;
        for (const std::string& name : unset) changed.environment.erase(name);
        for (const auto& [name, value] : set) changed.environment[name] = value;
        const std::scoped_lock lock(answers->mutex);
        const auto [answer, is_new] = answers->by_environment.try_emplace(changed.environment);
        if (is_new) answer->second = JobReader(changed, time).finish().job;
        return answer->second;
    };
}

} // namespace

JobReader::JobReader(JobQuestion question, Seconds time) : question_(std::move(question)), time_(time) {
    if (question_.command.empty()) return;
    const ChildTask task{.work = [this] { return codec::encode(read_here(question_)); }};
    child_.emplace(std::vector{task}, time / 2); // the probes must still get their time
}

LaunchLine JobReader::finish() {
    LaunchLine line = answer();
    if (!line.job.reading->script->reads.empty()) line.job.read_again = reader_of_changes(question_, time_);
    return line;
}

LaunchLine JobReader::answer() {
    if (!child_) return {.job = {.reading = Reading()}};
    const ChildResult result = child_->finish().front();
    if (result.failure && result.failure->kind == ChildFailure::Kind::not_started) return read_here(question_);
    if (result.failure) {
        const Remark where{the_command, sformat("{} could not be read: {}", without_credentials(result.failure->step),
                                                result.failure->detail)};
        return {.job = {.reading = Reading{.has_command = true, .lost = where}}};
    }
    LaunchLine line;
    codec::decode_document(JsonIndex(result.output, "the job's reading").root(), line, "the job's reading");
    return line;
}

NodeSize size_of_node(const Facts& facts) {
    NodeSize size;
    const auto is_plain = [](const Gpu& gpu) { return !gpu.error && !gpu.mig.value_or(false); };
    if (facts.nvml.known() && !facts.nvml->gpus.empty() && all(facts.nvml->gpus, is_plain)) {
        size.gpus = static_cast<int>(facts.nvml->gpus.size());
        if (facts.devices.known()) size.all_gpus = std::max(*size.gpus, static_cast<int>(facts.devices->gpus.size()));
    }
    if (!facts.system.known() || !facts.system->cpus.known()) return size;
    size.allowed_cpus = facts.system->cpus->allowed;
    // In a job or a container, this process may have been allowed only some. A login node says nothing of the job's.
    if (size.gpus && size.gpus == size.all_gpus && !facts.environment.contains("SLURM_JOB_ID") &&
        facts.system->platform.container == Container::none)
        size.all_cpus = size.allowed_cpus;
    return size;
}

Job with_launch(Job job, const LaunchLine& line) { return with_command_of(std::move(job), line.job); }

} // namespace preflight
