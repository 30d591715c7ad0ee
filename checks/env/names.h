// Which NCCL_ names mean something, and to whom.
#pragma once

#include "engine/check.h"

namespace preflight {

/// The job brings its own, in an image or on a path that is not known.
bool is_libnccl_unseen(const Input& in);

/// The names that the loaded library reads, or any release if that is unseen. Throws Unknown if the job has none.
const Strings& names_read_by_nccl(const Input& in);

/// The settings that look like NCCL's, and that neither it, a plugin, PyTorch, an image nor a cloud vendor reads.
std::vector<Setting> unread_settings(const Input& in);

} // namespace preflight
