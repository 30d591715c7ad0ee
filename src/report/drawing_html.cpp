#include "report/drawing_html.h"

#include "report/page.h"

namespace preflight {
namespace {

/// A failure of the driver or the fabric names no GPU, and leaves none usable.
bool stops_every_gpu(const Finding& finding) {
    const Subjects wholes = {Subject::of(Aspect::driver),
                             Subject::of(Aspect::fabric),
                             {Subject::Kind::probe, "nvml"},
                             {Subject::Kind::probe, "cuda"}};
    return finding.severity == Severity::fail && finding.owner == Owner::node && names_one_of(finding.subjects, wholes);
}

/// Says which of the report's findings a device of the drawn node has.
struct Marks {
    const NodeDrawing& drawing;
    const Report& report;

    /// By their index, the worst first.
    std::vector<std::size_t> on(const Subjects& subjects) const {
        const bool is_gpu = names_one_of({Subject::every(Subject::Kind::gpu)}, subjects);
        std::vector<std::size_t> faults;
        for (std::size_t i = 0; i < report.findings.size(); ++i) {
            const Finding& finding = report.findings[i];
            const Subjects* own = lookup(drawing.faults, finding.id);
            const bool is_here = finding.nodes.empty() || contains(finding.nodes, drawing.host);
            const bool is_named =
                names_one_of(finding.subjects, subjects) && (own == nullptr || names_one_of(*own, subjects));
            if (finding.is_alarm() && is_here && (is_named || (is_gpu && stops_every_gpu(finding))))
                faults.push_back(i);
        }
        return faults;
    }

    /// With a space before it; empty if there is no finding.
    std::string class_of(const Subjects& subjects) const {
        const std::vector<std::size_t> faults = on(subjects);
        return faults.empty() ? "" : " " + name_of(report.findings[faults.front()].severity);
    }
};

std::string boxes_html(const std::vector<MapNode>& nodes, const Marks& marks) {
    std::string html;
    for (const MapNode& node : nodes) {
        const Strings badges =
            mapped(marks.on(node.subjects), [&](std::size_t index) { return badge_html(index, marks.report); });
        html += sformat("<li><div class=\"box {}{}{}\">{}<b>{}</b> <small>{}</small></div>", name_of(node.kind),
                        node.in_use ? "" : " idle", marks.class_of(node.subjects), join(badges, ""),
                        escaped(node.label), escaped(node.detail));
        if (!node.children.empty()) html += "<ul>\n" + boxes_html(node.children, marks) + "</ul>";
        html += "</li>\n";
    }
    return html;
}

/// The GPUs stand in a row. Above it are their wires to the switches, or arcs to each other.
class NvLinkPicture {
public:
    explicit NvLinkPicture(const Marks& marks) : marks_(&marks), gpus_(&marks.drawing.nvlinks) {}

    std::string svg() const {
        const int width = pitch * static_cast<int>(gpus_->size());
        std::string parts;
        if (any(*gpus_, [](const GpuLinks& links) { return links.to_switch > 0; }))
            parts += sformat(
                R"(<rect x="4" y="{}" width="{}" height="{}" rx="6"/><text x="{}" y="{}">NVSwitches</text>)",
                row_top - wire_length - box_height, width - 8, box_height, width / 2, row_top - wire_length - 8);
        for (std::size_t place = 0; place < gpus_->size(); ++place) parts += arcs_from(place);
        for (std::size_t place = 0; place < gpus_->size(); ++place) parts += gpu_at(place);
        return sformat("<svg class=\"links\" width=\"{}\" height=\"{}\" role=\"img\" aria-label=\"NVLinks\">\n{}</svg>",
                       width, row_top + box_height + 22, parts);
    }

private:
    static constexpr int pitch = 96;
    static constexpr int box_width = 84;
    static constexpr int box_height = 26;
    static constexpr int wire_length = 34;
    static constexpr int row_top = 64;
    static constexpr int most_wires = 36;

    static int middle_of(std::size_t place) { return static_cast<int>(place) * pitch + pitch / 2; }

    /// One for each later GPU that it is linked to, as thick as their links are many.
    std::string arcs_from(std::size_t place) const {
        std::string svg;
        for (std::size_t other = place + 1; other < gpus_->size(); ++other) {
            const auto links = std::ranges::count((*gpus_)[place].to_gpus, (*gpus_)[other].gpu);
            if (links == 0) continue;
            const int rise = 50 + 70 * static_cast<int>(other - place) / static_cast<int>(gpus_->size());
            svg += sformat(R"(<path class="arc" stroke-width="{}" d="M{} {}Q{} {} {} {}"/>)",
                           std::min<std::int64_t>(links, 6), middle_of(place), row_top,
                           (middle_of(place) + middle_of(other)) / 2, row_top - rise, middle_of(other), row_top);
        }
        return svg;
    }

