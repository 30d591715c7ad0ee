// TCP in which every step has a deadline. It keeps Asio's heavy header in one source file.
#pragma once

#include <memory>
#include <optional>

#include "base/text.h"
#include "os/deadline.h"

namespace preflight {

/// What every call here throws. The code is errno's: ETIMEDOUT at a deadline, ECONNRESET when the peer has closed.
struct TcpError {
    int code = 0;

    std::string text() const;
};

class TcpStream {
public:
    TcpStream();
    TcpStream(TcpStream&&) noexcept;
    TcpStream& operator=(TcpStream&&) noexcept;
    ~TcpStream();

    /// An IPv6 address may end in %interface.
    void connect(const std::string& address, int port, Deadline deadline);
    void send(std::string_view bytes, Deadline deadline);
    std::string receive(std::size_t size, Deadline deadline);
    /// Until the peer closes. More than `most` bytes are EMSGSIZE.
    std::string receive_all(std::size_t most, Deadline deadline);
    /// Whether something can be read. Unlike a `receive` that times out, it leaves the stream fit for use.
    bool wait_readable(Deadline deadline);

private:
    friend class TcpListener;
    struct State;
    std::unique_ptr<State> state_;
};

class TcpListener {
public:
    /// On an ephemeral port.
    explicit TcpListener(const std::string& address);
    ~TcpListener();

    int port() const;
    TcpStream accept();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The host's addresses; none if it has none, or if the answer does not come in time.
Strings addresses_of(const std::string& host, Deadline deadline);

} // namespace preflight
