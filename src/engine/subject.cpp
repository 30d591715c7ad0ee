#include "engine/subject.h"

namespace preflight {

std::string subject_text(const Subject& subject) {
    using Kind = Subject::Kind;
    if (subject.name.empty()) return "the whole node";
    if (subject.kind == Kind::gpu || subject.kind == Kind::nvlinks) return "gpu " + subject.name;
    return subject.kind == Kind::rank ? "rank " + subject.name : subject.name;
}

} // namespace preflight
