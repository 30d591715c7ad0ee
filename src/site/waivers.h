// The findings that a site has chosen to live with for a while.
#pragma once

#include "base/host_set.h"
#include "engine/waivers.h"

namespace preflight {

struct Waiver {
    std::string finding; ///< a check's id
    Strings subjects;    ///< as they were written; none for all
    HostSet hosts;
    std::string reason;
    std::string until; ///< its last day, as 2031-03-31
    std::string place; ///< file:line

    bool covers(const Subject& subject) const;
};

class SiteWaivers final : public Waivers {
public:
    /// `today` is written as a waiver's last day is.
    SiteWaivers(std::vector<Waiver> all, std::string today) : all_(std::move(all)), today_(std::move(today)) {}

    Strings ids_on(const std::string& host) const override;
    std::optional<WaivedFinding> waive(const Finding& finding, const Strings& hosts) const override;
    void explain_standing(Finding& finding, const Strings& hosts) const override;

private:
    bool is_in_force(const Waiver& waiver) const { return today_ <= waiver.until; }
    /// Of those that cover it, the one that ends last, even if that is past.
    const Waiver* longest_for(const std::string& id, const Subject& subject, const std::string& host) const;

    std::vector<Waiver> all_;
    std::string today_;
};

} // namespace preflight
