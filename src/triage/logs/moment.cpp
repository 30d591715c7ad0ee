#include "triage/logs/moment.h"

#include <array>
#include <chrono>
#include <cmath>

#include <re2/re2.h>

namespace preflight::triage {
namespace {

constexpr double seconds_a_day = 86400;
constexpr int leap_year = 2024;

struct Date {
    int year = 0;
    int month = 0;
    int day = 0;
};

int days_since_1970(const Date& date) {
    using namespace std::chrono;
    const sys_days first = year(date.year) / month(std::clamp(date.month, 1, 12)) / 1;
    return static_cast<int>(first.time_since_epoch().count()) + date.day - 1;
}

/// From the text before the time of day.
std::optional<Date> date_at_end_of(std::string_view text) {
    static const RE2 iso(R"((\d{4})[-/](\d\d)[-/](\d\d)[T _]$)", RE2::Latin1);
    static const RE2 american(R"((\d\d)/(\d\d)/(\d{4}) $)", RE2::Latin1);
    static const RE2 yearless(R"((?:\b[IWEF]|^|[ \[])(\d\d?)[-/]?(\d\d) $)", RE2::Latin1); // glog's and vLLM's
    static const RE2 named(R"(\b([A-Z][a-z]{2}) +(\d\d?) (?:(\d{4}) )?$)", RE2::Latin1);
    Date date;
    if (RE2::PartialMatch(text, iso, &date.year, &date.month, &date.day)) return date;
    if (RE2::PartialMatch(text, american, &date.month, &date.day, &date.year)) return date;
    std::string month;
    std::string year;
    if (RE2::PartialMatch(text, named, &month, &date.day, &year)) {
        const std::size_t at = std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(month);
        if (at == nowhere) return std::nullopt;
        return Date{std::max(0, leading_number(year)), static_cast<int>(at / 3) + 1, date.day};
    }
    if (RE2::PartialMatch(text, yearless, &date.month, &date.day)) return date;
    return std::nullopt;
}

/// From the text after the time of day.
std::optional<std::int16_t> zone_at_start_of(std::string_view text) {
    if (skip(text, "Z") || skip(text, " UTC")) return 0;
    static const RE2 offset(R"(^ ?([+-])(\d\d):?(\d\d)(?:\D|$))", RE2::Latin1);
    char sign = 0;
    int hours = 0;
    int minutes = 0;
    if (!RE2::PartialMatch(text, offset, &sign, &hours, &minutes)) return std::nullopt;
    return static_cast<std::int16_t>((sign == '+' ? 1 : -1) * (hours * 60 + minutes));
}

bool is_time_of_day(std::string_view text) {
    return text.size() == 8 && text[2] == ':' && text[5] == ':' &&
           std::ranges::all_of(std::array{0, 1, 3, 4, 6, 7}, [&](int at) { return is_digit(text[at]); });
}

/// Seconds since 1970, as if the moment were in that year.
double in_year(const Moment& moment, int year) {
    constexpr double end_of_february = 60 * seconds_a_day;
    const bool lacks_a_day = !std::chrono::year(year).is_leap() && moment.seconds >= end_of_february;
    return (days_since_1970({year, 1, 1}) - (lacks_a_day ? 1 : 0)) * seconds_a_day + moment.seconds;
}

} // namespace

std::optional<Moment> moment_of(std::string_view line) {
    constexpr std::size_t near_start = 200;
    constexpr std::size_t longest_date = 16;
    const std::string_view start = line.substr(0, near_start);
    for (std::size_t colon = start.find(':', 2); colon != nowhere; colon = start.find(':', colon + 1)) {
        const std::size_t at = colon - 2;
        const std::string_view time = line.substr(at, 8);
        if (!is_time_of_day(time)) continue;
        const std::size_t before = std::min(at, longest_date);
        const std::optional<Date> date = date_at_end_of(line.substr(at - before, before));
        if (!date) continue;
        std::string_view rest = line.substr(at + time.size());
        const std::string_view fraction =
            skip(rest, ".") || skip(rest, ",") ? take_front(rest, is_digit).substr(0, 6) : std::string_view();
        const int day = days_since_1970({leap_year, date->month, date->day}) - days_since_1970({leap_year, 1, 1});
        return Moment{.seconds = day * seconds_a_day + leading_number(time) * 3600 +
                                 leading_number(time.substr(3)) * 60 + leading_number(time.substr(6)) +
                                 std::max(0, leading_number(fraction)) / std::pow(10.0, fraction.size()),
                      .year = static_cast<std::int16_t>(date->year),
                      .minutes_east = zone_at_start_of(rest),
                      .has_fraction = !fraction.empty()};
    }
    return std::nullopt;
}

double seconds_between(const Moment& from, const Moment& to) {
    const bool dated = from.year != 0 && to.year != 0;
    const int any_year = std::max<int>({from.year, to.year, 1970});
    const double start = in_year(from, dated ? from.year : any_year);
    const double end = in_year(to, dated ? to.year : any_year);
    double gap = from.has_fraction && to.has_fraction ? end - start : std::floor(end) - std::floor(start);
    if (from.minutes_east && to.minutes_east) gap -= 60.0 * (*to.minutes_east - *from.minutes_east);
    return dated ? gap : std::remainder(gap, 365 * seconds_a_day); // a job may run over New Year
}

} // namespace preflight::triage
