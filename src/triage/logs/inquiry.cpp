#include "triage/logs/inquiry.h"

#include "base/lists.h"
#include "nccl/secret_text.h"
#include "triage/logs/setup.h"
#include "triage/logs/suspects.h"

namespace preflight::triage {
namespace {

Strength strength_of(const Suspect& prime) {
    // A dump says which rank disagreed; an error says only which rank noticed.
    if (prime.event->signature->is_symptom) return Strength::symptom;
    if (prime.role < Role::abort) return Strength::own_fault;
    return prime.role < Role::order ? Strength::symptom : Strength::effect;
}

std::string reason_text(Unrelated reason) {
    if (reason == Unrelated::other_time) return "by its clock it is not from the time of this job";
    if (reason == Unrelated::other_host) return "it is from a host that the job's logs do not name";
    return "the program went on after it";
}

/// Whether the first line is the same trouble as the second, as a lower layer or an earlier step saw it.
bool lies_behind(const Suspect& early, const Suspect& error) {
    const std::string& family = error.event->signature->family;
    if (early.event->signature->family != family || is_one_of(family, {"app", "unknown"})) return false;
    const bool is_specific = error.role == Role::cause;
    if (!is_specific && error.role != Role::link && error.role != Role::warning) return false;
    if (early.role != Role::hint && (early.role != Role::complaint || is_specific)) return false;
    if (early.event->process == no_number)
        return early.event->signature->id != error.event->signature->id && !precedes(*error.event, *early.event);
    return early.role == Role::hint && early.event->process == error.event->process &&
           precedes(*early.event, *error.event);
}

class Inquiry {
public:
    explicit Inquiry(const Record& record) : record_(record), ranks_(record), suspects_(weigh_events(record, ranks_)) {}

    void add_to(JobState& job) const {
        add_ranks(job);
        add_notes(job.notes);
        if (any(suspects_, &Suspect::proves_failure)) {
            const Suspect& prime = *prime_where([](const Suspect& suspect) { return suspect.role <= Role::ending; });
            const std::optional<Lead> disagreement = find_disagreement(prime);
            job.leads.push_back(disagreement ? *disagreement : earliest_lead(prime));
        } else {
            add_unfinished_start(job);
        }
    }

private:
    template <class Test>
    const Suspect* prime_where(Test test) const {
        std::vector<const Suspect*> passing;
        for (const Suspect& suspect : suspects_)
            if (test(suspect)) passing.push_back(&suspect);
        return prime_suspect(passing);
    }

    Evidence evidence_of(const Quote& quote) const { return {record_.logs[quote.log].name, quote.line, quote.text}; }

    void add_ranks(JobState& job) const {
        const int count = ranks_.count();
        job.has_ranks(count);
        for (int rank = 0; rank < count; ++rank)
            job.note(rank, ranks_.has_lines(rank) ? Standing::quiet : Standing::unheard, ranks_.host_of(rank));
        for (int index = 0; const Process& process : record_.processes)
            job.note(ranks_.rank_of_process(index++), Standing::quiet, {}, process.pid);
        std::set<int> nameless_errors; // streams
        for (const Suspect& suspect : suspects_) {
            const Signature& signature = *suspect.event->signature;
            const bool spoke = !signature.is_reported() && suspect.unrelated == Unrelated::no &&
                               signature.role <= Role::summary && !is_hint(signature.role) &&
                               suspect.role <= Role::ending && !suspect.event->handling.minor;
            if (spoke && suspect.place.rank == no_number) nameless_errors.insert(suspect.event->stream);
            // Its launcher saw it exit by itself, so one of the errors without a rank is its own.
            const bool exited = signature.role == Role::exit && nameless_errors.contains(suspect.event->stream);
            if (spoke || exited) job.note(suspect.place.rank, Standing::complained);
            if (suspect.waits()) job.note(suspect.place.rank, Standing::waiting);
            if (suspect.role <= Role::crash) job.note(suspect.place.rank, Standing::failed);
        }
    }

    void add_notes(Strings& notes) const {
        for (const Unrelated reason : {Unrelated::survived, Unrelated::other_time, Unrelated::other_host})
            if (const Suspect* error = first(suspects_, [&](const Suspect& each) { return each.unrelated == reason; }))
                notes.push_back(sformat("The error at {}:{} is not counted, because {}.",
                                        record_.logs[error->event->quote.log].name, error->event->quote.line,
                                        reason_text(reason)));
        if (const Log* aside = first(record_.logs, &Log::set_aside)) {
            const auto is_same_file = [&](const Log& log) { return log.name == aside->name; };
            const Log& judged =
                *first(record_.logs, [&](const Log& log) { return is_same_file(log) && !log.set_aside; });
            notes.push_back(sformat("{} holds {} runs. Judged is the last that failed, which starts at line {}.",
                                    aside->name, std::ranges::count_if(record_.logs, is_same_file), judged.first_line));
        }
        if (const Log* log =
                first(record_.logs, [](const Log& each) { return each.refusal_line > 0 && !each.set_aside; }))
            notes.push_back(sformat("ncclpreflight said no-go at {}:{}.", log->name, log->refusal_line));
        if (record_.overflowed)
            notes.emplace_back("The logs hold more writers or errors than are kept; the lists of ranks may be wrong.");
        const bool knows_no_line = all(record_.events, [](const Event& event) { return event.signature->is_vague; });
        if (record_.processes.empty() && knows_no_line && record_.choices.releases.empty())
            notes.emplace_back("No line is NCCL's. A job that hangs may print nothing without NCCL_DEBUG=INFO.");
    }

