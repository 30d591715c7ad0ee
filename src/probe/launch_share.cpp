#include "probe/launch_share.h"

#include <csignal>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/lists.h"
#include "facts/snapshot.h"
#include "nccl/variables.h"
#include "os/private_folder.h"
#include "os/process.h"

namespace preflight {
namespace {

std::string hashed(const std::string& text) { return sformat("{:016x}", std::hash<std::string>()(text)); }

std::string values_of(const Environment& environment, std::initializer_list<const char*> names) {
    std::string text;
    for (const char* name : names) text += variable_text(environment, name) + "\n";
    return text;
}

/// With its start, since a container that starts again gives out the same process numbers.
std::string parent_identity() { return sformat("{} {}\n", getppid(), start_of_process(getppid()).value_or(0)); }

/// The same in all ranks of one launch on this node, and in no other process; empty outside a launch.
std::string launch_identity(const Environment& environment) {
    if (environment.contains("TORCHELASTIC_RESTART_COUNT"))
        return parent_identity() +
               values_of(environment, {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_PORT"});
    if (environment.contains("OMPI_COMM_WORLD_LOCAL_RANK"))
        return parent_identity() + values_of(environment, {"PMIX_NAMESPACE"});
    if (!environment.contains("SLURM_STEP_ID")) return "";
    return values_of(environment, {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT",
                                   "SLURMD_NODENAME", "SLURM_SRUN_COMM_PORT"});
}

/// A cgroup that confines devices refuses access() too, and unlike open() that wakes no GPU.
std::string devices_allowed() {
    std::string allowed;
    for (const std::string folder : {"/dev/", "/dev/infiniband/"})
        for (const std::string& name : list_directory(folder))
            if (starts_with_any(name, {"nvidia", "uverbs"}) && access((folder + name).c_str(), R_OK) == 0)
                allowed += name;
    return allowed;
}

/// Those that a driver, the loader or NCCL may read, whether or not the facts record them.
std::string driver_variables(const Environment& environment) {
    std::string text;
    for (const auto& [name, value] : environment)
        if (starts_with_any(name, {"NCCL_", "CUDA_", "NVIDIA_", "LD_", "RDMAV_", "IBV_", "MLX5_", "FI_"}) &&
            !variable_named(name).names_rank)
            text += sformat("{}={}\n", name, value);
    return text;
}

/// Tasks in containers of their own may share a folder, and see other devices and libraries.
std::string own_namespaces() {
    std::string text;
    for (const char* path : {"/proc/self/ns/mnt", "/proc/self/ns/net"})
        if (struct stat status{}; stat(path, &status) == 0) text += sformat("{}\n", status.st_ino);
    return text;
}

/// One check's file: a line about its first writer, a line of the ranks that have had it, and then what they share.
struct Record {
    pid_t writer = getpid();
    std::int64_t written_at = ticks_since_boot();
    Strings ranks;
    std::string content;
};

/// Empty if it belongs to an earlier check: this rank has had it already, or it was written long before this began.
Record read_record(const Descriptor& file, const std::string& rank, std::int64_t started) {
    const std::int64_t ranks_start_within = 10 * sysconf(_SC_CLK_TCK);
    const Strings lines = split(read_all(file.get(), largest_snapshot).value_or(""), "\n");
    const Strings about_writer = words(lines.front());
    if (lines.size() != 3 || about_writer.size() != 2) return {};
    const Record record{.writer = static_cast<pid_t>(parse_integer(about_writer[0]).value_or(0)),
                        .written_at = parse_integer(about_writer[1]).value_or(0),
                        .ranks = words(lines[1]),
                        .content = lines[2]};
    return contains(record.ranks, rank) || started - record.written_at > ranks_start_within ? Record() : record;
}

void write_record(const Descriptor& file, Record record, const std::string& rank) {
    if (!file.is_open() || ftruncate(file.get(), 0) != 0 || lseek(file.get(), 0, SEEK_SET) != 0) return;
    record.ranks.push_back(rank);
    write_all(file.get(),
              sformat("{} {}\n{}\n{}", record.writer, record.written_at, join(record.ranks, " "), record.content));
}

/// No variable need change when torchrun starts its workers again, but all of the old ones end before a new one starts.
bool lived_beside_writer(const Record& record) {
    return start_of_process(getpid()).value_or(INT64_MAX) < record.written_at || kill(record.writer, 0) == 0;
}

std::optional<Facts> facts_in(const Record& record) {
    try {
        return read_snapshot(record.content, "the shared facts");
    } catch (const InputError&) {
        return std::nullopt; // this rank is the first, or the first could not write them all
    }
}

} // namespace

LaunchShare::LaunchShare(const Environment& environment, const std::string& request, Seconds timeout) {
    const std::string launch = launch_identity(environment);
    if (launch.empty()) return;
    Strings bases = {"/tmp"};
    if (const std::string given = variable_text(environment, "TMPDIR"); given.starts_with('/') && given != "/tmp")
        bases.insert(bases.begin(), given);
    folder_ = open_private_folder(bases, std::min(timeout / 4, Seconds(1)));
    launch_ = host_name() + read_attribute("/proc/sys/kernel/random/boot_id") + launch + request;
    started_ = ticks_since_boot();
    may_restart_unseen_ = environment.contains("TORCHELASTIC_RESTART_COUNT") || environment.contains("LOCAL_RANK");
    // When torchrun starts its workers again, they keep their local ranks and may not keep the others.
    rank_ = hashed(environment.contains("TORCHELASTIC_RESTART_COUNT")
                       ? values_of(environment, {"LOCAL_RANK", "CUDA_VISIBLE_DEVICES"})
                       : values_of(environment, {"RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"}));
    driver_variables_ = driver_variables(environment);
    visible_gpus_ = values_of(environment, {"CUDA_VISIBLE_DEVICES"});
}

Descriptor LaunchShare::open_locked(const std::string& key, Seconds patience) const {
    if (!folder_.is_open()) return Descriptor();
    Descriptor file(openat(folder_.get(), hashed(launch_ + key).c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                           S_IRUSR | S_IWUSR));
    const Deadline give_up = deadline_in(patience);
    while (file.is_open() && flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || has_passed(give_up)) return Descriptor();
        usleep(2000);
    }
    return file;
}

std::optional<Facts> LaunchShare::take_or_leave(Work work, TimeBudget& patience,
                                                const std::function<Facts()>& make) const {
    if (!folder_.is_open()) {
        make();
        return std::nullopt;
    }
    std::string key = own_namespaces() + devices_allowed() + driver_variables_;
    if (work == Work::trials) key += "trials on " + visible_gpus_; // the probes see every GPU, whatever that says
    // The rank that holds the lock may use all of its time, and must then still write.
    const Descriptor file = patience.spend([&](Seconds time) { return open_locked(key, time + Seconds(2)); });
    Record record = read_record(file, rank_, started_);
    if (may_restart_unseen_ && !lived_beside_writer(record)) record = {};
    std::optional<Facts> earlier = facts_in(record);
    if (!earlier) {
        std::string content = write_snapshot(make());
        record = {.content = std::move(content)}; // dated now, when the work is done
    }
    write_record(file, record, rank_);
    return earlier;
}

void LaunchShare::show_once(const Strings& items, const std::function<void(const std::vector<bool>&)>& show) const {
    const Descriptor file = open_locked("shown", Seconds(2));
    Record record = read_record(file, rank_, started_);
    const Strings shown = words(record.content);
    const Strings keys = mapped(items, hashed);
    show(mapped(keys, [&](const std::string& key) { return !contains(shown, key); }));
    for (const std::string& key : keys)
        if (!contains(shown, key)) record.content += key + " ";
    write_record(file, record, rank_);
}

} // namespace preflight
