#include "triage/logs/writers.h"

#include "base/lists.h"

namespace preflight::triage {

void Writers::start_log() {
    streams_ = {};
    known_labels_ = {};
}

int Writers::add_stream(std::size_t label, const Prefix& prefix, int outer) {
    if (const int* known = lookup(streams_, label)) return *known;
    if (record_.streams.size() >= most_writers && label != 0) {
        record_.overflowed = true;
        return add_stream(0, {}, no_number);
    }
    const ProcessTag tag = prefix.process_tag.empty() ? ProcessTag() : read_process_tag(prefix.process_tag);
    Stream& stream = record_.streams.emplace_back(
        Stream{.log = record_.current_log(),
               .outer = outer,
               .task = plausible(prefix.task),
               .local_rank = outer == no_number ? no_number : plausible(prefix.local_rank),
               .label_pid = tag.pid,
               .label_host = record_.kept(prefix.label_host.empty() ? tag.address : prefix.label_host)});
    stream.rank.add(plausible(tag.rank));
    return streams_[label] = static_cast<int>(record_.streams.size()) - 1;
}

int Writers::stream_of(const Prefix& prefix) {
    KnownLabel& known = known_labels_[prefix.label % known_labels_.size()];
    if (known.stream == no_number || known.label != prefix.label) {
        const int outer =
            prefix.local_rank == no_number ? no_number : add_stream(prefix.outer_label, prefix, no_number);
        known = {prefix.label, add_stream(prefix.label, prefix, outer)};
    }
    const int index = known.stream;
    if (const int rank = plausible(prefix.rank); rank != no_number) {
        record_.streams[index].rank.add(rank);
        if (std::ssize(record_.tagged_in) <= rank) record_.tagged_in.resize(rank + 1, no_number);
        record_.tagged_in[rank] = record_.current_log();
    }
    return index;
}

Writer Writers::writer_of(const Prefix& prefix, int stream) {
    const int index = process_of(prefix, stream);
    if (index == no_number) return {stream};
    Process& process = record_.processes[index];
    if (plausible(prefix.rank) != no_number) process.rank = prefix.rank;
    if (process.communicator_size == 0) process.device = prefix.device;
    if (process.doubtful && !hosts_.empty()) return {stream, index};
    Stream& lines = record_.streams[stream];
    lines.process.add(index);
    if (lines.host.empty()) lines.host = process.host;
    lines.several_hosts = lines.several_hosts || lines.host != process.host;
    return {stream, index};
}

Writer Writers::info_writer(std::string_view line, std::size_t mark) {
    const std::size_t key = mixed(record_.logs.size(), line.substr(0, mark));
    KnownPrefix& known = known_prefixes_[key % known_prefixes_.size()];
    if (known.key != key) {
        const Prefix prefix = parse_prefix(line);
        known = {key, writer_of(prefix, stream_of(prefix))};
    }
    return known.writer;
}

/// Without the end of another process's text, which may run into it.
std::string_view Writers::mended_host(const Prefix& prefix) const {
    if (hosts_.contains(prefix.host)) return prefix.host;
    for (std::string_view rest = prefix.host.substr(1); !rest.empty(); rest.remove_prefix(1))
        if (hosts_.contains(rest) && (prefix.torn || processes_.contains(mixed(prefix.pid, rest)))) return rest;
    return prefix.host;
}

int Writers::process_of(const Prefix& prefix, int stream) {
    if (prefix.pid == no_number) return no_number;
    const std::string_view host = mended_host(prefix);
    const int index = process_named(host, prefix.pid, stream);
    if (index == no_number) return no_number;
    Process& process = record_.processes[index];
    if (!prefix.torn) hosts_.insert(process.host);
    process.doubtful = !hosts_.contains(process.host);
    if (host != prefix.host || prefix.torn) record_.logs.back().has_torn_line = true;
    return index;
}

int Writers::process_named(std::string_view host, int pid, int stream) {
    const std::size_t key = mixed(pid, host);
    if (const int* known = lookup(processes_, key)) return *known;
    if (record_.processes.size() >= most_writers) {
        record_.overflowed = true;
        return no_number;
    }
    record_.processes.push_back({.host = record_.kept(host), .pid = pid, .stream = stream});
    return processes_[key] = static_cast<int>(record_.processes.size()) - 1;
}

} // namespace preflight::triage
