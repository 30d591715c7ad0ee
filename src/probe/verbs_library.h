#pragma once

#include <infiniband/verbs.h>

#include "probe/vendor_library.h"

namespace preflight {

/// The header's ibv_query_port is an inline wrapper that would link us to the library, so this calls what it wraps.
inline int query_port(const OpenLibrary& verbs, ibv_context* context, int port, ibv_port_attr& attributes) {
    return VENDOR_SYMBOL(verbs, ibv_query_port)(context, static_cast<std::uint8_t>(port),
                                                reinterpret_cast<_compat_ibv_port_attr*>(&attributes));
}

} // namespace preflight
