#include "triage/lines.h"

#include <cstring>
#include <memory>
#include <utility>

#include <zlib.h>

#include "base/error.h"
#include "base/lists.h"

namespace preflight::triage {
namespace {

constexpr std::size_t block_size = 128 << 10;
constexpr std::string_view gzip_magic = "\x1f\x8b";

enum class Encoding { bytes, utf16_little, utf16_big };

Encoding encoding_of(std::string_view start) {
    if (start.starts_with("\xff\xfe")) return Encoding::utf16_little;
    if (start.starts_with("\xfe\xff")) return Encoding::utf16_big;
    constexpr std::size_t sample = 16;
    const auto zero_only_at = [&](std::size_t parity) {
        for (std::size_t at = 0; at < sample; ++at)
            if ((start[at] == '\0') != (at % 2 == parity)) return false;
        return true;
    };
    if (start.size() < sample) return Encoding::bytes;
    if (zero_only_at(1)) return Encoding::utf16_little;
    return zero_only_at(0) ? Encoding::utf16_big : Encoding::bytes;
}

/// The first bytes of a source, which it then gives again.
std::string peek(Source& source) {
    std::string start(16, '\0');
    std::size_t filled = 0;
    bool ended = false;
    while (filled < start.size() && !ended) {
        const std::size_t count = source(start.data() + filled, start.size() - filled);
        filled += count;
        ended = count == 0;
    }
    start.resize(filled);
    source = [rest = source, held = start, ended](char* into, std::size_t size) mutable -> std::size_t {
        if (held.empty()) return ended ? 0 : rest(into, size);
        const std::size_t count = held.copy(into, size);
        held.erase(0, count);
        return count;
    };
    return start;
}

class Gunzip {
public:
    explicit Gunzip(Source source) : source_(std::move(source)) {
        constexpr int gzip_header = 16;
        if (inflateInit2(&stream_, MAX_WBITS + gzip_header) != Z_OK) throw std::bad_alloc();
    }
    Gunzip(const Gunzip&) = delete;
    Gunzip& operator=(const Gunzip&) = delete;
    ~Gunzip() { inflateEnd(&stream_); }

    std::size_t read(char* into, std::size_t size) {
        stream_.next_out = reinterpret_cast<Bytef*>(into);
        stream_.avail_out = static_cast<uInt>(size);
        while (stream_.avail_out == size) {
            if (stream_.avail_in == 0) {
                stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
                stream_.avail_in = static_cast<uInt>(source_(input_.data(), input_.size()));
            }
            if (stream_.avail_in == 0 && between_members_) break;
            const int status = inflate(&stream_, Z_NO_FLUSH);
            if (status == Z_BUF_ERROR) throw InputError("the gzip data is cut short; `zcat` can pipe in what is there");
            if (status != Z_OK && status != Z_STREAM_END) throw InputError("the gzip data is damaged");
            between_members_ = status == Z_STREAM_END;
            if (between_members_) inflateReset(&stream_);
        }
        return size - stream_.avail_out;
    }

private:
    Source source_;
    std::string input_ = std::string(block_size, '\0');
    z_stream stream_{};
    bool between_members_ = false;
};

/// To UTF-8. A character outside the basic plane, such as an emoji, becomes U+FFFD.
class Utf16 {
public:
    Utf16(Source source, Encoding encoding) : source_(std::move(source)), little_(encoding == Encoding::utf16_little) {}

    std::size_t operator()(char* into, std::size_t size) {
        while (given_ == output_.size())
            if (!convert_block()) return 0;
        const std::size_t count = output_.copy(into, size, given_);
        given_ += count;
        return count;
    }

private:
    bool convert_block() {
        const std::size_t odd = input_.size();
        input_.resize(block_size);
        input_.resize(odd + source_(input_.data() + odd, block_size - odd));
        if (input_.size() == odd) return false;
        output_.clear();
        given_ = 0;
        const auto byte = [&](std::size_t at) -> unsigned { return static_cast<unsigned char>(input_[at]); };
        for (std::size_t at = 0; at + 1 < input_.size(); at += 2)
            put(little_ ? byte(at) | byte(at + 1) << 8 : byte(at) << 8 | byte(at + 1));
        input_.erase(0, input_.size() - input_.size() % 2);
        return true;
    }

