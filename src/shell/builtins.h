// The two tables of commands that the reader answers by itself.
#pragma once

#include "shell/shell.h"

namespace preflight {

/// Each is false if its table has no such command.
bool run_builtin(Shell& shell, const Call& call);
bool run_utility(Shell& shell, const Call& call);
/// The output of `head`, `wc` and their like, if their input and their form are known.
std::optional<std::string> run_filter(Shell& shell, const Call& call);

/// For a table whose rows each have `names`, with spaces between them.
template <class Row, std::size_t size>
std::map<std::string, const Row*> index_by_name(const Row (&table)[size]) {
    std::map<std::string, const Row*> index;
    for (const Row& row : table)
        for (const std::string& name : words(row.names)) index[name] = &row;
    return index;
}

} // namespace preflight
