#include "triage/dumps/compare.h"

#include <set>

#include "base/lists.h"
#include "triage/dumps/alignment.h"
#include "triage/dumps/numbering.h"

namespace preflight::triage {
namespace {

using Members = std::vector<const Member*>;

/// Of two dumps of one rank, such as a pickle and its JSON, the one that says more.
std::vector<Member> members_of(const Dumps& dumps) {
    const auto worth = [](const Dump& dump) {
        return std::pair(dump.entries.size(), !dump.entries.empty() && dump.entries.back().site != no_number);
    };
    const std::vector<int> ranks = ranks_of_dumps(dumps);
    std::map<int, const Dump*> numbered;
    std::vector<Member> members;
    for (std::size_t index = 0; const Dump& dump : dumps.all()) {
        const int rank = ranks[index++];
        if (rank == no_number)
            members.push_back({&dump});
        else if (const Dump*& best = numbered[rank]; best == nullptr || worth(dump) > worth(*best))
            best = &dump;
    }
    for (const auto& [rank, dump] : numbered) members.push_back({dump, rank});
    return members;
}

Members members_in(const std::vector<Entrant>& entrants) { return mapped(entrants, &Entrant::member); }

std::vector<int> known_ranks(const Members& members) {
    std::vector<int> ranks = mapped(members, &Member::rank);
    std::erase(ranks, no_number);
    std::ranges::sort(ranks);
    return ranks;
}

/// "rank 3", or the files where the ranks are not known.
std::string names_of(const Members& members) {
    const std::vector<int> ranks = known_ranks(members);
    if (ranks.size() == members.size()) return rank_list(ranks);
    return prose_list(
        mapped(members, [](const Member* member) { return "the rank of " + base_name(member->dump->file); }));
}

std::string capitalised(const std::string& text) { return upper(text.substr(0, 1)) + text.substr(1); }

class Comparer {
public:
    Comparer(const Dumps& dumps, JobState& job) : dumps_(dumps), job_(job), members_(members_of(dumps)) {
        job.has_ranks(dumps.least_ranks());
        for (const Member& member : members_) job.note(member.rank, Standing::quiet);
        alignment_ = align(dumps, members_, static_cast<int>(job.ranks.size()));
        for (const Wait& wait : alignment_.waits)
            for (const Entrant& entrant : wait.entrants)
                if (Held& held = waiting_[entrant.member]; held.wait == nullptr || entrant.entry < held.entrant.entry)
                    held = {&wait, entrant};
        for (const auto& [member, entry] : alignment_.overtaken) waiting_.erase(member);
    }

    void conclude() {
        for (const auto& [member, held] : waiting_) job_.note(member->rank, Standing::waiting);
        for (const Mismatch& mismatch : alignment_.mismatches)
            for (const Entrant& entrant : mismatch.usual) job_.note(entrant.member->rank, Standing::waiting);
        if (std::optional<Lead> lead = best_lead()) job_.leads.push_back(std::move(*lead));
        const std::vector<int> absent = absent_ranks();
        if (any(members_, [](const Member& member) { return member.rank == no_number; }))
            job_.notes.emplace_back("A dump does not state its rank, and these files' names do not give it. PyTorch "
                                    "ends each name with the rank.");
        else if (!absent.empty())
            job_.notes.push_back(sformat("There is no dump of {}.", rank_list(absent)));
    }

private:
    /// The first call that a member is in and cannot finish.
    struct Held {
        const Wait* wait = nullptr;
        Entrant entrant;
    };

    std::optional<Lead> best_lead() const {
        if (!alignment_.mismatches.empty()) return mismatch_lead(alignment_.mismatches.front());
        const std::vector<Wait>& waits = alignment_.waits;
        if (std::optional<Lead> lead = end_of_waits()) return lead;
        if (const Wait* wait = deadlock()) return deadlock_lead(*wait);
        if (const Wait* wait =
                first(waits, [](const Wait& each) { return !each.absent.empty() && each.behind.empty(); }))
            return absence_lead(*wait);
        if (const Wait* wait = first(waits, [](const Wait& each) { return each.behind.empty(); }))
            return stall_lead(*wait);
        return job_.leads.empty() ? std::nullopt : lone_absence_lead();
    }

