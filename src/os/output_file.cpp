#include "os/output_file.h"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "os/deadline.h"
#include "os/path_walk.h"
#include "os/signals.h"

namespace preflight {
namespace {

void require_success(bool succeeded) {
    if (!succeeded) throw Unknown{system_error_text()};
}

void write_in_place(const PathEnd& end, const std::string& text) {
    const int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | (end.is_proc_link ? 0 : O_NOFOLLOW);
    const Descriptor file(openat(end.folder.get(), end.name.c_str(), flags));
    struct stat status {};
    require_success(file.is_open() && fstat(file.get(), &status) == 0);
    if (geteuid() == 0 && status.st_nlink > 1 && !(end.weak_folder.empty() && end.weak_end.empty()))
        throw Unknown{"refused, because it is a hard link that another user may have made"};
    require_success((!S_ISREG(status.st_mode) || ftruncate(file.get(), 0) == 0) && write_all(file.get(), text));
}

/// A new file beside the target, which is removed unless it takes the target's place.
class Replacement {
public:
    Replacement(const PathEnd& end, unsigned mode)
        : end_(&end), name_(sformat(".ncclpreflight-{}-{}", getpid(), deadline_in(0).time_since_epoch().count())),
          file_(openat(end.folder.get(), name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) {}
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;
    ~Replacement() {
        if (file_.is_open()) unlinkat(end_->folder.get(), name_.c_str(), 0);
    }

    const Descriptor& file() const { return file_; }
    bool take_place() const {
        return renameat(end_->folder.get(), name_.c_str(), end_->folder.get(), end_->name.c_str()) == 0;
    }

private:
    HeldSignals held_{SIGINT, SIGTERM, SIGHUP}; ///< so that it is never left behind
    const PathEnd* end_;
    std::string name_;
    Descriptor file_;
};

void copy_permissions(const Descriptor& from, const struct stat& status, const Descriptor& to) {
    const std::string acl = access_acl_of(sformat("/proc/self/fd/{}", from.get()));
    if (acl.empty()) fremovexattr(to.get(), access_acl_name); // which it may have inherited from the folder
    require_success(acl.empty() || fsetxattr(to.get(), access_acl_name, acl.data(), acl.size(), 0) == 0);
    fchmod(to.get(), status.st_mode & ACCESSPERMS); // some file systems have no modes
}

/// Returns false if the file can only be written in place.
bool replace_file(const PathEnd& end, const std::string& text, std::optional<unsigned> mode) {
    const Descriptor old(openat(end.folder.get(), end.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat before {};
    const bool exists = old.is_open() && fstat(old.get(), &before) == 0;
    if (exists && !S_ISREG(before.st_mode)) return false;

    const Replacement replacement(end, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    const Descriptor& file = replacement.file();
    if (!file.is_open() && exists && (errno == EACCES || errno == EROFS || errno == EPERM)) return false;
    require_success(file.is_open() && write_all(file.get(), text));
    if (mode)
        require_success(fchmod(file.get(), *mode) == 0);
    else if (exists)
        copy_permissions(old, before, file);
    // Only root can give a file away. Others keep its owner by writing into it, where they may.
    if (exists && !mode && fchown(file.get(), before.st_uid, before.st_gid) != 0 &&
        faccessat(end.folder.get(), end.name.c_str(), W_OK, 0) == 0)
        return false;
    if (replacement.take_place()) return true;
    require_success(errno == EBUSY || errno == EXDEV); // it is a mount point
    return false;
}

} // namespace

void write_output(const std::string& path, const std::string& text, std::optional<unsigned> mode) {
    try {
        if (path.ends_with('/')) throw Unknown{std::strerror(EISDIR)};
        const PathEnd end = walk_path(path);
        if (!replace_file(end, text, mode)) write_in_place(end, text);
    } catch (const Unknown& trouble) {
        throw InputError(sformat("cannot write {}: {}", path, trouble.reason));
    }
}

void make_folder(const std::string& path, unsigned mode) {
    try {
        const PathEnd end = walk_path(path);
        require_success(mkdirat(end.folder.get(), end.name.c_str(), mode) == 0 || errno == EEXIST);
    } catch (const Unknown& trouble) {
        throw InputError(sformat("cannot make {}: {}", path, trouble.reason));
    }
}

} // namespace preflight
