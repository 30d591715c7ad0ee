// The messages that triage knows, from signatures.toml.
#pragma once

#include "triage/prefix.h"

namespace preflight::triage {

/// What a line proves, strongest first. signatures.toml describes each.
enum class Role {
    machine,
    cause,
    exception,
    crash,
    abort,
    link,
    hint,
    summary,
    exit,
    timeout,
    lost,
    teardown,
    ending,
    context,
    progress,
    harmless
};

struct Signature {
    std::string id;
    Role role = Role::cause;
    std::string family;
    std::string finding;
    std::string releases;
    std::string message;
    std::string fix;
    bool reported = false; ///< the writer of the line is not the process that it is about
    Strings patterns;
    Strings examples;
};

/// In the file's order, which is their precedence.
const std::vector<Signature>& signatures();
const Signature& signature_named(std::string_view id);

/// With what the pattern's named groups caught. It points into the text.
struct Match {
    const Signature* signature = nullptr;
    std::string_view text;
    std::string_view host;
    int rank = no_number;
    int task = no_number;
    int pid = no_number;
};

/// The first signature that fits the text; a null one if none does.
Match match_signature(std::string_view text);

} // namespace preflight::triage
