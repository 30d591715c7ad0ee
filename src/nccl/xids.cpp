#include "nccl/xids.h"

#include "base/lists.h"

namespace preflight {

std::vector<int> xids_of(XidKind kind) {
    switch (kind) {
    case XidKind::program: return {13, 31, 43};
    case XidKind::harmless: return {45, 63, 92};
    // Those for which DCGM, NCCL's diagnostics or AWS's health check demand a reset, a reboot or a replacement.
    case XidKind::node: return {46, 48, 54, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 143, 151, 155, 156, 158, 168};
    // Blackwell's NVLink errors say "Fatal" or "Nonfatal". 154 gives the recovery action, which may be none.
    case XidKind::graded: return {144, 145, 146, 147, 148, 149, 150, 154};
    case XidKind::unlisted: break;
    }
    return {};
}

XidKind kind_of_xid(int code) {
    for (const XidKind kind : {XidKind::program, XidKind::harmless, XidKind::node, XidKind::graded})
        if (contains(xids_of(kind), code)) return kind;
    return XidKind::unlisted;
}

} // namespace preflight
