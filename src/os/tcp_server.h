// Many callers on one thread, so that none of them can keep another waiting.
#pragma once

#include <list>

#include "base/address.h"
#include "os/files.h"

namespace preflight {

struct Conversation {
    Address caller;
    std::string input;       ///< what has come and is not yet dealt with
    std::string output;      ///< what is still to be sent; nothing more is read until it has gone
    bool is_welcome = false; ///< until then it is a stranger's, and may be ended to make room
    bool is_over = false;    ///< it ends once the output has gone
};

class Service {
public:
    Service() = default;
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;
    virtual ~Service() = default;

    /// Deals with as much of the input as it can. It may add output to any conversation that has not ended.
    virtual void answer(Conversation& conversation) = 0;
    virtual void ended(const Conversation& conversation) = 0;
    /// Once this is false the port is closed, before anything more is sent.
    virtual bool takes_callers() const = 0;
};

/// It ends each connection with a reset, which leaves nothing in TIME_WAIT, so any program can have the port next.
class TcpServer {
public:
    /// Returns the port, which is an ephemeral one for 0. Throws TcpError.
    int listen(const std::string& address, int port);
    /// Returns only if the kernel refuses to wait.
    void serve(Service& service);

private:
    struct Connection {
        Descriptor socket;
        Conversation conversation;
    };

    void take_callers(const Descriptor& listener);
    void drop_finished(Service& service);

    std::vector<Descriptor> listeners_;
    std::list<Connection> connections_; ///< the oldest first
};

} // namespace preflight
