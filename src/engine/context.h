// Where the tool runs, and so what it may judge.
#pragma once

#include "engine/check.h"

namespace preflight {

enum class Context { job, prolog, task_prolog, init };

inline Strings context_names() { return {"job", "prolog", "task-prolog", "init"}; }
inline std::string name_of(Context context) { return context_names().at(static_cast<std::size_t>(context)); }

/// Why the context cannot judge such a check; empty if it can.
std::string out_of_reach(Scope scope, Context context);

/// The facts without what belongs to the hook and not to the job, and with what the job will have in its place.
Facts as_seen_from(Context context, Facts facts);

} // namespace preflight
