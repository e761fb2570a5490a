#include <feedline/dataset.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/error.h"
#include "core/permutation.h"
#include "views/groups.h"

namespace feedline {
namespace {

constexpr double kRoundingSlack = 1e-9;

/// Shares out `count` more samples. Each part gets its share rounded down, and what remains goes to
/// those that are furthest behind overall, so that many small strata still add up right.
Indices apportion(std::int64_t count, const std::vector<double>& fractions,
                  std::vector<double>& owed) {
  Indices shares;
  std::vector<std::size_t> rounded_down;
  for (std::size_t part = 0; part < fractions.size(); ++part) {
    const double exact = fractions[part] * static_cast<double>(count);
    const double whole = std::floor(exact + kRoundingSlack);
    shares.push_back(static_cast<std::int64_t>(whole));
    owed[part] += exact - whole;
    if (exact - whole > kRoundingSlack) rounded_down.push_back(part);
  }
  std::ranges::stable_sort(rounded_down, std::greater(),
                           [&](std::size_t part) { return owed[part]; });
  rounded_down.resize(count - std::reduce(shares.begin(), shares.end()));
  for (const std::size_t part : rounded_down) {
    ++shares[part];
    owed[part] -= 1;
  }
  return shares;
}

std::vector<Indices> deal_samples(std::vector<Indices> strata, const std::vector<double>& fractions,
                                  Random random) {
  std::vector<Indices> parts(fractions.size());
  std::vector<double> owed(fractions.size());
  for (Indices& stratum : strata) {
    shuffle(std::span(stratum), random);
    const Indices shares = apportion(std::ssize(stratum), fractions, owed);
    auto next = stratum.begin();
    for (std::size_t part = 0; part < parts.size(); next += shares[part++]) {
      parts[part].insert(parts[part].end(), next, next + shares[part]);
    }
  }
  return parts;
}

/// A few large groups can leave a small part nothing. It gets the smallest of the part with most.
void fill_empty_parts(std::vector<Indices>& parts, const std::vector<Indices>& groups,
                      const std::vector<double>& fractions) {
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (!parts[part].empty() || fractions[part] == 0) continue;
    Indices& richest = *std::ranges::max_element(parts, {}, &Indices::size);
    require(richest.size() > 1,
            "the samples form only {} group(s), too few for these parts: samples of one file share "
            "data and stay together, unless you give group=False",
            groups.size());
    const auto smallest = std::ranges::min_element(
        richest, {}, [&](std::int64_t group) { return groups[group].size(); });
    parts[part].push_back(*smallest);
    richest.erase(smallest);
  }
}

/// `strata` hold the numbers of groups. Each goes to the part that is owed the most samples.
std::vector<Indices> deal_groups(const std::vector<Indices>& groups, std::vector<Indices> strata,
                                 const std::vector<double>& fractions, Random random) {
  std::vector<Indices> parts(fractions.size());
  std::vector<double> owed(fractions.size());
  for (std::size_t part = 0; part < parts.size(); ++part)
    owed[part] = fractions[part] > 0 ? 0 : -INFINITY;
  for (Indices& stratum : strata) {
    shuffle(std::span(stratum), random);
    for (const std::int64_t group : stratum) {
      const auto size = static_cast<double>(groups[group].size());
      for (std::size_t part = 0; part < parts.size(); ++part) owed[part] += fractions[part] * size;
      const auto neediest = std::ranges::max_element(owed);
      *neediest -= size;
      parts[neediest - owed.begin()].push_back(group);
    }
  }
  fill_empty_parts(parts, groups, fractions);
  for (Indices& part : parts) {
    for (const std::int64_t group : std::exchange(part, {}))
      part.insert(part.end(), groups[group].begin(), groups[group].end());
  }
  return parts;
}

/// For each group, the number that most of its samples have.
Indices commonest(const Indices& numbers, const std::vector<Indices>& groups) {
  Indices result;
  for (const Indices& group : groups) {
    std::map<std::int64_t, std::int64_t> counts;
    for (const std::int64_t index : group) ++counts[numbers[index]];
    result.push_back(
        std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first);
  }
  return result;
}

std::vector<Indices> one_stratum(std::int64_t count) {
  std::vector<Indices> strata(1, Indices(count));
  std::iota(strata[0].begin(), strata[0].end(), 0);
  return strata;
}

std::vector<Indices> deal(const Dataset& dataset, const std::vector<double>& fractions,
                          const SplitOptions& options) {
  const std::vector<Indices> groups = tied_samples(dataset, options.group);
  const Random random = Random(options.seed).fork_named("split");
  if (options.stratify.empty()) {
    return groups.empty() ? deal_samples(one_stratum(dataset.size()), fractions, random)
                          : deal_groups(groups, one_stratum(std::ssize(groups)), fractions, random);
  }
  const Indices values = numbered_values(dataset, options.stratify);
  return groups.empty()
             ? deal_samples(group_by(values), fractions, random)
             : deal_groups(groups, group_by(commonest(values, groups)), fractions, random);
}

}  // namespace

std::vector<Dataset> Dataset::split(const std::vector<double>& fractions,
                                    const SplitOptions& options) const {
  const double total = std::accumulate(fractions.begin(), fractions.end(), 0.0);
  require(total > 0 && total <= 1 + kRoundingSlack && std::ranges::min(fractions) >= 0,
          "fractions must not be negative, and must sum to more than 0 and at most 1");
  // A last part takes what the others leave out.
  std::vector<double> all = fractions;
  for (double& fraction : all) fraction /= total < 1 - kRoundingSlack ? 1 : total;
  all.push_back(total < 1 - kRoundingSlack ? 1 - total : 0);

  std::vector<Indices> parts = deal(*this, all, options);
  parts.pop_back();
  std::vector<Dataset> views;
  for (Indices& part : parts) {
    std::ranges::sort(part);
    views.push_back(take(std::move(part)));
  }
  return views;
}

}  // namespace feedline
