// The INFO lines in which NCCL says what it chose. Each function takes what follows `info_mark`, and returns nothing
// for another line.
#pragma once

#include "base/text.h"

namespace preflight::nccl_lines {

inline constexpr std::string_view info_mark = "NCCL INFO ";

/// From "Bootstrap: Using eth0:10.0.0.1<0>".
std::string_view bootstrap_interface(std::string_view message);
/// From "Using network IB".
std::string_view network_used(std::string_view message);
/// "IB" or "Socket", from "NET/IB : Using [0]mlx5_0:1/IB ...", which comes before the choice.
std::string_view network_offered(std::string_view message);
/// The adapters or interfaces in that line. Fused ports count each.
Strings devices_offered(std::string_view message);

} // namespace preflight::nccl_lines
