// Which signature fits a line?
#pragma once

#include "triage/signatures.h"

namespace preflight::triage {

/// With what the pattern's named groups caught. It points into the text.
struct Match {
    const Signature* signature = nullptr;
    std::string_view text;
    std::string_view host;
    int rank = no_number;
    int task = no_number;
    int pid = no_number;
    int device = no_number;

    bool is(Role role) const { return signature != nullptr && signature->role == role; }
    bool is_known() const { return signature != nullptr && !signature->is_vague; }
};

/// The first signature that fits the text; a null one if none does.
Match match_signature(std::string_view text);

/// False only if the line is no message, and no part of a traceback or a table. The first call takes some time.
bool may_be_message(std::string_view line);
bool is_progress(std::string_view text);

} // namespace preflight::triage