    /// A hang in which no watchdog runs yet, so that the logs just end.
    void add_unfinished_start(JobState& job) const {
        const bool torn = any(record_.logs, &Log::has_torn_line);
        const bool any_finished = any(record_.processes, [](const Process& process) {
            return process.communicator_size > 0 && process.open_starts == 0;
        });
        if (torn && any_finished) return; // the line that ends a start may be one that was torn
        const bool is_old = any(record_.choices.releases, [](const auto& release) {
            return leading_number(word_after(release.first, "2.")) < 18;
        });
        Lead lead{.signature = &signature_named("start-unfinished")};
        std::vector<int> waiting;
        for (int index = -1; const Process& process : record_.processes) {
            ++index;
            const Log& log = record_.logs[record_.streams[process.stream].log];
            // Before 2.18 NCCL does not announce a start, and its choice of a network is the first sign of one.
            const bool only_chose = process.step_log != no_number && process.communicator_size == 0 && is_old;
            const std::uint64_t start_line = only_chose ? process.step_line : process.start_line;
            if ((process.open_starts == 0 && !only_chose) || log.set_aside) continue;
            if (log.last_progress > start_line) return;
            waiting.push_back(ranks_.rank_of_process(index));
            if (lead.evidence.empty())
                lead.evidence.push_back(
                    {log.name, start_line,
                     sformat("process {} on {} began to start and has no Init COMPLETE", process.pid, process.host)});
        }
        if (waiting.empty()) return;
        for (const int rank : waiting) job.note(rank, Standing::waiting);
        job.leads.push_back(lead);
    }

    /// Causes that no one line states: the ranks' lines contradict each other.
    std::optional<Lead> find_disagreement(const Suspect& prime) const {
        if (prime.role < Role::link && !prime.event->signature->is_symptom) return std::nullopt;
        const auto between = [&](const char* id, const Quote& one, const Quote& other) {
            Lead lead = prime.role >= Role::link ? Lead() : lead_of(prime);
            lead.signature = &signature_named(id);
            lead.strength = Strength::symptom;
            append(lead.evidence, {evidence_of(one), evidence_of(other)});
            return lead;
        };
        const Choices& choices = record_.choices;
        const bool may_be_one_job =
            !any(record_.logs, &Log::set_aside) && prime.role != Role::teardown && prime.role != Role::order;
        if (may_be_one_job && choices.releases.size() > 1)
            return between("mixed-releases", choices.releases.begin()->second, choices.releases.rbegin()->second);
        if (may_be_one_job && choices.networks.size() > 1)
            return between("mixed-networks", choices.networks.begin()->second, choices.networks.rbegin()->second);
        if (prime.role < Role::hint) return std::nullopt;
        std::map<std::string_view, const Suspect*> by_sequence;
        for (const Suspect& suspect : suspects_) {
            const std::string_view collective = suspect.event->collective;
            if (collective.empty()) continue;
            const auto [entry, is_new] = by_sequence.emplace(collective.substr(0, collective.find(' ')), &suspect);
            const Suspect& other = *entry->second;
            if (other.event->collective != collective && other.place.rank != suspect.place.rank)
                return between("collective-mismatch", other.event->quote, suspect.event->quote);
        }
        return std::nullopt;
    }

    /// For a line of the kernel, Fabric Manager or Slurm: the rank's own failure that goes with it.
    const Suspect* victim_of(const Suspect& prime) const {
        return prime_where([&](const Suspect& other) {
            const Place& place = other.place;
            return other.role > Role::machine && other.role <= Role::summary && other.role != Role::link &&
                   !is_hint(other.role) && (prime.place.rank == no_number || prime.place.rank == place.rank) &&
                   (prime.place.host.empty() || place.host.empty() || same_host(prime.place.host, place.host));
        });
    }

    /// An end is often reported in two lines, of which one says how and the other whose.
    Place place_of_report(const Suspect& report) const {
        const Event& event = *report.event;
        std::set<std::pair<int, std::string_view>> places;
        for (const Suspect& other : suspects_) {
            const bool exited = other.role == Role::exit && other.event->rank != no_number &&
                                report.role != Role::machine && precedes(*other.event, event);
            const bool is_placed = other.place.rank != no_number || !other.place.host.empty();
            if (is_placed && other.event->quote.log == event.quote.log &&
                (exited || other.event->signature == event.signature))
                places.emplace(other.place.rank, other.place.host);
        }
        if (places.size() != 1) return report.place;
        const auto [rank, host] = *places.begin();
        return {rank, host};
    }