    std::string gpu_at(std::size_t place) const {
        const GpuLinks& links = (*gpus_)[place];
        const int to_switch = std::clamp(links.to_switch, 0, most_wires);
        const int down = std::clamp(links.down, 0, most_wires);
        const int left = middle_of(place) - box_width / 2;
        std::string svg =
            sformat("<g class=\"gpu{}\">", marks_->class_of({Subject::gpu(links.gpu), Subject::nvlinks_of(links.gpu)}));
        for (int wire = 0; wire < to_switch + down; ++wire)
            svg += sformat(R"(<path class="{}" d="M{} {}v-{}"/>)", wire < to_switch ? "up" : "down",
                           left + 6 + (box_width - 12) * (2 * wire + 1) / (2 * (to_switch + down)), row_top,
                           wire < to_switch ? wire_length : wire_length / 3);
        const auto up = to_switch + std::ssize(links.to_gpus);
        std::string count =
            down == 0 ? counted(static_cast<std::size_t>(up), "link") : sformat("{} of {} up", up, up + down);
        if (up + down == 0) count = "none seen";
        return svg +
               sformat(R"(<rect x="{0}" y="{1}" width="{2}" height="{3}" rx="6"/><text x="{4}" y="{5}">GPU {6}</text>)"
                       R"(<text class="count{9}" x="{4}" y="{7}">{8}</text></g>)"
                       "\n",
                       left, row_top, box_width, box_height, middle_of(place), row_top + 18, links.gpu,
                       row_top + box_height + 16, count, down > 0 ? " short" : "");
    }

    const Marks* marks_;
    const std::vector<GpuLinks>* gpus_;
};

std::string table_html(const PathGrid& grid) {
    std::string html = "<div class=\"wide\"><table>\n";
    for (const std::vector<Cell>& row : grid) {
        html += "<tr>";
        for (const Cell& cell : row) {
            const char* tag = &row == grid.data() || &cell == row.data() ? "th" : "td";
            std::string mark = cell.is_odd ? " class=\"odd\"" : "";
            if (cell.fault) mark = sformat(" class=\"{}\"", name_of(*cell.fault));
            html += sformat("<{0}{1}>{2}{3}</{0}>", tag, mark, escaped(cell.text), cell.fault ? "!" : "");
        }
        html += "</tr>\n";
    }
    return html + "</table></div>\n";
}

std::string paths_html(const NodeDrawing& drawing) {
    if (drawing.tables.empty()) return "";
    std::string html = "<h2>NCCL's paths</h2>\n";
    if (!drawing.doubt.empty()) html += sformat("<p>NCCL may differ from this: {}</p>\n", escaped(drawing.doubt));
    html += join(mapped(drawing.tables, table_html), "") + "<dl>\n";
    for (const LegendEntry& entry : drawing.legend) html += term_html(entry.word, entry.meaning);
    const auto has_odd_cell = [](const std::vector<Cell>& row) { return any(row, &Cell::is_odd); };
    if (any(drawing.tables, [&](const PathGrid& grid) { return any(grid, has_odd_cell); }))
        html += term_html("Shaded", "worse than most of this node's others");
    return html + "</dl>\n";
}

} // namespace

std::string badge_html(std::size_t index, const Report& report) {
    const Finding& finding = report.findings[index];
    return sformat(R"(<a class="badge {0}" href="#finding-{1}" title="{2}">{1}</a>)", name_of(finding.severity),
                   index + 1, escaped(finding.id));
}

std::string drawing_html(const NodeDrawing& drawing, const std::string& heading, const Report& report) {
    if (drawing.cpus.empty()) return "";
    const Marks marks{.drawing = drawing, .report = report};
    std::string html = sformat("<h2>{}</h2>\n", escaped(heading));
    if (!drawing.nvlinks.empty()) html += "<div class=\"wide\">" + NvLinkPicture(marks).svg() + "</div>\n";
    html += sformat("<div class=\"wide\"><ul class=\"node\">\n{}</ul></div>\n", boxes_html(drawing.cpus, marks));
    html += "<p class=\"dim\">A dashed device is not one of the job's GPUs or rails. A number is a finding.</p>\n";
    return html + paths_html(drawing);
}

} // namespace preflight
