#include "nccl/log_lines.h"

namespace preflight::nccl_lines {
namespace {

constexpr std::string_view using_mark = ": Using";

std::string_view after(std::string_view text, std::string_view mark) {
    const std::size_t at = text.find(mark);
    return at == std::string_view::npos ? "" : text.substr(at + mark.size());
}

} // namespace

std::string_view bootstrap_interface(std::string_view message) {
    if (!message.starts_with("Bootstrap")) return {};
    std::string_view list = after(message, ": Using ");
    if (list.starts_with("[0]")) list.remove_prefix(3); // it was a list before NCCL 2.8
    return list.substr(0, list.find_first_of(": "));
}

std::string_view network_used(std::string_view message) {
    constexpr std::string_view start = "Using network ";
    return message.starts_with(start) ? message.substr(start.size()) : "";
}

std::string_view network_offered(std::string_view message) {
    if (message.starts_with("NET/IB : Using")) return "IB";
    return message.starts_with("NET/Socket : Using") ? "Socket" : "";
}

Strings devices_offered(std::string_view message) {
    const std::string_view list = after(message, using_mark);
    Strings names;
    // "[0]mlx5_0:1/IB", "[0]mlx5_0+mlx5_1:1/IB", "[0]={[0] mlx5_0:1/IB, [1] mlx5_1:1/IB}" or "[0]eth0:10.0.0.1<0>"
    for (const std::string& word : words(list.substr(0, list.find("OOB ")), " []")) {
        const std::size_t colon = word.find(':');
        if (colon == std::string::npos) continue;
        for (const std::string& name : words(word.substr(0, colon), "+")) names.push_back(name);
    }
    return names;
}

} // namespace preflight::nccl_lines
