#include "os/tcp.h"

#include <cstring>
#include <future>
#include <thread>
#include <utility> // Asio 1.74 needs it first

#define BOOST_ASIO_NO_DEPRECATED
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

namespace preflight {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

namespace {

void require_success(const error_code& error) {
    if (error == asio::error::operation_aborted) throw TcpError{ETIMEDOUT};
    if (error) throw TcpError{error == asio::error::eof ? ECONNRESET : error.value()};
}

tcp::endpoint endpoint_at(const std::string& address, int port) {
    error_code error;
    const asio::ip::address parsed = asio::ip::make_address(address, error);
    require_success(error);
    return {parsed, static_cast<unsigned short>(port)};
}

} // namespace

std::string TcpError::text() const { return std::strerror(code); }

struct TcpStream::State {
    asio::io_context context;
    tcp::socket socket{context};

    /// Runs the one operation that `start` begins, and cancels it at the deadline.
    template <class Start>
    error_code finish(Deadline deadline, Start start) {
        std::optional<error_code> result;
        start([&](const error_code& error, auto...) { result = error; });
        context.restart();
        context.run_until(deadline);
        context.poll();
        if (error_code ignored; !result) {
            socket.cancel(ignored);
            context.restart();
            context.run();
        }
        return *result;
    }
};

TcpStream::TcpStream() : state_(std::make_unique<State>()) {}
TcpStream::TcpStream(TcpStream&&) noexcept = default;
TcpStream& TcpStream::operator=(TcpStream&&) noexcept = default;
TcpStream::~TcpStream() = default;

void TcpStream::connect(const std::string& address, int port, Deadline deadline) {
    require_success(
        state_->finish(deadline, [&](auto done) { state_->socket.async_connect(endpoint_at(address, port), done); }));
    error_code ignored;
    state_->socket.set_option(tcp::no_delay(true), ignored);
}

void TcpStream::send(std::string_view bytes, Deadline deadline) {
    require_success(state_->finish(deadline, [&](auto done) {
        asio::async_write(state_->socket, asio::buffer(bytes.data(), bytes.size()), done);
    }));
}

std::string TcpStream::receive(std::size_t size, Deadline deadline) {
    std::string bytes(size, '\0');
    require_success(
        state_->finish(deadline, [&](auto done) { asio::async_read(state_->socket, asio::buffer(bytes), done); }));
    return bytes;
}

std::string TcpStream::receive_all(std::size_t most, Deadline deadline) {
    std::string bytes;
    const error_code error = state_->finish(
        deadline, [&](auto done) { asio::async_read(state_->socket, asio::dynamic_buffer(bytes, most), done); });
    if (!error) throw TcpError{EMSGSIZE};
    if (error != asio::error::eof) require_success(error);
    return bytes;
}

bool TcpStream::wait_readable(Deadline deadline) {
    return !state_->finish(deadline, [&](auto done) { state_->socket.async_wait(tcp::socket::wait_read, done); });
}

struct TcpListener::State {
    asio::io_context context;
    tcp::acceptor acceptor{context};
};

TcpListener::TcpListener(const std::string& address) : state_(std::make_unique<State>()) {
    const tcp::endpoint endpoint = endpoint_at(address, 0);
    error_code error;
    state_->acceptor.open(endpoint.protocol(), error);
    if (!error) state_->acceptor.bind(endpoint, error);
    if (!error) state_->acceptor.listen(tcp::acceptor::max_listen_connections, error);
    require_success(error);
}

TcpListener::~TcpListener() = default;

int TcpListener::port() const { return state_->acceptor.local_endpoint().port(); }

TcpStream TcpListener::accept() {
    TcpStream stream;
    error_code error;
    state_->acceptor.accept(stream.state_->socket, error);
    require_success(error);
    return stream;
}

Strings addresses_of(const std::string& host, Deadline deadline) {
    // getaddrinfo cannot be cancelled, so a slow one is left to its thread.
    std::packaged_task<Strings()> look_up([host] {
        asio::io_context context;
        error_code ignored;
        Strings addresses;
        for (const auto& entry : tcp::resolver(context).resolve(host, "0", tcp::resolver::numeric_service, ignored))
            addresses.push_back(entry.endpoint().address().to_string());
        return addresses;
    });
    std::future<Strings> answer = look_up.get_future();
    std::thread(std::move(look_up)).detach();
    return answer.wait_until(deadline) == std::future_status::ready ? answer.get() : Strings();
}

} // namespace preflight
