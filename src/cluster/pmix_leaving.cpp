#include "cluster/pmix_leaving.h"

#include <thread>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/lists.h"
#include "os/deadline.h"

namespace preflight {
namespace {

bool is_connected_by_tcp(int descriptor) {
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    return getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
           (peer.ss_family == AF_INET || peer.ss_family == AF_INET6);
}

void wake_reader_at(const Descriptor& socket, int bytes) {
    setsockopt(socket.get(), SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

bool has_unread_bytes(const Descriptor& socket) {
    int bytes = 0;
    return ioctl(socket.get(), FIONREAD, &bytes) == 0 && bytes > 0;
}

} // namespace

void PmixAnswerDelay::find_connection() {
    for (const std::string& name : list_directory("/proc/self/fd")) {
        const auto number = static_cast<int>(parse_integer(name).value_or(0));
        if (number <= STDERR_FILENO || !is_connected_by_tcp(number)) continue;
        connection_ = Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        return;
    }
}

void PmixAnswerDelay::hold_answer() const {
    constexpr int more_than_an_answer = 4096;
    if (connection_.is_open()) wake_reader_at(connection_, more_than_an_answer);
}

void PmixAnswerDelay::release_answer() {
    if (!connection_.is_open()) return;
    const Deadline latest = deadline_in(1.0); // libpmix waits for two seconds
    while (!has_unread_bytes(connection_) && !has_passed(latest)) usleep(1000);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    wake_reader_at(connection_, 1);
    connection_ = Descriptor();
}

} // namespace preflight