    Place completed_place(const Suspect& suspect) const {
        Place place = suspect.place;
        if (place.rank != no_number || suspect.event->process != no_number) return place;
        if (suspect.event->signature->is_reported()) return place.host.empty() ? place_of_report(suspect) : place;
        std::set<int> waiting;
        for (const Suspect& other : suspects_)
            if (other.waits() && other.place.rank != no_number) waiting.insert(other.place.rank);
        Place failed = suspect.waits() ? Place() : ranks_.first_failure_near(*suspect.event);
        if (waiting.contains(failed.rank)) failed = {};
        if (failed.rank == no_number && !waiting.empty() && !suspect.waits()) {
            UniqueNumber remaining; // of the ranks that share the stream, only one may not have been waiting
            for (const int rank : ranks_.writers_of(suspect.event->stream))
                if (!waiting.contains(rank)) remaining.add(rank);
            failed.rank = remaining.get();
        }
        for (const std::string_view host : {ranks_.host_of(failed.rank), place.host, failed.host})
            if (!host.empty()) return {failed.rank, host};
        return {failed.rank};
    }

    /// Where all ranks but one stopped in the same frames, that one is the likeliest to have held them up.
    void name_odd_rank(Lead& lead) const {
        std::map<int, std::pair<int, const Stack*>> stacks; // by rank, with the log
        for (const auto& [writer, stack] : record_.stacks) {
            const auto [stream, tag] = writer;
            const int rank = tag != no_number ? plausible(tag) : ranks_.rank_of_stream(stream);
            if (rank != no_number && record_.is_judged(stream)) stacks[rank] = {record_.streams[stream].log, &stack};
        }
        std::map<std::size_t, std::vector<int>> camps;
        for (const auto& [rank, found] : stacks) camps[found.second->key].push_back(rank);
        if (camps.size() != 2 || stacks.size() < 3) return;
        std::vector<int> odd = camps.begin()->second;
        std::vector<int> usual = camps.rbegin()->second;
        if (odd.size() > usual.size()) odd.swap(usual);
        if (odd.size() > 1) return;
        lead.rank = odd.front();
        lead.detail = sformat("Rank {} stood at another line of the program than {}.", lead.rank, rank_list(usual));
        for (const int rank : {lead.rank, usual.front()}) {
            const auto [log, stack] = stacks.at(rank);
            lead.evidence.push_back(
                evidence_of({log, stack->line, sformat("rank {}: {}", rank, without_secrets(stack->innermost))}));
        }
    }

    Lead earliest_lead(const Suspect& prime) const {
        Lead lead = lead_of(prime);
        if (const Suspect* early = prime_where([&](const Suspect& other) { return lies_behind(other, prime); })) {
            lead.signature = early->event->signature;
            lead.evidence.insert(lead.evidence.begin(), evidence_of(early->event->quote));
        }
        return lead;
    }

    Lead lead_of(const Suspect& prime) const {
        const Signature& signature = *prime.event->signature;
        Lead lead{
            .signature = &signature, .strength = strength_of(prime), .evidence = {evidence_of(prime.event->quote)}};
        const auto quote = [&](const Suspect* suspect) {
            if (suspect != nullptr && suspect != &prime) lead.evidence.push_back(evidence_of(suspect->event->quote));
        };
        if (prime.role < Role::order) {
            Place place = completed_place(prime);
            if (const Suspect* victim = prime.role == Role::machine ? victim_of(prime) : nullptr) {
                const Place its = completed_place(*victim);
                if (place.rank == no_number) place.rank = its.rank;
                if (place.host.empty()) place.host = its.host;
                quote(victim);
            }
            std::set<int> same = {place.rank};
            for (const Suspect& suspect : suspects_)
                if (suspect.event->signature == &signature && suspect.role == prime.role)
                    same.insert(suspect.place.rank);
            same.erase(no_number);
            lead.rank = place.rank;
            lead.host = place.host;
            lead.ranks.assign(same.begin(), same.end());
            if (signature.role < Role::exit) lead.standing = Standing::failed;
        } else {
            if (signature.role < Role::order) lead.signature = &signature_named("stopped");
            name_odd_rank(lead);
        }
        if (prime.role >= Role::link)
            quote(prime_where([&](const Suspect& other) {
                const int process = other.event->process;
                const bool is_near = prime.event->process == no_number || process == prime.event->process;
                return other.role == Role::context && process != no_number && is_near;
            }));
        if (!prime.waits()) quote(prime_where([](const Suspect& other) { return other.waits(); }));
        return lead;
    }

    const Record& record_;
    Ranks ranks_;
    std::vector<Suspect> suspects_;
};

} // namespace

void add_logs(const Record& record, JobState& job) {
    Inquiry(record).add_to(job);
    add_setup(record, job);
}

} // namespace preflight::triage
