#include "os/path_walk.h"

#include <cerrno>
#include <climits>
#include <cstring>

#include <endian.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace preflight {
namespace {

bool is_other_user(uid_t user) { return user != 0 && user != geteuid(); }

/// Root in a rootless container is a plain user, to whom the host's own folders and links seem a stranger's.
bool is_root_of_host() {
    const Strings first_mapping = words(read_attribute("/proc/self/uid_map")); // inside, outside, count
    return geteuid() == 0 && (first_mapping.size() < 2 || first_mapping[1] == "0");
}

bool acl_lets_others_write(const std::string& path) {
    const std::string acl = access_acl_of(path);
    posix_acl_xattr_entry entry{};
    for (std::size_t at = sizeof(posix_acl_xattr_header); at + sizeof entry <= acl.size(); at += sizeof entry) {
        std::memcpy(&entry, &acl[at], sizeof entry);
        if ((le16toh(entry.e_perm) & ACL_WRITE) == 0) continue;
        if (le16toh(entry.e_tag) == ACL_USER && is_other_user(le32toh(entry.e_id))) return true;
        if (le16toh(entry.e_tag) == ACL_GROUP && entry.e_id != 0) return true;
    }
    return false;
}

bool others_can_write(const std::string& path, const struct stat& status) {
    if ((status.st_mode & S_IWOTH) != 0) return true;
    // With an ACL, the group's bits are the most that any of its entries grants.
    return (status.st_mode & S_IWGRP) != 0 && (status.st_gid != 0 || acl_lets_others_write(path));
}

bool is_on_proc(const Descriptor& file) {
    struct statfs system {};
    return fstatfs(file.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

struct stat status_of(const Descriptor& file) {
    struct stat status {};
    if (!file.is_open() || fstat(file.get(), &status) != 0) throw Unknown{system_error_text()};
    return status;
}

class PathWalk {
public:
    explicit PathWalk(const std::string& path) {
        if (!path.starts_with('/')) start_in_working_folder();
        put_ahead(path);
    }

    PathEnd to_the_end() {
        while (step()) {
        }
        return std::move(end_);
    }

private:
    /// Returns whether there is more to walk.
    bool step() {
        end_.name = ahead_.back();
        ahead_.pop_back();
        const std::string path = sformat("{}/{}", folder_path_, end_.name);
        Descriptor entry = open_entry(O_NOFOLLOW);
        if (!entry.is_open() && errno == ENOENT && ahead_.empty()) {
            if (folder_is_shared_) end_.weak_end = folder_path_; // anyone could make it
            return false;
        }
        if (S_ISLNK(status_of(entry).st_mode)) {
            require_safe_link(path, status_of(entry));
            if (!is_on_proc(entry)) return follow(entry);
            entry = open_entry(0); // only the kernel can follow these
            end_.is_proc_link = ahead_.empty();
        }
        const struct stat status = status_of(entry);
        if (ahead_.empty()) {
            if (is_strangers(status) || others_can_write(path, status)) end_.weak_end = path;
            return false;
        }
        note_folder(path, status);
        end_.folder = std::move(entry);
        return true;
    }

    Descriptor open_entry(int flags) const {
        flags |= O_PATH | O_CLOEXEC;
        // Only O_DIRECTORY wakes an automounter.
        if (!ahead_.empty())
            if (Descriptor folder(openat(end_.folder.get(), end_.name.c_str(), flags | O_DIRECTORY)); folder.is_open())
                return folder;
        return Descriptor(openat(end_.folder.get(), end_.name.c_str(), flags));
    }

    /// In a shared folder anyone can give a second name to a file of root's.
    bool is_strangers(const struct stat& status) const {
        return is_other_user(status.st_uid) || (folder_is_shared_ && !S_ISDIR(status.st_mode) && status.st_nlink > 1);
    }

    void require_safe_link(const std::string& path, const struct stat& status) {
        constexpr int most_links = 40;
        if (++links_ > most_links) throw Unknown{std::strerror(ELOOP)};
        const bool is_planted = folder_is_shared_ && is_strangers(status);
        const bool is_weak = is_strangers(status) || !end_.weak_folder.empty();
        if (is_planted || (is_weak && is_root_of_host()))
            throw Unknown{sformat("refused, because another user controls the link {}", path)};
        if (is_weak && end_.weak_folder.empty()) end_.weak_folder = path;
    }

    bool follow(const Descriptor& link) {
        std::string target(PATH_MAX, '\0');
        const ssize_t size = readlinkat(link.get(), "", target.data(), target.size());
        if (size < 0) throw Unknown{system_error_text()};
        put_ahead(target.substr(0, static_cast<std::size_t>(size)));
        return true;
    }

    void put_ahead(const std::string& path) {
        Strings names = words(path, "/");
        if (names.empty()) names.emplace_back(".");
        ahead_.insert(ahead_.end(), names.rbegin(), names.rend());
        if (!path.starts_with('/')) return;
        end_.folder = Descriptor(open("/", O_PATH | O_CLOEXEC));
        note_folder("/", status_of(end_.folder));
    }

    void note_folder(const std::string& path, const struct stat& status) {
        const bool is_open = others_can_write(path, status);
        folder_is_shared_ = is_open && (status.st_mode & S_ISVTX) != 0;
        folder_path_ = path == "/" ? "" : path;
        if (end_.weak_folder.empty() && (is_other_user(status.st_uid) || (is_open && !folder_is_shared_)))
            end_.weak_folder = path;
    }

    /// The folders above it count too, though this user may be unable to enter them.
    void start_in_working_folder() {
        std::string path;
        for (const std::string& name : words(real_path("."), "/")) {
            path += "/" + name;
            if (struct stat status{}; stat(path.c_str(), &status) == 0)
                note_folder(path, status);
            else if (end_.weak_folder.empty())
                end_.weak_folder = path;
        }
        end_.folder = Descriptor(open(".", O_PATH | O_CLOEXEC));
        note_folder(path.empty() ? "/" : path, status_of(end_.folder));
    }

    PathEnd end_;
    Strings ahead_; ///< the names that are left, the next one last
    std::string folder_path_;
    bool folder_is_shared_ = false; ///< as /tmp is: all may add to it, but not replace what others have added
    int links_ = 0;
};

} // namespace

PathEnd walk_path(const std::string& path) { return PathWalk(path).to_the_end(); }

} // namespace preflight
