#include "cluster/store_service.h"

#include <cstring>

#include "base/lists.h"
#include "cluster/messages.h"
#include "cluster/store_protocol.h"

namespace preflight {

using namespace store_protocol;

/// Throws Incomplete where the bytes end, and Malformed as soon as they cannot be a request.
class RequestReader {
public:
    struct Incomplete {};
    struct Malformed {};

    explicit RequestReader(std::string_view bytes) : rest_(bytes) {}

    std::size_t left() const { return rest_.size(); }
    void expect(std::string_view start) {
        if (!start.starts_with(rest_.substr(0, start.size()))) throw Malformed{};
        take(start.size());
    }
    char opcode() { return take(1).front(); }
    std::int64_t number() {
        std::int64_t value = 0;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }
    std::string text(std::size_t longest) { return std::string(take(count(longest))); }
    std::string key() { return text(longest_key); }
    Strings keys(std::size_t most) {
        Strings names(count(most));
        for (std::string& name : names) name = key();
        return names;
    }

private:
    static constexpr std::size_t longest_key = 128;

    std::size_t count(std::size_t most) {
        const auto value = static_cast<std::uint64_t>(number());
        if (value > most) throw Malformed{};
        return value;
    }
    std::string_view take(std::size_t size) {
        if (rest_.size() < size) throw Incomplete{};
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    std::string_view rest_;
};

namespace {

/// In a time that does not tell how much of a guess is right.
bool is_same_pass(const std::string& shown, const std::string& right) {
    std::size_t differences = shown.size() ^ right.size();
    for (std::size_t i = 0; i < std::min(shown.size(), right.size()); ++i)
        differences |= static_cast<unsigned char>(shown[i] ^ right[i]);
    return differences == 0;
}

} // namespace

StoreService::StoreService(Meeting meeting, std::string own_pass)
    : meeting_(std::move(meeting)), own_pass_(std::move(own_pass)) {}

void StoreService::Guest::end_wait(char answer) {
    awaited.clear();
    absent.clear();
    conversation->output += answer;
}

void StoreService::answer(Conversation& conversation) {
    std::size_t left = conversation.input.size();
    try {
        // One answer at a time, so that a caller which does not read cannot pile them up.
        while (conversation.output.empty() && !conversation.is_over) {
            RequestReader request(std::string_view(conversation.input).substr(conversation.input.size() - left));
            if (conversation.is_welcome)
                carry_out(guests_.at(&conversation), request);
            else
                admit(conversation, request);
            left = request.left();
        }
    } catch (const RequestReader::Incomplete&) { // NOLINT(bugprone-empty-catch): the rest may yet come
    } catch (const RequestReader::Malformed&) {
        conversation.is_over = true;
    }
    conversation.input.erase(0, conversation.input.size() - left);
}

void StoreService::ended(const Conversation& conversation) {
    const auto guest = guests_.extract(&conversation);
    if (guest.empty()) return;
    present_.erase(guest.mapped().rank);
    if (takes_callers_) forget(guest.mapped().rank);
}

/// A container that gave up starts again, and is then waited for as if it had never come.
void StoreService::forget(int rank) {
    const std::string prefix = members_key(rank, "");
    auto stored = values_.lower_bound(prefix);
    while (stored != values_.end() && stored->first.starts_with(prefix)) {
        for (auto& [conversation, guest] : guests_)
            if (guest.awaited.contains(stored->first)) guest.absent.insert(stored->first);
        stored = values_.erase(stored);
    }
    bytes_stored_.erase(rank);
}

std::string StoreService::refusal_of(const Address& caller, std::int64_t rank, std::int64_t size,
                                     const std::string& pass) {
    if (rank == 0 && !present_.contains(0) && is_same_pass(pass, own_pass_)) return "";
    if (!meeting_.members.empty() && !caller.is_loopback() && !contains(meeting_.members, caller))
        return sformat("its address, {}, is not among the gang's peers", caller.text());
    if (!is_same_pass(pass, meeting_.pass)) return sformat("it has another gang or {}", token_variable);
    if (size != meeting_.size || rank < 0 || rank >= size)
        return sformat("it is node {} of {}, and the job there has {} nodes", rank, size, meeting_.size);
    if (rank != 0 && !present_.contains(static_cast<int>(rank))) return "";
    claimed_twice_.insert(static_cast<int>(rank));
    return sformat("another node has node rank {} too", rank);
}

void StoreService::admit(Conversation& conversation, RequestReader& request) {
    request.expect(member_greeting);
    const std::int64_t claimed = request.number();
    const std::int64_t size = request.number();
    const std::string refusal = refusal_of(conversation.caller, claimed, size, request.text(longest_pass));
    conversation.output = std::string(member_greeting) + framed(refusal);
    conversation.is_welcome = refusal.empty();
    conversation.is_over = !refusal.empty();
    if (!conversation.is_welcome) return;
    const auto rank = static_cast<int>(claimed);
    claimed_twice_.erase(rank);
    present_.insert(rank);
    guests_[&conversation] = {.rank = rank, .conversation = &conversation};
}

/// What the members store, and what they are in the middle of sending, stays within bounds whatever their number.
std::size_t StoreService::room_for(int rank) const {
    constexpr std::size_t for_all = 256 << 20;
    constexpr std::size_t least = 1 << 20;
    if (rank == 0) return for_all;
    const std::size_t share = std::clamp(for_all / static_cast<std::size_t>(meeting_.size), least, largest_message);
    const std::size_t* stored = lookup(bytes_stored_, rank);
    return share - std::min(share, stored != nullptr ? *stored : 0);
}

void StoreService::store(const Guest& writer, const std::string& key, std::string value) {
    constexpr std::size_t cost_of_a_key = 256;
    if (!key.starts_with(members_key(writer.rank, "")) || room_for(writer.rank) == 0) throw RequestReader::Malformed{};
    bytes_stored_[writer.rank] += cost_of_a_key + value.size();
    values_[key] = std::move(value);
    for (auto& [conversation, guest] : guests_)
        if (guest.absent.erase(key) > 0 && guest.absent.empty()) guest.end_wait(keys_are_there);
    if (key != members_key(0, closed_key)) return;
    takes_callers_ = false;
    values_[members_key(0, twice_key)] =
        join(mapped(claimed_twice_, [](int rank) { return std::to_string(rank); }), " ");
}

void StoreService::carry_out(Guest& guest, RequestReader& request) {
    constexpr std::size_t most_neighbours = 4;
    const auto keys = [&] {
        return request.keys(guest.rank == 0 ? static_cast<std::size_t>(meeting_.size) : most_neighbours);
    };
    const auto is_absent = [&](const std::string& key) { return !values_.contains(key); };
    std::string& output = guest.conversation->output;
    switch (request.opcode()) {
    case set_key: {
        const std::string key = request.key();
        store(guest, key, request.text(room_for(guest.rank)));
        return;
    }
    case check_keys: output += any(keys(), is_absent) ? keys_are_not_there : keys_are_there; return;
    case wait_for: {
        const Strings awaited = keys();
        const Strings absent = filtered(awaited, is_absent);
        guest.awaited = {awaited.begin(), awaited.end()};
        guest.absent = {absent.begin(), absent.end()};
        if (absent.empty()) guest.end_wait(keys_are_there);
        return;
    }
    case cancel_wait: guest.end_wait(keys_are_not_there); return;
    case get_keys:
        for (const std::string& key : keys()) output += framed(variable_text(values_, key));
        return;
    default: throw RequestReader::Malformed{};
    }
}

} // namespace preflight
