// The files that the operands name, through folders and archives.
#pragma once

#include <set>

#include "triage/input/source.h"

namespace preflight::triage {

using Progress = std::function<void(const std::string& file, std::uint64_t bytes_so_far)>;

struct Unread {
    std::string file;
    std::string reason;
    bool may_be_log = true; ///< false for what a job's folder holds beside its logs
};

/// "a.log: it is not text and b.gz: it is damaged"
std::string unread_text(const std::vector<Unread>& files);
/// For a file that is not text: whether its name says that it may hold a log all the same.
bool is_named_like_log(const std::string& path);

class Files {
public:
    struct File {
        std::string name;
        bool is_operand = false;
        std::uint64_t size = 0; ///< its content has at least about this many bytes
    };
    /// Says what the file is if it is no log and no dump. It may throw InputError, without the file's name.
    using Reader = std::function<std::optional<Unread>(const File& file, Source content)>;

    Files(Reader reader, Progress progress) : reader_(std::move(reader)), progress_(std::move(progress)) {}

    /// A file, a folder, or `-` for stdin. Throws InputError only if there is no such path.
    void read_operand(const std::string& path);
    void read_bytes(const std::string& name, const Source& bytes) { read_packed({name, true}, bytes, 0); }

    const Strings& read() const { return read_; }
    const std::vector<Unread>& unread() const { return unread_; }

private:
    void visit(const File& file);
    void read_descriptor(const File& file, int descriptor);
    void read_packed(const File& file, const Source& bytes, int depth);
    void read_content(const File& file, Source content);
    /// Names what a job's folder holds beside its logs, and says whether the file is such.
    bool passes_over(const File& file);

    Reader reader_;
    Progress progress_;
    std::set<std::pair<std::uint64_t, std::uint64_t>> seen_; ///< device and inode
    std::vector<Unread> unread_;
    std::string block_ = std::string(128 << 10, '\0');
    Strings read_;
    std::uint64_t bytes_ = 0;
};

} // namespace preflight::triage
