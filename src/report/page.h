// What the pages have in common. They load nothing and run nothing.
#pragma once

#include "compare/node_record.h"
#include "report/formats.h"

namespace preflight {

/// For an element's text or an attribute's value.
std::string escaped(std::string_view text);

/// `title` is plain text.
std::string page_html(const std::string& title, std::string_view more_style, std::string body);

/// When and by what command the page was made, without secrets.
std::string origin_html(const Style& style);

/// A term and its text, both plain.
std::string term_html(const std::string& term, const std::string& text);

struct GridCell {
    std::string host;
    Standing standing = Standing::pass;
    std::string target; ///< the id of the element that it leads to, if any
    bool is_chosen = false;
};

struct GridShape {
    std::size_t name_width = 0;
    bool is_dense = false; ///< there are too many nodes to show their names
};

GridShape grid_shape(const Strings& hosts, std::size_t most_with_names);
/// Cells of one size, in the order of their names, so that a bad rack shows as a patch.
std::string grid_html(std::vector<GridCell> cells, const GridShape& shape);

std::string fix_html(const Finding& finding);
std::string finding_html(const Finding& finding, const std::string& anchor = "", const std::string& badge = "");
std::string waived_html(const WaivedFinding& waived);

} // namespace preflight
