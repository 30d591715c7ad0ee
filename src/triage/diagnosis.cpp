#include "triage/diagnosis.h"

#include "base/lists.h"
#include "triage/suspects.h"

namespace preflight::triage {
namespace {

Strings names_of(const Choices::Seen& seen) {
    return mapped(seen, [](const auto& entry) { return entry.first; });
}

void describe_choices(const Record& record, Diagnosis& result) {
    const Choices& choices = record.choices;
    result.releases = names_of(choices.releases);
    result.interfaces = names_of(choices.interfaces);
    for (const Choices::Seen* seen : {&choices.channel_networks, &choices.networks, &choices.offered_networks})
        if (result.networks.empty()) result.networks = names_of(*seen);
    if (!result.networks.empty())
        result.transport = contains(result.networks, "Socket") ? "socket"
                           : contains(result.networks, "IB")   ? "ib"
                                                               : "plugin";
    if (!choices.channel_networks.empty()) result.gpudirect = choices.gpudirect;
    const Strings hosts = mapped(record.processes, &Process::host);
    result.communicators = record.communicators.peak(hosts);

    const bool several_nodes = any(hosts, [&](const std::string& host) { return host != hosts.front(); });
    if (result.transport == "socket" && (several_nodes || !choices.channel_networks.empty()))
        result.notes.emplace_back(
            "NCCL used TCP sockets between nodes, which is much slower than RDMA. If the nodes have "
            "RDMA adapters, `ncclpreflight --nnodes 2 --only rdma` says why they went unused.");
    if (result.transport == "ib" && !result.gpudirect.value_or(true))
        result.notes.emplace_back("No channel used GPUDirect RDMA, so traffic was staged in host memory; see "
                                  "`ncclpreflight explain rdma.no-gpudirect`.");
    if (choices.nvls_fell_back)
        result.notes.emplace_back("A multicast bind failed and NCCL went on without NVLS; see `ncclpreflight explain "
                                  "nvls.slots-exhausted`.");
    if (result.releases.size() > 1) result.notes.emplace_back("The logs show more than one release of NCCL.");
    if (record.communicators.overflowed())
        result.notes.emplace_back(
            "Communicators were counted only in the first part of the logs, which hold very many.");
    if (record.overflowed)
        result.notes.emplace_back(
            "The logs hold more writers or errors than are kept; the lists of ranks may be wrong.");
    if (record.processes.empty() && record.events.empty() && result.releases.empty())
        result.notes.emplace_back("No line is NCCL's. A job that hangs may print nothing without NCCL_DEBUG=INFO.");
}

class Inquiry {
public:
    explicit Inquiry(const Record& record) : record_(record), ranks_(record), suspects_(weigh_events(record, ranks_)) {}

    void conclude(Diagnosis& result) const {
        if (const Suspect* caught = first(suspects_, &Suspect::survived))
            result.notes.push_back(sformat("The error at {}:{} is not counted, because the program went on after it.",
                                           record_.files[caught->event->quote.file], caught->event->quote.line));
        if (!any(suspects_, &Suspect::proves_failure)) return;
        const Suspect& prime = *prime_where([](const Suspect& suspect) { return suspect.role <= Role::ending; });
        const std::optional<Cause> disagreement = find_disagreement(prime);
        result.cause = disagreement ? *disagreement : cause_of(prime);
        sort_ranks(result);
        if (result.cause->signature->family == "unknown" || (!disagreement && prime.role == Role::hint))
            result.next_run = {"NCCL_DEBUG=INFO", "NCCL_DEBUG_FILE=nccl.%h.%p.log", "TORCH_NCCL_TRACE_BUFFER_SIZE=2000",
                               "TORCH_NCCL_DUMP_ON_TIMEOUT=1", "PYTHONFAULTHANDLER=1"};
    }

private:
    template <class Test>
    const Suspect* prime_where(Test test) const {
        std::vector<const Suspect*> passing;
        for (const Suspect& suspect : suspects_)
            if (test(suspect)) passing.push_back(&suspect);
        return prime_suspect(passing);
    }

    Evidence evidence_of(const Quote& quote) const { return {record_.files[quote.file], quote.line, quote.text}; }

