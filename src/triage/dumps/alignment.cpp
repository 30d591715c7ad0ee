#include "triage/dumps/alignment.h"

#include <numeric>
#include <set>

#include "base/lists.h"

namespace preflight::triage {
namespace {

/// One member's collectives in one group: the first entry of each sequence number, in order.
struct Track {
    const Member* member = nullptr;
    std::vector<const Entry*> entries;
    std::size_t next = 0;
};

/// NCCL sees only the count of elements, and not their shape.
bool sizes_agree(const Call& a, const Call& b) {
    if (has_text(a.kind, "all_to_all") || a.kind.ends_with("_oop")) return true;
    // Only the root of these has a tensor for each rank, and releases differ in which side they record it on.
    if (is_one_of(a.kind, {"scatter", "gather"})) return a.largest_tensor == b.largest_tensor;
    // These take a list with a tensor for each rank, and the tensors may differ in size.
    if (a.kind == "all_gather") return a.outputs == b.outputs;
    if (a.kind == "reduce_scatter") return a.inputs == b.inputs;
    return a.inputs == b.inputs && a.outputs == b.outputs;
}

/// Empty if the two can be one collective.
std::string difference_between(const Call& a, const Call& b) {
    if (a.kind != b.kind) return "kind";
    if (!sizes_agree(a, b)) return "size";
    return a.types == b.types || a.types.empty() || b.types.empty() ? "" : "type";
}

/// Whether its root can finish it before another rank has entered.
bool has_root(const Call& call) { return is_one_of(call.kind, {"broadcast", "reduce", "gather", "scatter"}); }

class GroupAligner {
public:
    GroupAligner(const Dumps& dumps, std::vector<Track> tracks) : dumps_(dumps), tracks_(std::move(tracks)) {}

    void run(Wait wait, Alignment& alignment) {
        for (std::vector<Entrant> entrants = next_call(); !entrants.empty(); entrants = next_call()) {
            if (std::optional<Mismatch> mismatch = compare(entrants, wait.absent.empty())) {
                alignment.mismatches.push_back(std::move(*mismatch));
                return;
            }
            const Entry& entry = *entrants.front().entry;
            seen_calls_.insert(entry.call);
            const auto is_pending = [](const Entrant& each) { return each.entry->is_pending(); };
            const bool all_pending = all(entrants, is_pending);
            // Gloo retires a call that failed, as it does when a peer dies.
            const bool held = all_pending || (!wait.absent.empty() && any(entrants, is_pending));
            if (is_completed(entrants)) {
                for (const Entrant& each : filtered(entrants, is_pending))
                    alignment.overtaken.emplace(each.member, each.entry);
                continue;
            }
            const std::vector<const Member*> behind = behind_at(entry.sequence, all_pending);
            if (behind.empty() && !held) continue;
            // A rank may be behind only in a later call, which the others have queued.
            if (behind.empty() && !wait.entrants.empty()) continue;
            wait.entrants = std::move(entrants);
            wait.behind = behind;
            if (!behind.empty()) break;
            alignment.waits.push_back(wait);
        }
        if (!wait.behind.empty()) alignment.waits.push_back(std::move(wait));
    }

private:
    std::vector<Entrant> next_call() {
        std::optional<std::int64_t> sequence;
        for (const Track& track : tracks_)
            if (track.next < track.entries.size())
                sequence = std::min(sequence.value_or(INT64_MAX), track.entries[track.next]->sequence);
        std::vector<Entrant> entrants;
        for (Track& track : tracks_)
            if (track.next < track.entries.size() && track.entries[track.next]->sequence == sequence)
                entrants.push_back({track.member, track.entries[track.next++]});
        return entrants;
    }

    /// That one rank has completed a collective proves that all have entered it, whenever their dumps were taken.
    /// A dump of only the active entries shows that by holding later ones, and not this.
    bool is_completed(const std::vector<Entrant>& entrants) const {
        const Entry& entry = *entrants.front().entry;
        const auto is_past_it = [&](const Track& track) {
            return !track.entries.empty() && track.entries.front()->sequence > entry.sequence;
        };
        if (has_root(dumps_.call_of(entry))) return false;
        return any(tracks_, is_past_it) ||
               any(entrants, [](const Entrant& each) { return each.entry->stage == Stage::completed; });
    }

    std::vector<const Member*> behind_at(std::int64_t sequence, bool all_pending) const {
        std::vector<const Member*> behind;
        for (const Track& track : tracks_) {
            // A buffer that wrapped may have lost all of a quiet group's entries.
            const bool is_behind = track.entries.empty() ? all_pending || !track.member->dump->lost_entries
                                                         : track.entries.back()->sequence < sequence;
            if (is_behind) behind.push_back(track.member);
        }
        return behind;
    }

    std::optional<Mismatch> compare(const std::vector<Entrant>& entrants, bool has_every_dump) const {
        const auto differs = [&](const Entrant& one, const Entrant& other) {
            if (one.entry->call == other.entry->call) return std::string();
            return difference_between(dumps_.call_of(*one.entry), dumps_.call_of(*other.entry));
        };
        if (all(entrants, [&](const Entrant& each) { return differs(entrants.front(), each).empty(); }))
            return has_every_dump && entrants.size() == tracks_.size() ? unbalanced(entrants) : std::nullopt;

        // The usual call is the commonest; between equals, one that the group has made before.
        std::map<int, std::size_t> votes;
        for (const Entrant& each : entrants) votes[each.entry->call] += 2;
        const Entrant& usual = *std::ranges::max_element(entrants, {}, [&](const Entrant& each) {
            return votes[each.entry->call] + seen_calls_.count(each.entry->call);
        });
        Mismatch mismatch;
        for (const Entrant& each : entrants) {
            const std::string difference = differs(usual, each);
            (difference.empty() ? mismatch.usual : mismatch.odd).push_back(each);
            if (mismatch.difference.empty()) mismatch.difference = difference;
        }
        if (mismatch.odd.empty()) return std::nullopt;
        return mismatch;
    }

