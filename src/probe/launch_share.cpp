#include "probe/launch_share.h"

#include <ctime>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/lists.h"
#include "facts/snapshot.h"

namespace preflight {
namespace {

constexpr std::time_t fresh_seconds = 60;
constexpr std::time_t kept_seconds = 3600;

std::string hashed(const std::string& text) { return sformat("{:016x}", std::hash<std::string>()(text)); }

std::string values_of(const Environment& environment, std::initializer_list<const char*> names) {
    std::string text;
    for (const char* name : names) text += variable_text(environment, name) + "\n";
    return text;
}

/// The same in all ranks of one launch on this node, and in no other process; empty outside a launch.
std::string launch_identity(const Environment& environment) {
    if (environment.contains("TORCHELASTIC_RESTART_COUNT"))
        return sformat("{}\n{}", getppid(),
                       values_of(environment, {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_PORT"}));
    if (environment.contains("OMPI_COMM_WORLD_LOCAL_RANK"))
        return sformat("{}\n{}", getppid(), values_of(environment, {"PMIX_NAMESPACE"}));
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

Descriptor open_private_folder(const Environment& environment) {
    const std::string* base = lookup(environment, "TMPDIR");
    const std::string path =
        sformat("{}/ncclpreflight-{}", base != nullptr && base->starts_with('/') ? *base : "/tmp", geteuid());
    mkdir(path.c_str(), S_IRWXU);
    Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (fstat(folder.get(), &status) != 0 || status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return Descriptor();
    for (const std::string& name : list_directory(path))
        if (fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            std::time(nullptr) - status.st_mtime > kept_seconds)
            unlinkat(folder.get(), name.c_str(), 0);
    return folder;
}

std::string fresh_content(const Descriptor& file) {
    struct stat status {};
    if (fstat(file.get(), &status) != 0 || std::time(nullptr) - status.st_mtime > fresh_seconds) return "";
    return read_all(file.get(), largest_snapshot).value_or("");
}

void replace_content(const Descriptor& file, const std::string& text) {
    if (ftruncate(file.get(), 0) == 0 && lseek(file.get(), 0, SEEK_SET) == 0) write_all(file.get(), text);
}

} // namespace

LaunchShare::LaunchShare(const Environment& environment, const std::string& request)
    : rank_(hashed(values_of(environment, {"RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"}))) {
    const std::string launch = launch_identity(environment);
    if (launch.empty()) return;
    folder_ = open_private_folder(environment);
    // The folder may be on a file system that all nodes mount.
    const std::string machine =
        read_attribute("/proc/sys/kernel/random/boot_id") + read_attribute("/proc/sys/kernel/hostname");
    name_ = hashed(machine + launch + request +
                   values_of(environment, {"LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_DEVICE_ORDER"}));
}

Descriptor LaunchShare::open_locked(const std::string& suffix, Seconds patience) const {
    if (!folder_.is_open()) return Descriptor();
    Descriptor file(
        openat(folder_.get(), (name_ + suffix).c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
    const auto give_up = std::chrono::steady_clock::now() + patience;
    while (file.is_open() && flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || std::chrono::steady_clock::now() > give_up) return Descriptor();
        usleep(2000);
    }
    return file;
}

Facts LaunchShare::probe_once(const std::function<Facts(const Facts*)>& probe, Seconds patience) const {
    Descriptor file = folder_.is_open() ? open_locked("." + hashed(devices_allowed()), patience) : Descriptor();
    if (!file.is_open()) return probe(nullptr);
    std::optional<Facts> earlier;
    try {
        earlier = read_snapshot(fresh_content(file), "the shared facts");
    } catch (const InputError&) {
        earlier.reset(); // this rank is the first, or the first was killed as it wrote
    }
    if (earlier && earlier->label != rank_) { // the same rank again is a new run
        file = Descriptor();
        return probe(&*earlier);
    }
    Facts facts = probe(nullptr);
    Facts left = facts;
    left.label = rank_;
    replace_content(file, write_snapshot(left));
    return facts;
}

void LaunchShare::show_once(const Strings& items, const std::function<void(const std::vector<bool>&)>& show) const {
    const Descriptor file = open_locked(".shown", Seconds(2));
    Strings shown = words(fresh_content(file));
    std::vector<bool> is_new;
    for (const std::string& item : items) {
        const std::string key = hashed(item) + ":";
        is_new.push_back(
            !any(shown, [&](const std::string& entry) { return entry.starts_with(key) && entry != key + rank_; }));
        if (is_new.back()) add_once(shown, key + rank_);
    }
    show(is_new);
    if (file.is_open()) replace_content(file, join(shown, "\n"));
}

} // namespace preflight
