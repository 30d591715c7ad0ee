// The files that a user names. Any of them may lie on a stalled mount, so the main process never touches one itself.
#pragma once

#include <functional>

#include "base/text.h"
#include "os/deadline.h"

namespace preflight {

/// The result of `work`, which runs in a child and may touch `path`. Throws InputError if that does, or takes too long.
std::string within_budget(TimeBudget& budget, const std::string& path, const std::function<std::string()>& work);

// These may block, so call them within a budget. Each throws InputError, which names the file.

std::string read_input(const std::string& path, std::size_t limit);
/// Refuses a file that anyone but root or this user could change, or put another in place of. Since nobody else can
/// change the way to a file that passes, it is safe to use by its path afterwards.
void require_trusted(const std::string& path);

} // namespace preflight