    /// Every chain of waits, through whatever groups, ends at ranks that are waited for and wait for no one.
    std::optional<Lead> end_of_waits() const {
        const auto place = [](const Wait& wait) {
            return wait.entrants.front().entry - wait.entrants.front().member->dump->entries.data();
        };
        std::set<const Member*> ends; // in the order of the ranks
        for (const Wait& wait : alignment_.waits)
            for (const Member* member : wait.behind)
                if (!waiting_.contains(member)) ends.insert(member);
        if (ends.empty()) return std::nullopt;
        const Wait* earliest = nullptr;
        for (const Wait& wait : alignment_.waits)
            if (contains(wait.behind, *ends.begin()) && (earliest == nullptr || place(wait) < place(*earliest)))
                earliest = &wait;
        if (earliest == nullptr) return std::nullopt;
        Lead lead = not_entered_lead(
            *earliest, filtered(earliest->behind, [&](const Member* each) { return ends.contains(each); }));
        const std::vector<int> named = lead.ranks;
        lead.ranks = known_ranks({ends.begin(), ends.end()});
        if (lead.ranks != named) lead.detail += sformat(" In all, the job waits for {}.", rank_list(lead.ranks));
        if (const Entry* const* entry = lookup(alignment_.overtaken, *ends.begin())) {
            lead.signature = &signature_named("rank-overtaken");
            const Members overtaken = mapped(alignment_.overtaken, [](const auto& each) { return each.first; });
            lead.detail += sformat(" Others have completed collectives that {} never did.", names_of(overtaken));
            lead.evidence.front() = entered({*ends.begin()}, **entry, "is still in");
            ends.insert(overtaken.begin(), overtaken.end());
            lead.ranks = known_ranks({ends.begin(), ends.end()});
        }
        return lead;
    }

    /// The logs show a failure, the dumps agree, and just one rank left none.
    std::optional<Lead> lone_absence_lead() const {
        const Member& member = members_.front();
        const std::vector<int> absent = absent_ranks();
        if (absent.size() != 1 || member.rank == no_number || member.dump->entries.empty() ||
            job_.ranks[absent.front()].standing == Standing::waiting)
            return std::nullopt;
        return absence_lead({.entrants = {{&member, &member.dump->entries.back()}}, .absent = absent});
    }

    std::vector<int> absent_ranks() const {
        std::vector<bool> has_dump(job_.ranks.size());
        for (const Member& member : members_)
            if (member.rank != no_number) has_dump[member.rank] = true;
        std::vector<int> absent;
        for (int rank = 0; rank < std::ssize(has_dump); ++rank)
            if (!has_dump[rank]) absent.push_back(rank);
        return absent;
    }

    /// Of the waits that lead back to themselves, the one for the fewest ranks.
    const Wait* deadlock() const {
        const Wait* narrowest = nullptr;
        for (const Wait& start : alignment_.waits) {
            const Wait* wait = &start;
            std::set<const Wait*> passed;
            while (!wait->behind.empty() && passed.insert(wait).second) wait = waiting_.at(wait->behind.front()).wait;
            // Where a group's ranks are not listed, those it waits for can only be among the ones that wait here.
            const bool ends_unlisted = !wait->members_known && wait->behind.empty() && start.absent.empty();
            const bool circles = !start.behind.empty() && (wait == &start || ends_unlisted);
            if (circles && (narrowest == nullptr || is_narrower(start, *narrowest))) narrowest = &start;
        }
        return narrowest;
    }

    static bool is_narrower(const Wait& one, const Wait& other) {
        if (one.behind.size() != other.behind.size()) return one.behind.size() < other.behind.size();
        return one.entrants.front().entry->sequence > other.entrants.front().entry->sequence; // the group in more use
    }

    std::string group_text(const Entry& entry) const {
        const Group& group = dumps_.groups()[entry.group];
        if (group.is_default()) return "the default group";
        const bool described = !is_one_of(group.description, {"", "undefined"});
        return sformat("group {}{}", group.name, described ? sformat(" ({})", group.description) : "");
    }

    std::string site_text(const Entry& entry) const {
        const std::optional<ProgramLine> site = dumps_.site_of(entry);
        return site ? sformat(", at {}:{} in {}", site->file, site->line, site->function) : "";
    }

    /// "all_reduce 7 of the default group"
    std::string title_of(const Entry& entry) const {
        const std::string& kind = dumps_.call_of(entry).kind;
        if (entry.between_two) return sformat("a {} in {}", kind, group_text(entry));
        return sformat("{} {} of {}", kind, entry.sequence, group_text(entry));
    }

    Evidence entered(const Members& members, const Entry& entry, std::string_view verb = "entered") const {
        const Call& call = dumps_.call_of(entry);
        std::string arguments = trim(call.types + " " + call.input_shapes);
        if (call.output_shapes != call.input_shapes && !call.output_shapes.empty())
            arguments += " -> " + call.output_shapes;
        return {members.front()->dump->file, 0,
                sformat("{} {} {}{}{}", names_of(members), verb, title_of(entry),
                        arguments.empty() ? "" : " with " + arguments, site_text(entry))};
    }

    Evidence entered(const std::vector<Entrant>& entrants) const {
        return entered(members_in(entrants), *entrants.front().entry);
    }

    Lead lead_about(const char* id, const Members& culprits, const Entry& entry, Standing standing) const {
        return {.signature = &signature_named(id),
                .strength = Strength::culprit,
                .rank = culprits.empty() ? no_number : culprits.front()->rank,
                .ranks = known_ranks(culprits),
                .standing = standing,
                .program_line = dumps_.site_of(entry)};
    }

