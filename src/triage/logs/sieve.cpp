#include "triage/logs/sieve.h"

#include <numeric>
#include <stdexcept>

#include <re2/filtered_re2.h>

#include "base/lists.h"
#include "triage/scan.h"

namespace preflight::triage {
namespace {

constexpr std::size_t gram_size = 4;
constexpr int mark_bits = 16;

/// Upper and lower case give the same.
std::uint32_t gram_at(const char* text) {
    std::uint32_t gram = 0;
    std::memcpy(&gram, text, gram_size);
    return gram | 0x20202020U;
}

std::size_t mark_of(std::uint32_t gram) { return gram * 0x9e3779b1U >> (32 - mark_bits); }

/// A rough measure of how seldom a program prints these bytes together.
int rarity(std::string_view text) {
    constexpr std::string_view commonest_first = " e0tai1onrs2l:c.dpmuh_g-f=";
    int sum = 0;
    for (const char byte : text) sum += static_cast<int>(std::min(commonest_first.find(byte), commonest_first.size()));
    return sum;
}

/// Literal texts, one of which is in every line that a pattern fits. RE2 says which texts each pattern needs; the
/// commonest are granted to any line for as long as no pattern could then fit.
Strings needed_texts(const Strings& patterns, std::size_t shortest) {
    re2::FilteredRE2 filter(static_cast<int>(shortest));
    for (const std::string& pattern : patterns)
        if (int id = 0; filter.Add(pattern, RE2::Latin1, &id) != RE2::NoError)
            throw std::logic_error("bad pattern: " + pattern);
    Strings atoms;
    filter.Compile(&atoms);
    std::vector<int> granted;
    std::vector<int> fitting;
    filter.AllPotentials(granted, &fitting);
    if (!fitting.empty())
        throw std::logic_error(sformat("no literal text of {} bytes is needed by {}", shortest, patterns[fitting[0]]));

    std::vector<int> order(atoms.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int atom) { return std::pair(rarity(atoms[atom]), atom); });
    Strings needed;
    for (const int atom : order) {
        granted.push_back(atom);
        filter.AllPotentials(granted, &fitting);
        if (fitting.empty()) continue;
        granted.pop_back();
        needed.push_back(atoms[atom]);
    }
    return needed;
}

} // namespace

Sieve::Sieve(const Strings& patterns, std::size_t shortest)
    : stride_(shortest - gram_size + 1), marks_(std::size_t{1} << mark_bits) {
    for (const std::string& cue : needed_texts(patterns, shortest)) add(cue);
}

// Of `stride_` grams in a row, a search that takes such steps meets one.
void Sieve::add(const std::string& cue) {
    const std::size_t window = stride_ + gram_size - 1;
    const auto rarity_at = [&](std::size_t start) {
        int least = rarity(cue.substr(start, gram_size));
        for (std::size_t at = start; at < start + stride_; ++at)
            least = std::min(least, rarity(cue.substr(at, gram_size)));
        return least;
    };
    std::size_t best = 0;
    for (std::size_t start = 0; start + window <= cue.size(); ++start)
        if (rarity_at(start) > rarity_at(best)) best = start;
    for (std::size_t offset = best; offset < best + stride_; ++offset) {
        const std::uint32_t gram = gram_at(cue.data() + offset);
        marks_[mark_of(gram)] = 1;
        cues_[mark_of(gram) % cues_.size()].push_back({.gram = gram, .offset = offset, .text = cue});
    }
}

bool Sieve::has_cue_at(std::string_view text, std::size_t at) const {
    const std::uint32_t gram = gram_at(text.data() + at);
    const auto alike = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
    return any(cues_[mark_of(gram) % cues_.size()], [&](const Cue& cue) {
        if (cue.gram != gram || cue.offset > at) return false;
        return std::ranges::equal(cue.text, text.substr(at - cue.offset, cue.text.size()), alike);
    });
}

bool Sieve::may_match(std::string_view text) const {
    const std::uint8_t* const marks = marks_.data();
    const std::size_t stride = stride_;
    const auto mark_at = [&](std::size_t at) { return marks[mark_of(gram_at(text.data() + at))]; };
    const auto has_cue = [&](std::size_t at) { return mark_at(at) != 0 && has_cue_at(text, at); };
    std::size_t at = 0;
    for (; at + 3 * stride + gram_size <= text.size(); at += 4 * stride) { // four at a time, for one branch
        if ((mark_at(at) | mark_at(at + stride) | mark_at(at + 2 * stride) | mark_at(at + 3 * stride)) == 0) continue;
        if (has_cue(at) || has_cue(at + stride) || has_cue(at + 2 * stride) || has_cue(at + 3 * stride)) return true;
    }
    for (; at + gram_size <= text.size(); at += stride)
        if (has_cue(at)) return true;
    return false;
}

} // namespace preflight::triage
