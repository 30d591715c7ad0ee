// The job's paths as rows and columns, for a terminal and for a page.
#pragma once

#include "report/report.h"

namespace preflight {

struct Cell {
    std::string text;
    std::optional<Severity> fault; ///< of a finding on the device that it names
    bool is_odd = false;           ///< half or more of its like are better
};

/// The first row and the first column are headings.
using PathGrid = std::vector<std::vector<Cell>>;

PathGrid paths_between_gpus(const Report& report);
/// Each GPU's NUMA node, rail and GPUDirect.
PathGrid rails_of_gpus(const Report& report);
PathGrid paths_to_adapters(const Report& report);

struct LegendEntry {
    std::string word;
    std::string meaning;
};

/// For the words that these tables have.
std::vector<LegendEntry> legend_of(const NodeMap& map);

bool names_one_of(const Subjects& named, const Subjects& subjects);

} // namespace preflight
