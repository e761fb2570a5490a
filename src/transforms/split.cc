#include <feedline/dataset.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/bytes.h"
#include "core/error.h"
#include "core/permutation.h"

namespace feedline {
namespace {

using Indices = std::vector<std::int64_t>;

constexpr double kRoundingSlack = 1e-9;

/// The samples that share each value of `field`, in the order in which the values first occur.
std::vector<Indices> strata(const Dataset& dataset, const std::string& field) {
  const Column column = dataset.column(field);
  const auto* stacked = std::get_if<Tensor>(&column);
  std::unordered_map<std::string_view, std::size_t> positions;
  std::vector<Indices> groups;
  for (std::int64_t index = 0; index < dataset.size(); ++index) {
    const Tensor value = stacked != nullptr ? stacked->row(index) : std::get<1>(column)[index];
    const std::string_view key = as_text(value.bytes());
    const auto [entry, is_new] = positions.emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(index);
  }
  return groups;
}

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

  std::vector<Indices> groups;
  if (options.stratify.empty()) {
    Indices& everything = groups.emplace_back(size());
    std::iota(everything.begin(), everything.end(), 0);
  } else {
    groups = strata(*this, options.stratify);
  }

  Random random = Random(options.seed).fork_named("split");
  std::vector<Indices> parts(all.size());
  std::vector<double> owed(all.size());
  for (Indices& group : groups) {
    shuffle(std::span(group), random);
    const Indices shares = apportion(std::ssize(group), all, owed);
    auto next = group.begin();
    for (std::size_t part = 0; part < parts.size(); next += shares[part++]) {
      parts[part].insert(parts[part].end(), next, next + shares[part]);
    }
  }

  parts.pop_back();
  std::vector<Dataset> views;
  for (Indices& part : parts) {
    std::ranges::sort(part);
    views.push_back(take(std::move(part)));
  }
  return views;
}

}  // namespace feedline
