#include "cluster/pmix_leaving.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "support.h"

namespace preflight {

TEST_CASE("the server's answer to a goodbye reaches libpmix only after a pause") {
    sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* address = reinterpret_cast<sockaddr*>(&loopback);
    socklen_t size = sizeof loopback;
    const Descriptor listener(socket(AF_INET, SOCK_STREAM, 0));
    const Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
    REQUIRE(listener.is_open());
    REQUIRE(client.is_open());
    REQUIRE(bind(listener.get(), address, size) == 0);
    REQUIRE(listen(listener.get(), 1) == 0);
    REQUIRE(getsockname(listener.get(), address, &size) == 0);
    REQUIRE(connect(client.get(), address, size) == 0);
    PmixAnswerDelay delay;
    delay.find_connection();
    const Descriptor server(accept(listener.get(), nullptr, nullptr));

    delay.hold_answer();
    REQUIRE(write_all(server.get(), "done"));
    pollfd reader{.fd = client.get(), .events = POLLIN};
    CHECK(poll(&reader, 1, 50) == 0);
    delay.release_answer();
    CHECK(poll(&reader, 1, 5000) == 1);
}

} // namespace preflight
