#include "engine/check.h"

namespace preflight {
namespace {

std::vector<Check>& registry() {
    static std::vector<Check> checks;
    return checks;
}

} // namespace

Registration::Registration(Check check) { registry().push_back(std::move(check)); }

const std::vector<Check>& registered_checks() { return registry(); }

std::vector<Cure> withdrawal_of(const Setting& setting) {
    // Every node is given the same environment, but each has its own files.
    const Cure mask{.set = {{setting.name, ""}}};
    if (!setting.file.empty()) return {mask};
    return {{.unset = {setting.name}, .same_on_every_node = true}, mask};
}

std::string how_to_withdraw(const Setting& setting) {
    if (!setting.file.empty()) return sformat("remove line {} of {}", setting.line, setting.file);
    return setting.in_command ? sformat("take {} out of the command", setting.name) : "unset " + setting.name;
}

} // namespace preflight
