// The store that the job's first node serves. All that it reads is a caller's, and may be rubbish.
#pragma once

#include <map>
#include <set>

#include "cluster/meeting.h"
#include "os/tcp_server.h"

namespace preflight {

class RequestReader;

class StoreService : public Service {
public:
    /// Rank 0 shows `own_pass`, which no other process knows.
    StoreService(Meeting meeting, std::string own_pass);

    void answer(Conversation& conversation) override;
    void ended(const Conversation& conversation) override;
    bool takes_callers() const override { return takes_callers_; }

private:
    struct Guest {
        int rank = 0;
        Conversation* conversation = nullptr;
        std::set<std::string> awaited;
        std::set<std::string> absent; ///< among those

        void end_wait(char answer);
    };

    void admit(Conversation& conversation, RequestReader& request);
    std::string refusal_of(const Address& caller, std::int64_t rank, std::int64_t size, const std::string& pass);
    void carry_out(Guest& guest, RequestReader& request);
    void store(const Guest& writer, const std::string& key, std::string value);
    void forget(int rank);
    std::size_t room_for(int rank) const;

    Meeting meeting_;
    std::string own_pass_;
    bool takes_callers_ = true;
    std::map<const Conversation*, Guest> guests_;
    std::set<int> present_;
    std::set<int> claimed_twice_;
    std::map<std::string, std::string> values_;
    std::map<int, std::size_t> bytes_stored_; ///< by rank
};

} // namespace preflight
