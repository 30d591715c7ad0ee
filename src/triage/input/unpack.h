// Compressed files and archives, through libarchive.
#pragma once

#include "triage/input/source.h"

namespace preflight::triage {

/// `member` is empty for a file that is no archive, and `size` is 0 if it is not known. Says whether to go on to the
/// next member.
using TakeMember = std::function<bool(const std::string& member, std::uint64_t size, Source content)>;

/// Undoes gzip, zstd, xz, lzma and bzip2, and gives each file of a tar or zip archive, or else the content as one.
/// Throws InputError, which does not name the file.
void unpack(const Source& source, const TakeMember& take);

} // namespace preflight::triage
