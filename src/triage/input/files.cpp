#include "triage/input/files.h"

#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/lists.h"
#include "os/files.h"
#include "triage/input/lines.h"
#include "triage/input/unpack.h"

namespace preflight::triage {
namespace {

std::string_view extension_of(std::string_view path) { return path.substr(std::min(path.rfind('.'), path.size())); }

/// Why the file or folder is no log; empty if it may be one. The error messages in source code were never printed.
std::string other_kind_of(const std::string& path) {
    if (is_one_of(extension_of(path),
                  {".py", ".sh", ".sbatch", ".md", ".rst", ".ipynb", ".c", ".cc", ".cpp", ".cu", ".h"}))
        return "it is source code";
    if (is_one_of(extension_of(path), {".html", ".prom"})) return "it is a report";
    const bool is_tools = any(split(path, "/"), [](const std::string& part) {
        return is_one_of(part, {".git", "site-packages", "__pycache__", ".bash_history"});
    });
    return is_tools ? "it holds no output of a job" : "";
}

/// torch.save writes a zip archive that starts with data.pkl, and may be far too large to look through.
bool is_checkpoint(const std::string& path, const std::string& member) {
    return member.ends_with("/data.pkl") && is_one_of(extension_of(path), {".pt", ".pth", ".bin", ".ckpt"});
}

} // namespace

std::string unread_text(const std::vector<Unread>& files) {
    return prose_list(mapped(files, [](const Unread& each) { return sformat("{}: {}", each.file, each.reason); }));
}

bool is_named_like_log(const std::string& path) {
    return any(split(lower(base_name(path)), "."), [](const std::string& part) {
        return is_one_of(part, {"log", "logs", "out", "err", "txt", "stdout", "stderr", "7z", "rar", "lz4"});
    });
}

void Files::read_operand(const std::string& path) {
    if (path == "-") return read_descriptor({"stdin", true}, STDIN_FILENO);
    if (struct stat status{}; lstat(path.c_str(), &status) != 0)
        throw InputError(sformat("{}: {}", path, system_error_text()));
    const std::size_t known = read_.size() + unread_.size();
    const std::size_t seen = seen_.size();
    visit({path, true});
    if (read_.size() + unread_.size() == known && seen_.size() > seen) unread_.push_back({path, "it holds no log"});
}

void Files::visit(const File& file) {
    const std::string& path = file.name;
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return unread_.push_back({path, system_error_text()});
    const bool folder = S_ISDIR(status.st_mode);
    const bool stored = folder || S_ISREG(status.st_mode);
    if (!stored && !file.is_operand) return unread_.push_back({path, "it is a pipe or a device", false});
    if (stored && !seen_.emplace(status.st_dev, status.st_ino).second) return;
    if (passes_over(file)) return;
    const Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!descriptor.is_open()) return unread_.push_back({path, system_error_text()});
    if (!folder)
        return read_descriptor({path, file.is_operand, static_cast<std::uint64_t>(status.st_size)}, descriptor.get());
    for (const std::string& name : list_directory(path))
        visit({sformat("{}{}{}", path, path.ends_with('/') ? "" : "/", name)});
}

bool Files::passes_over(const File& file) {
    const std::string kind = file.is_operand ? "" : other_kind_of(file.name);
    if (!kind.empty()) unread_.push_back({file.name, kind, false});
    return !kind.empty();
}

void Files::read_descriptor(const File& file, int descriptor) {
    const Source bytes = [&] {
        ssize_t count = ::read(descriptor, block_.data(), block_.size());
        while (count < 0 && errno == EINTR) count = ::read(descriptor, block_.data(), block_.size());
        if (count < 0) throw InputError(system_error_text());
        bytes_ += static_cast<std::uint64_t>(count);
        progress_(file.name, bytes_);
        return std::string_view(block_.data(), static_cast<std::size_t>(count));
    };
    read_packed(file, bytes, 0);
}

void Files::read_packed(const File& file, const Source& bytes, int depth) {
    constexpr int deepest = 4;
    if (depth > deepest) return unread_.push_back({file.name, "it lies in too many archives"});
    bool empty = true;
    const auto take = [&](const std::string& member, std::uint64_t size, const Source& content) {
        empty = false;
        if (member.empty()) {
            read_content(file, content);
        } else if (is_checkpoint(file.name, member)) {
            unread_.push_back({file.name, "it is a checkpoint", false});
            return false;
        } else if (const File inner{file.name + "/" + member, false, size}; !passes_over(inner)) {
            read_packed(inner, content, depth + 1);
        }
        return true;
    };
    try {
        unpack(bytes, take);
        if (empty) unread_.push_back({file.name, "it is empty", false});
    } catch (const InputError& error) {
        unread_.push_back({file.name, error.what()});
    }
}

void Files::read_content(const File& file, Source content) {
    constexpr std::size_t sample = 4096;
    content = as_utf8(std::move(content));
    const std::string_view start = peek(content, sample);
    if (start.size() < sample && start.find_first_not_of(" \t\r\n\xef\xbb\xbf") == std::string_view::npos)
        unread_.push_back({file.name, "it is empty", false});
    else if (std::optional<Unread> refusal = reader_(file, std::move(content)))
        unread_.push_back(std::move(*refusal));
    else
        read_.push_back(file.name);
}

} // namespace preflight::triage
