#include "cli/snapshot_files.h"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/lists.h"
#include "facts/snapshot.h"
#include "os/children.h"
#include "os/files.h"
#include "os/user_files.h"

namespace preflight {
namespace {

struct UnreadableFile {
    std::string message;
};

class SnapshotFile {
public:
    explicit SnapshotFile(const std::string& path)
        : name(path == "-" ? "stdin" : path),
          file_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
        if (!file_.is_open()) refuse(system_error_text());
    }

    /// With its newline; empty at the end. `held` bytes of the same snapshot have been read already.
    std::string next_line(std::size_t held = 0) {
        std::size_t end = buffer_.find('\n', start_);
        while (end == std::string::npos) {
            constexpr std::size_t block = 64 << 10;
            buffer_.erase(0, std::exchange(start_, 0));
            const std::size_t before = buffer_.size();
            if (held + before > largest_snapshot) refuse("larger than the limit of " + size_text(largest_snapshot));
            buffer_.resize(before + block);
            const ssize_t count = read(file_.get(), &buffer_[before], block);
            if (count < 0 && errno == EISDIR) refuse("this folder has no file of snapshots");
            if (count < 0 && !is_worth_retrying(file_.get(), POLLIN)) refuse(system_error_text());
            buffer_.resize(before + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
            if (count == 0) return std::exchange(buffer_, "");
            end = buffer_.find('\n', before);
        }
        const std::size_t begin = std::exchange(start_, end + 1);
        return buffer_.substr(begin, start_ - begin);
    }

    const std::string name;

private:
    [[noreturn]] void refuse(const std::string& why) const { throw UnreadableFile{sformat("{}: {}", name, why)}; }

    Descriptor file_;
    std::string buffer_;
    std::size_t start_ = 0;
};

void split_file(const std::string& path, const std::function<void(SnapshotText)>& take) {
    SnapshotFile file(path);
    SnapshotSplitter splitter(file.name, take);
    try {
        while (true) {
            std::string line = file.next_line(splitter.held());
            if (line.empty()) break;
            if (starts_with_any(line, {"\xff\xfe", "\xfe\xff"})) // as from PowerShell's >
                throw UnreadableFile{file.name + ": it is saved as UTF-16; save it as UTF-8"};
            splitter.add_line(std::move(line));
        }
    } catch (const UnreadableFile&) {
        splitter.break_off();
        throw;
    }
    splitter.finish();
}

/// clush names its files after the hosts, so all count but those that plainly hold something else.
bool may_hold_snapshots(const std::string& name) {
    const auto is_its_end = [&](std::string_view end) { return name.ends_with(end); };
    return !name.starts_with('.') &&
           !any(std::array{".html", ".prom", ".toml", ".md", ".err", ".tmp", "~"}, is_its_end);
}

/// The path itself, unless it is a folder with such files.
Strings files_at(const std::string& path) {
    Strings files;
    for (const std::string& name : path == "-" ? Strings() : list_directory(path)) {
        const std::string file = sformat("{}{}{}", path, path.ends_with('/') ? "" : "/", name);
        if (may_hold_snapshots(name) && is_regular_file(file)) files.push_back(file);
    }
    return files.empty() ? Strings{path} : files;
}

/// A pipe may rightly take its time, but a file that cannot even be started on lies on a stalled mount.
Strings files_that_answer(const Strings& paths, TimeBudget& budget) {
    constexpr std::string_view divider("\0", 1);
    const auto start_on_each = [&] {
        Strings files;
        for (const std::string& path : paths) {
            note_step(path);
            append(files, files_at(path));
        }
        for (const std::string& file : files) {
            note_step(file);
            char first_byte = 0;
            if (is_regular_file(file) &&
                read(Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)).get(), &first_byte, 1) < 0)
                break;
        }
        return join(files, divider);
    };
    return split(within_budget(budget, "--from", start_on_each), divider);
}

} // namespace

void each_snapshot_text(const Strings& paths, TimeBudget& budget, const std::function<void(SnapshotText)>& take) {
    for (const std::string& path : files_that_answer(paths, budget)) {
        try {
            split_file(path, take);
        } catch (const UnreadableFile& unreadable) {
            take({.error = unreadable.message});
        }
    }
}

} // namespace preflight