    std::optional<Mismatch> unbalanced(const std::vector<Entrant>& entrants) const {
        if (!has_text(dumps_.call_of(*entrants.front().entry).kind, "all_to_all")) return std::nullopt;
        std::uint64_t surplus = 0;
        for (const Entrant& each : entrants)
            surplus += dumps_.call_of(*each.entry).inputs - dumps_.call_of(*each.entry).outputs;
        if (surplus == 0) return std::nullopt;
        return Mismatch{.difference = "size", .usual = entrants};
    }

    const Dumps& dumps_;
    std::vector<Track> tracks_;
    std::set<int> seen_calls_;
};

class Aligner {
public:
    Aligner(const Dumps& dumps, const std::vector<Member>& members, int job_size)
        : dumps_(dumps), members_(members), job_size_(job_size),
          all_numbered_(all(members, [](const Member& member) { return member.rank != no_number; })) {
        for (const Member& member : members) by_rank_.emplace(member.rank, &member);
    }

    Alignment run() const {
        std::map<int, std::vector<Track>> tracks;
        for (const Member& member : members_) {
            std::map<int, std::vector<const Entry*>> by_group;
            for (const int group : member.dump->groups) by_group[group];
            for (const Entry& entry : member.dump->entries) {
                std::vector<const Entry*>& entries = by_group[entry.group];
                if (!entry.between_two && (entries.empty() || entries.back()->sequence < entry.sequence))
                    entries.push_back(&entry);
            }
            for (auto& [group, entries] : by_group) tracks[group].push_back({&member, std::move(entries)});
        }
        Alignment alignment;
        for (auto& [index, its_tracks] : tracks) {
            const Wait wait = complete(dumps_.groups()[index], its_tracks);
            GroupAligner(dumps_, std::move(its_tracks)).run(wait, alignment);
        }
        for (const Member& member : members_) add_unanswered_message(member, alignment);
        return alignment;
    }

private:
    std::vector<int> ranks_of(const Group& group) const {
        if (!group.ranks.empty() || !group.is_default()) return group.ranks;
        std::vector<int> ranks(job_size_);
        std::iota(ranks.begin(), ranks.end(), 0);
        return ranks;
    }

    /// Adds a track for each member that has no entry in the group, and says which ranks have no dump.
    Wait complete(const Group& group, std::vector<Track>& tracks) const {
        std::set<const Member*> tracked;
        for (const Track& track : tracks) tracked.insert(track.member);
        const auto track = [&](const Member* member) {
            if (tracked.insert(member).second) tracks.push_back({member});
        };
        if (group.is_default() && (group.ranks.empty() || std::ssize(group.ranks) == job_size_))
            for (const Member& member : members_) track(&member);
        const std::vector<int> ranks = ranks_of(group);
        Wait wait{.members_known = !group.ranks.empty() || group.is_default()};
        for (const int rank : ranks) {
            if (const Member* const* member = lookup(by_rank_, rank))
                track(*member);
            else if (all_numbered_)
                wait.absent.push_back(rank);
        }
        return wait;
    }

    /// A send or a receive that is pending, while its peer has none pending towards this rank.
    void add_unanswered_message(const Member& member, Alignment& alignment) const {
        const auto is_message = [&](const Entry& entry) {
            return entry.is_pending() && entry.between_two && dumps_.call_of(entry).peer_place != no_number;
        };
        const Entry* entry = first(member.dump->entries, is_message);
        if (entry == nullptr) return;
        const Call& call = dumps_.call_of(*entry);
        const std::vector<int> ranks = ranks_of(dumps_.groups()[entry->group]);
        Wait wait{.entrants = {{&member, entry}},
                  .members_known = call.peer_place < std::ssize(ranks) && all_numbered_};
        const Member* const* peer = wait.members_known ? lookup(by_rank_, ranks[call.peer_place]) : nullptr;
        if (wait.members_known && peer == nullptr) wait.absent = {ranks[call.peer_place]};
        if (peer != nullptr) {
            const Entry* answer = first((*peer)->dump->entries, [&](const Entry& other) {
                return is_message(other) && other.group == entry->group && dumps_.call_of(other).kind != call.kind &&
                       dumps_.call_of(other).peer_place == call.own_place;
            });
            const auto elements = [](const Call& each) { return std::max(each.inputs, each.outputs); };
            if (answer == nullptr)
                wait.behind = {*peer};
            else if (call.kind == "send" && elements(call) != elements(dumps_.call_of(*answer)))
                alignment.mismatches.push_back({"size", wait.entrants, {{*peer, answer}}});
        }
        alignment.waits.push_back(std::move(wait));
    }

    const Dumps& dumps_;
    const std::vector<Member>& members_;
    int job_size_;
    bool all_numbered_;
    std::map<int, const Member*> by_rank_;
};

} // namespace

Alignment align(const Dumps& dumps, const std::vector<Member>& members, int job_size) {
    return Aligner(dumps, members, job_size).run();
}

} // namespace preflight::triage
