#include "report/formats.h"

namespace preflight {

Strings format_names() { return {"text", "json", "brief", "sh", "dotenv", "slurm", "prometheus"}; }

bool exports_advice(const std::string& format) { return is_one_of(format, {"sh", "dotenv", "slurm"}); }

std::string finding_line(const Finding& finding) {
    return sformat("{} {} ({}): {} Fix: {}", upper(name_of(finding.severity)), finding.id, name_of(finding.owner),
                   finding.message, finding.fix);
}

std::string render(const Report& report, const std::string& format, const Style& style) {
    if (format == "json") return render_json(report);
    if (format == "brief") return render_brief(report);
    if (format == "sh") return render_sh(report);
    if (format == "dotenv") return render_dotenv(report);
    if (format == "slurm") return render_slurm(report);
    if (format == "prometheus") return render_prometheus(report);
    return render_text(report, style);
}

} // namespace preflight
