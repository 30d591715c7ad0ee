#include "triage/input/unpack.h"

#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <memory>

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"

/// The linker puts this in the place of Nettle's functions; see CMakeLists.txt.
extern "C" [[noreturn]] void preflight_no_decryption() { std::abort(); }

namespace preflight::triage {
namespace {

/// libarchive gives a member's name in the thread's locale, and none that the locale cannot spell.
class Utf8Locale {
public:
    Utf8Locale() : previous_(uselocale(utf8())) {}
    Utf8Locale(const Utf8Locale&) = delete;
    Utf8Locale& operator=(const Utf8Locale&) = delete;
    ~Utf8Locale() { uselocale(previous_); }

private:
    static locale_t utf8() {
        static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr); // NOLINT(misc-misplaced-const)
        return locale;
    }

    locale_t previous_;
};

class Archive {
public:
    explicit Archive(const Source& source) : source_(source) {
        if (!handle_) throw std::bad_alloc();
        for (const auto support :
             {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
              archive_read_support_filter_lzma, archive_read_support_filter_bzip2, archive_read_support_format_tar,
              archive_read_support_format_zip_streamable, archive_read_support_format_empty,
              archive_read_support_format_raw})
            // A build without the codec would run a program in its place.
            if (support(handle_.get()) != ARCHIVE_OK) fail();
        if (archive_read_open(handle_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
    }

    /// The name of the next regular file; nothing at the end.
    std::optional<std::string> next_member() {
        while (true) {
            archive_entry* entry = nullptr;
            const int status = archive_read_next_header(handle_.get(), &entry);
            if (status == ARCHIVE_EOF) return std::nullopt;
            if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) fail();
            if (archive_format(handle_.get()) == ARCHIVE_FORMAT_RAW) return "";
            if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) continue;
            size_ = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(entry), 0));
            encrypted_ = archive_entry_is_encrypted(entry) != 0;
            const char* name = archive_entry_pathname(entry);
            return name == nullptr || *name == '\0' ? "(no name)" : name;
        }
    }

    std::uint64_t member_size() const { return size_; }

    std::string_view next_block() {
        if (encrypted_) throw InputError("it is encrypted");
        const void* block = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        while (size == 0) {
            const int status = archive_read_data_block(handle_.get(), &block, &size, &offset);
            if (status == ARCHIVE_EOF) return {};
            if (status != ARCHIVE_OK) fail();
        }
        return {static_cast<const char*>(block), size};
    }

private:
    static la_ssize_t supply(archive* handle, void* self, const void** into) {
        Archive& reader = *static_cast<Archive*>(self);
        try {
            std::string_view block = reader.source_();
            // A log that was truncated under its writer starts with zeros, which would pass for an empty tar archive.
            while (!reader.begun_ && block.starts_with('\0')) {
                block.remove_prefix(std::min(block.find_first_not_of('\0'), block.size()));
                if (block.empty()) block = reader.source_();
            }
            reader.begun_ = true;
            *into = block.data();
            return static_cast<la_ssize_t>(block.size());
        } catch (const InputError& error) { // it must not pass through C
            reader.source_error_ = error.what();
            archive_set_error(handle, EIO, "%s", error.what());
            return ARCHIVE_FATAL;
        }
    }

    [[noreturn]] void fail() const {
        if (!source_error_.empty()) throw InputError(source_error_);
        const char* reason = archive_error_string(handle_.get());
        throw InputError("it is damaged or cut short" + (reason == nullptr ? "" : sformat(" ({})", trim(reason))));
    }

    const Source& source_;
    Utf8Locale locale_;
    std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
    std::string source_error_;
    std::uint64_t size_ = 0;
    bool begun_ = false;
    bool encrypted_ = false;
};

} // namespace

void unpack(const Source& source, const TakeMember& take) {
    Archive archive(source);
    while (const std::optional<std::string> member = archive.next_member())
        if (!take(*member, archive.member_size(), [&] { return archive.next_block(); }) || member->empty()) break;
}

} // namespace preflight::triage
