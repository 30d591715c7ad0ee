#include "live/nccl_log.h"

#include <cstdio>
#include <cstdlib>
#include <set>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/lists.h"
#include "nccl/log_lines.h"
#include "plan/network.h"

namespace preflight {
namespace {

Descriptor file_in_memory() { return Descriptor(memfd_create("nccl-log", MFD_CLOEXEC)); }

Strings messages_after(std::string_view mark, const std::string& log) {
    Strings messages;
    for (const std::string& line : words(log, "\n"))
        if (const std::size_t at = line.find(mark); at != std::string::npos)
            messages.push_back(trim(line.substr(at + mark.size())));
    return messages;
}

Transport transport_called(std::string_view network) {
    if (network == "IB") return Transport::ib;
    return network == "Socket" ? Transport::socket : Transport::plugin;
}

Strings adapters_in(const Strings& messages, std::string_view network) {
    std::set<std::string> names;
    for (const std::string& message : messages) {
        if (nccl_lines::network_offered(message) != network) continue;
        if (network == "IB" && !has_text(message, "OOB ")) continue; // NCCL has cut a long list short
        for (const std::string& name : nccl_lines::devices_offered(message)) {
            constexpr std::string_view second_path = "_dma"; // of an adapter that has Data Direct
            names.insert(name.ends_with(second_path) ? name.substr(0, name.size() - second_path.size()) : name);
        }
    }
    return {names.begin(), names.end()};
}

/// The connections tell. Without any, NCCL only says whether each adapter could do it.
std::optional<bool> gpudirect_in(const Strings& messages) {
    const auto some_have = [&](std::string_view text) {
        return any(messages, [&](const std::string& message) { return has_text(message, text); });
    };
    if (some_have(" via NET/")) return some_have("/GDRDMA");
    if (some_have("NET/IB : GPU Direct RDMA Disabled for HCA") &&
        !some_have("NET/IB : GPU Direct RDMA Enabled for HCA"))
        return false;
    return std::nullopt;
}

/// From "16 coll channels, 16 collnet channels, 16 nvls channels, ...".
std::optional<bool> nvls_in(const Strings& messages) {
    for (const std::string& message : messages) {
        const std::size_t end = message.find(" nvls channels");
        if (end == std::string::npos || end == 0) continue;
        if (const auto channels = parse_integer(words(message.substr(0, end)).back())) return *channels > 0;
    }
    return std::nullopt;
}

} // namespace

NcclLog::NcclLog() : file_(file_in_memory()), path_(sformat("/proc/{}/fd/{}", getpid(), file_.get())) {}

void NcclLog::capture() {
    file_ = Descriptor(); // before another file takes its number
    file_ = Descriptor(open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
    if (!file_.is_open()) file_ = file_in_memory();
    dup2(file_.get(), STDOUT_FILENO); // where NCCL writes if it cannot open the file
    setenv("NCCL_DEBUG", "INFO", 1);
    setenv("NCCL_DEBUG_SUBSYS", "INIT,BOOTSTRAP,NET", 1);
    setenv("NCCL_DEBUG_FILE", sformat("/proc/self/fd/{}", file_.get()).c_str(), 1);
}

std::string NcclLog::text() const {
    constexpr std::size_t largest_log = 64 << 20;
    std::fflush(nullptr);
    if (lseek(file_.get(), 0, SEEK_SET) != 0) throw Unknown{"NCCL's log could not be kept: " + system_error_text()};
    return *read_all(file_.get(), largest_log);
}

NcclChoices choices_in(const std::string& log) {
    const Strings messages = messages_after(nccl_lines::info_mark, log);
    if (messages.empty()) throw Unknown{"this libnccl logged nothing"};
    NcclChoices chosen{.nvls = nvls_in(messages)};
    std::string network;
    for (const std::string& message : messages) {
        if (chosen.interface.empty()) chosen.interface = nccl_lines::bootstrap_interface(message);
        if (network.empty()) network = nccl_lines::network_used(message);
    }
    if (network.empty()) return chosen;
    chosen.network = transport_name(transport_called(network));
    chosen.adapters = adapters_in(messages, network);
    if (transport_called(network) == Transport::ib) chosen.gpudirect = gpudirect_in(messages);
    return chosen;
}

std::string last_warning_in(const std::string& log) {
    constexpr std::size_t longest = 300;
    const Strings warnings = messages_after("NCCL WARN ", log);
    return warnings.empty() ? "" : warnings.back().substr(0, longest);
}

} // namespace preflight