    Lead mismatch_lead(const Mismatch& mismatch) const {
        const Entry& usual = *mismatch.usual.front().entry;
        if (mismatch.odd.empty()) {
            Lead lead = lead_about("collective-mismatch", {}, usual, Standing::failed);
            lead.detail =
                sformat("In {}, the ranks send another number of elements than they receive.", title_of(usual));
            lead.evidence = {entered(std::vector{mismatch.usual.front()})};
            return lead;
        }
        const Entry& odd = *mismatch.odd.front().entry;
        Lead lead = lead_about("collective-mismatch", members_in(mismatch.odd), odd, Standing::failed);
        lead.detail =
            sformat("{} entered a collective of another {} than {}{}.", capitalised(names_of(members_in(mismatch.odd))),
                    mismatch.difference, names_of(members_in(mismatch.usual)), site_text(odd));
        const auto is_like_first = [&](const Entrant& each) { return each.entry->call == odd.call; };
        lead.evidence = {entered(filtered(mismatch.odd, is_like_first)), entered(mismatch.usual)};
        return lead;
    }

    Lead not_entered_lead(const Wait& wait, const Members& culprits) const {
        const Entry& entry = *wait.entrants.front().entry;
        Lead lead = lead_about("collective-not-entered", culprits, entry, Standing::quiet);
        lead.detail = sformat("{} never {} {}{}.", capitalised(names_of(culprits)),
                              entry.between_two ? "answered" : "entered", title_of(entry), site_text(entry));
        const Dump& dump = *culprits.front()->dump;
        lead.evidence = {
            dump.entries.empty()
                ? Evidence{dump.file, 0, sformat("the dump of {} holds no collective", names_of({culprits.front()}))}
                : entered({culprits.front()}, dump.entries.back(), "last entered"),
            entered(wait.entrants)};
        return lead;
    }

    Lead deadlock_lead(const Wait& wait) const {
        const Entrant& instead = waiting_.at(wait.behind.front()).entrant;
        Lead lead = lead_about("other-process-group", wait.behind, *instead.entry, Standing::failed);
        lead.detail =
            sformat("{} entered {}{}, and not {}.", capitalised(names_of(wait.behind)), title_of(*instead.entry),
                    site_text(*instead.entry), title_of(*wait.entrants.front().entry));
        lead.evidence = {entered(std::vector{instead}), entered(wait.entrants)};
        return lead;
    }

    Lead absence_lead(const Wait& wait) const {
        const Entry& entry = *wait.entrants.front().entry;
        Lead lead = lead_about("rank-left-no-dump", {}, entry, Standing::quiet);
        lead.strength = Strength::stall;
        lead.standing.reset();
        // One whose log shows a timeout only lost its dump.
        lead.ranks = filtered(wait.absent, [&](int rank) { return job_.ranks[rank].standing != Standing::waiting; });
        if (lead.ranks.empty()) return stall_lead(wait);
        if (lead.ranks.size() == 1) lead.rank = lead.ranks.front();
        lead.detail = sformat("The job stopped in {}{}, and {} left no dump.", title_of(entry), site_text(entry),
                              rank_list(lead.ranks));
        lead.evidence = {entered(wait.entrants)};
        return lead;
    }

    Lead stall_lead(const Wait& wait) const {
        const Entry& entry = *wait.entrants.front().entry;
        const Members unstarted =
            members_in(filtered(wait.entrants, [](const Entrant& each) { return each.entry->stage == Stage::queued; }));
        const bool stand_out = !unstarted.empty() && unstarted.size() < wait.entrants.size();
        Lead lead = lead_about("collective-stalled", stand_out ? unstarted : Members(), entry, Standing::waiting);
        lead.strength = Strength::stall;
        lead.detail = sformat("The job stopped in {}{}.", title_of(entry), site_text(entry));
        if (stand_out) lead.detail += sformat(" The GPU of {} never began it.", names_of(unstarted));
        if (!wait.members_known) {
            const Members others = filtered(mapped(members_, [](const Member& member) { return &member; }),
                                            [&](const Member* member) { return !waiting_.contains(member); });
            if (others.size() == 1) return not_entered_lead(wait, others);
            lead.detail +=
                " The dumps do not list that group's ranks, so one of the silent ranks may never have entered it.";
        }
        lead.evidence = {entered(wait.entrants)};
        return lead;
    }

    const Dumps& dumps_;
    JobState& job_;
    std::vector<Member> members_;
    Alignment alignment_;
    std::map<const Member*, Held> waiting_;
};

} // namespace

void add_dumps(const Dumps& dumps, JobState& job) {
    job.dumps = dumps.all().size();
    if (job.dumps > 0) Comparer(dumps, job).conclude();
}

} // namespace preflight::triage