    /// Causes that no one line states: the ranks' lines contradict each other.
    std::optional<Cause> find_disagreement(const Suspect& prime) const {
        if (prime.role < Role::link && prime.event->signature->id != "message-truncated") return std::nullopt;
        const auto between = [&](const char* id, const Quote& one, const Quote& other) {
            Cause cause{&signature_named(id), {}, {}, {evidence_of(one), evidence_of(other)}};
            if (prime.role >= Role::link) return cause;
            Cause seen = cause_of(prime);
            append(seen.evidence, cause.evidence);
            seen.signature = cause.signature;
            return seen;
        };
        const Choices& choices = record_.choices;
        if (choices.releases.size() > 1)
            return between("mixed-releases", choices.releases.begin()->second, choices.releases.rbegin()->second);
        if (choices.networks.size() > 1)
            return between("mixed-networks", choices.networks.begin()->second, choices.networks.rbegin()->second);
        if (prime.role < Role::hint) return std::nullopt;
        std::map<std::string, const Suspect*> by_sequence;
        for (const Suspect& suspect : suspects_) {
            const std::string& collective = suspect.event->collective;
            if (collective.empty()) continue;
            const Suspect& other = *by_sequence.emplace(words(collective).front(), &suspect).first->second;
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
                   other.role != Role::hint && (prime.place.rank == no_number || prime.place.rank == place.rank) &&
                   (prime.place.host.empty() || place.host.empty() || same_host(prime.place.host, place.host));
        });
    }

    Place completed_place(const Suspect& suspect) const {
        Place place = suspect.place;
        if (place.rank != no_number || suspect.event->signature->reported || suspect.event->process != no_number)
            return place;
        std::set<int> waiting;
        for (const Suspect& other : suspects_)
            if (other.waits() && other.place.rank != no_number) waiting.insert(other.place.rank);
        Place failed = ranks_.first_failure_near(*suspect.event);
        if (waiting.contains(failed.rank)) failed = {};
        if (failed.rank == no_number && !waiting.empty() && !suspect.waits()) {
            Sole remaining; // of the ranks that share the stream, only one may not have been waiting
            for (const int rank : ranks_.writers_of(suspect.event->stream))
                if (!waiting.contains(rank)) remaining.add(rank);
            failed.rank = remaining.get();
        }
        const std::string host = ranks_.host_of(failed.rank);
        return {failed.rank, !host.empty() ? host : place.host.empty() ? failed.host : place.host};
    }

    Cause cause_of(const Suspect& prime) const {
        const Signature& signature = *prime.event->signature;
        Cause cause{&signature, {}, {}, {evidence_of(prime.event->quote)}};
        const auto quote = [&](const Suspect* suspect) {
            if (suspect != nullptr && suspect != &prime) cause.evidence.push_back(evidence_of(suspect->event->quote));
        };
        if (prime.role < Role::timeout) {
            cause.place = completed_place(prime);
            std::set<int> same;
            for (const Suspect& suspect : suspects_)
                if (suspect.event->signature == &signature && suspect.role == prime.role)
                    same.insert(suspect.place.rank);
            if (const Suspect* victim = prime.role == Role::machine ? victim_of(prime) : nullptr) {
                const Place place = completed_place(*victim);
                if (cause.place.rank == no_number) cause.place.rank = place.rank;
                if (cause.place.host.empty()) cause.place.host = place.host;
                quote(victim);
            }
            same.insert(cause.place.rank);
            same.erase(no_number);
            cause.ranks.assign(same.begin(), same.end());
        } else if (signature.role < Role::timeout) {
            cause.signature = &signature_named("stopped");
        }
        if (prime.role >= Role::link)
            quote(prime_where([](const Suspect& other) { return other.role == Role::context; }));
        if (!prime.waits()) quote(prime_where([](const Suspect& other) { return other.waits(); }));
        return cause;
    }

    void sort_ranks(Diagnosis& result) const {
        const Cause& cause = *result.cause;
        std::set<int> failed;
        std::set<int> waiting;
        std::set<int> spoke;
        if (cause.signature->role != Role::exit) failed.insert(cause.ranks.begin(), cause.ranks.end());
        for (const Suspect& suspect : suspects_) {
            const Signature& signature = *suspect.event->signature;
            if (suspect.role <= Role::crash) failed.insert(suspect.place.rank);
            if (suspect.waits()) waiting.insert(suspect.place.rank);
            if (!signature.reported && !suspect.survived && signature.role <= Role::summary &&
                signature.role != Role::hint)
                spoke.insert(suspect.place.rank);
        }
        for (const int rank : waiting)
            if (rank != no_number && !failed.contains(rank)) result.waiting.push_back(rank);
        std::size_t unheard = 0;
        for (int rank = 0, count = ranks_.count(); rank < count; ++rank) {
            if (failed.contains(rank) || waiting.contains(rank) || spoke.contains(rank)) continue;
            result.silent.push_back(rank);
            unheard += ranks_.has_lines(rank) ? 0 : 1;
            if (const std::string host = ranks_.host_of(rank); !host.empty()) result.silent_hosts[rank] = host;
        }
        if (unheard > 0)
            result.notes.push_back(
                sformat("No line could be traced to {} of the silent ranks; a log may be missing.", unheard));
    }

    const Record& record_;
    Ranks ranks_;
    std::vector<Suspect> suspects_;
};

} // namespace

Diagnosis diagnose(const Record& record) {
    Diagnosis result{.files = record.files.size()};
    Inquiry(record).conclude(result);
    describe_choices(record, result);
    return result;
}

} // namespace preflight::triage
