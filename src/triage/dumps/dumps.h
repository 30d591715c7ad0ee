// The dumps of PyTorch's flight recorder, each cut down to what comparing them needs.
#pragma once

#include <unordered_map>

#include "triage/dumps/tree.h"
#include "triage/input/source.h"
#include "triage/job_state.h"

namespace preflight::triage {

/// A collective with its arguments. Most entries repeat one.
struct Call {
    std::string kind; ///< "all_reduce", "send"
    std::string input_shapes;
    std::string output_shapes;
    std::string types;
    std::uint64_t inputs = 0; ///< elements
    std::uint64_t outputs = 0;
    std::uint64_t largest_tensor = 0;
    int own_place = no_number; ///< of a send or a receive, within its group
    int peer_place = no_number;

    /// As "coalesced" and "ALLGATHER_coalesced" do. One with tensors, such as "allreduce_coalesced", is a call itself.
    bool closes_batch() const { return kind == "coalesced" || (kind.ends_with("_coalesced") && input_shapes.empty()); }
};

struct Group {
    std::string name;
    std::string description;
    std::vector<int> ranks; ///< empty if the dumps do not list them, as Gloo's do not

    bool is_default() const { return description == "default_pg" || name == "0"; }
};

enum class Stage : std::uint8_t {
    queued, ///< the rank's GPU has not begun it, or does not say
    started,
    retired, ///< over, for good or ill
    completed
};

struct Entry {
    std::int64_t sequence = 0; ///< within its group
    int group = 0;
    int call = 0;
    int site = no_number;
    Stage stage = Stage::queued;
    bool between_two = false;

    bool is_pending() const { return stage <= Stage::started; }
};

struct Dump {
    std::string file;
    std::vector<Entry> entries; ///< in the order of the calls
    std::vector<int> groups;    ///< those that it lists with their ranks
    bool lost_entries = false;  ///< the buffer wrapped, or only what was active was dumped
};

/// Whether a file that starts so is a dump, pickled or JSON.
bool is_dump(std::string_view start);

class Dumps {
public:
    /// `size` is 0 if it is not known. Throws InputError, which does not name the file.
    void read(const std::string& name, std::uint64_t size, const Source& source);

    const std::vector<Dump>& all() const { return dumps_; }
    const std::vector<Group>& groups() const { return groups_; }
    const Call& call_of(const Entry& entry) const { return calls_[entry.call]; }
    std::optional<ProgramLine> site_of(const Entry& entry) const;
    /// The job has at least this many ranks.
    int least_ranks() const { return least_ranks_; }

private:
    using Index = std::unordered_map<std::size_t, int>;

    int group_named(std::string_view name, std::string_view description, std::string_view ranks);
    void load(std::uint64_t size, const Source& source);
    void read_entries(Tree::Id entries, std::map<std::string_view, int>& groups, Dump& dump);
    int read_call(Tree::Id entry, std::string_view name);
    int read_site(Tree::Id entry);
    Entry read_entry(Tree::Id entry, std::map<std::string_view, int>& groups);

    std::vector<Dump> dumps_;
    std::vector<Group> groups_;
    std::vector<Call> calls_;
    std::vector<ProgramLine> sites_;
    Index group_index_;
    Index call_index_;
    Index site_index_;
    int least_ranks_ = 0;
    std::string bytes_;
    Tree tree_;
};

} // namespace preflight::triage
