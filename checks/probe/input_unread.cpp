#include "engine/check.h"

namespace preflight::probe_input_unread {

Outcome run(const Input& in) {
    return mapped(in.facts.unread_inputs, [](const UnreadInput& input) {
        return Finding{.severity = Severity::warn,
                       .owner = Owner::node,
                       .subjects = {{Subject::Kind::input, input.path}},
                       .message = sformat("{} was not used in full, so this report may miss something: {}.", input.path,
                                          input.reason),
                       .fix = "correct that, or remove what is not meant to be read"};
    });
}

const Registration registration({
    .id = "probe.input-unread",
    .summary = "A file that was given, or a part of one, was passed over",
    .explanation =
        "A line among snapshots may be all that is left of a node that could not be reached. In --checks-dir, a script "
        "that is not executable, a dead link and rules under another ending check nothing.",
    .scope = Scope::node,
    .rests_on = RestsOn::nothing,
    .action = Action::none,
    .run = run,
});

} // namespace preflight::probe_input_unread
