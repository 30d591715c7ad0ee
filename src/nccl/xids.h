// What the NVIDIA driver's Xid codes say of a node. The checks and triage both go by this.
#pragma once

#include <vector>

namespace preflight {

enum class XidKind {
    program,  ///< a faulty kernel causes it
    harmless, ///< a notice, or the echo of another Xid
    node,     ///< the GPU must be reset or replaced
    graded,   ///< as `node` if its line says that it is fatal, and otherwise harmless
    unlisted  ///< it may end a program, but NVIDIA and the clouds do not agree that the node is at fault
};

/// Empty for `unlisted`.
std::vector<int> xids_of(XidKind kind);
XidKind kind_of_xid(int code);

} // namespace preflight
