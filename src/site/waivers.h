// The findings that a site has chosen to live with for a while.
#pragma once

#include <memory>

#include "base/host_set.h"
#include "engine/waivers.h"
#include "site/node_gpus.h"

namespace preflight {

struct Waiver {
    std::string finding; ///< a check's id; in a guess, empty for every failure
    Strings subjects;    ///< as they were written; none for all
    HostSet hosts;
    std::string reason;
    std::string until; ///< its last day, as 2031-03-31; in a guess, empty for today
    std::string place; ///< file:line

    bool is_for(const Finding& found) const;
    bool covers(const Subject& subject) const;
};

class SiteWaivers final : public Waivers {
public:
    /// `today` is written as a waiver's last day is.
    SiteWaivers(std::vector<Waiver> all, std::string today);

    bool empty() const { return all_->empty(); }
    /// The same waivers for the findings of one node, which number its GPUs as the job sees them.
    SiteWaivers on_node(const Facts& facts) const;

    Strings ids_on(const std::string& host) const override;
    std::optional<WaivedFinding> waive(const Finding& finding, const Strings& hosts) const override;
    void explain_standing(Finding& finding, const Strings& hosts) const override;

private:
    bool is_in_force(const Waiver& waiver) const { return today_ <= waiver.until; }
    /// Of those that cover it, the one that ends last, even if that is past.
    const Waiver* longest_for(const Finding& finding, const Subject& subject, const std::string& host) const;
    /// Each way in which the site may name it. A GPU of which the node's number is unknown has none by number.
    Subjects names_on_node(const Subject& subject) const;
    std::string text_on_node(const Subject& subject) const;
    /// For each GPU of the finding that the node numbers differently.
    Strings notes_on_numbers(const Finding& finding) const;

    std::shared_ptr<const std::vector<Waiver>> all_;
    std::string today_;
    std::optional<NodeGpus> gpus_;
};

} // namespace preflight