    void put(unsigned unit) {
        if (unit >= 0xdc00 && unit < 0xe000) return;
        if (unit >= 0xd800 && unit < 0xdc00) unit = 0xfffd;
        const auto add = [&](unsigned byte) { output_ += static_cast<char>(byte); };
        if (unit < 0x80) return add(unit);
        if (unit >= 0x800) add(0xe0 | unit >> 12);
        add(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6);
        add(0x80 | (unit & 0x3f));
    }

    Source source_;
    bool little_;
    std::string input_;
    std::string output_;
    std::size_t given_ = 0;
};

Source decoded(Source source) {
    std::string start = peek(source);
    if (start.starts_with(gzip_magic)) {
        source = [gunzip = std::make_shared<Gunzip>(source)](char* into, std::size_t size) {
            return gunzip->read(into, size);
        };
        start = peek(source);
    }
    if (starts_with_any(start, {gzip_magic, "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "BZh91AY", "PK\x03\x04"}))
        throw InputError("it is compressed, and only one layer of gzip can be read; unpack it into a pipe");
    const Encoding encoding = encoding_of(start);
    return encoding == Encoding::bytes ? source : Source(Utf16(source, encoding));
}

void drop_colours(std::string_view text, std::string& plain) {
    plain.clear();
    for (std::size_t at = 0; (at = text.find("\x1b[")) != std::string_view::npos;) {
        plain += text.substr(0, at);
        const std::size_t last = text.find_first_not_of("0123456789;?", at + 2);
        text.remove_prefix(last == std::string_view::npos ? text.size() : last + 1);
    }
    plain += text;
}

class Splitter {
public:
    explicit Splitter(const std::function<void(const Piece&)>& take) : take_(take) {}

    /// Passes on the whole lines, and returns what is left.
    std::string_view split_block(std::string_view block) {
        const bool plain = block.find('\r') == std::string_view::npos && block.find('\x1b') == std::string_view::npos;
        const char* start = block.data();
        const char* const stop = start + block.size();
        while (const auto* end = static_cast<const char*>(std::memchr(start, '\n', stop - start))) {
            piece_.text = std::string_view(start, end - start);
            if (plain && piece_.line > 1)
                take_(piece_);
            else
                pass_on(piece_.text);
            ++piece_.line;
            piece_.starts_line = true;
            start = end + 1;
        }
        return {start, static_cast<std::size_t>(stop - start)};
    }

    void pass_on(std::string_view text) {
        if (piece_.line == 1 && text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
        if (text.find('\x1b') != std::string_view::npos) {
            drop_colours(text, plain_);
            text = plain_;
        }
        while (!text.empty()) {
            piece_.text = text.substr(0, text.find('\r'));
            text.remove_prefix(std::min(piece_.text.size() + 1, text.size()));
            if (piece_.text.empty()) continue;
            take_(piece_);
            piece_.starts_line = false;
        }
    }

private:
    const std::function<void(const Piece&)>& take_;
    Piece piece_{.line = 1};
    std::string plain_;
};

} // namespace

bool looks_like_log(std::string_view start) {
    return start.starts_with(gzip_magic) || encoding_of(start) != Encoding::bytes ||
           start.find('\0') == std::string_view::npos;
}

void read_lines(const Source& source, const std::function<void(const Piece&)>& take) {
    constexpr std::size_t overlap = 2048; // so that a message lies whole in one slice of a long line
    const Source text = decoded(source);
    Splitter splitter(take);
    std::string buffer(block_size, '\0');
    std::size_t held = 0;
    while (const std::size_t count = text(buffer.data() + held, buffer.size() - held)) {
        std::string_view rest = splitter.split_block({buffer.data(), held + count});
        if (rest.size() > block_size / 2) {
            splitter.pass_on(rest);
            rest.remove_prefix(rest.size() - overlap);
        }
        held = rest.size();
        std::memmove(buffer.data(), rest.data(), held);
    }
    splitter.pass_on({buffer.data(), held});
}

} // namespace preflight::triage
