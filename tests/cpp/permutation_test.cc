#include "core/permutation.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support.h"

namespace feedline::testing {
namespace {

/// How many standard deviations the counts' chi-squared lies from that of a uniform draw.
double surprise(const std::vector<int>& counts, double degrees_of_freedom) {
  double mean = 0;
  for (const int count : counts) mean += count / static_cast<double>(counts.size());
  double chi_squared = 0;
  for (const int count : counts) chi_squared += (count - mean) * (count - mean) / mean;
  return std::abs(chi_squared - degrees_of_freedom) / std::sqrt(2 * degrees_of_freedom);
}

TEST(Permutation, IsABijection) {
  for (const int size : {1, 2, 3, 63, 64, 65, 1000, 8192, 8193, 70'001}) {
    const Permutation permutation(size, Random(size));
    std::vector<bool> seen(size);
    for (int position = 0; position < size; ++position) seen.at(permutation(position)) = true;
    EXPECT_EQ(std::ranges::count(seen, true), size);
  }
}

TEST(Permutation, GivesEveryOrderOfASmallSetEquallyOften) {
  std::map<std::int64_t, int> orders;
  for (int seed = 0; seed < 12'000; ++seed) {
    const Permutation permutation(5, Random(seed));
    std::int64_t order = 0;
    for (int position = 0; position < 5; ++position) order = (order * 5) + permutation(position);
    ++orders[order];
  }
  std::vector<int> counts;
  counts.reserve(orders.size());
  for (const auto& [order, count] : orders) counts.push_back(count);
  ASSERT_EQ(counts.size(), 120);
  EXPECT_LT(surprise(counts, 119), 4);
}

TEST(Permutation, PlacesNeighboursIndependently) {
  constexpr std::int64_t kBins = 16;
  for (const std::int64_t size : {1024, 16'384, 60'000, 1'281'168}) {
    std::vector<int> pairs(kBins * kBins);
    std::vector<int> low_bits(kBins * kBins);
    for (int seed = 0; seed < 20'000; ++seed) {
      const Permutation permutation(size, Random(seed));
      ++pairs[(permutation(7) * kBins / size * kBins) + (permutation(8) * kBins / size)];
      ++low_bits[(permutation(0) % kBins * kBins) + (permutation(size / 2) % kBins)];
    }
    EXPECT_LT(surprise(pairs, 255), 4) << size;
    EXPECT_LT(surprise(low_bits, 255), 4) << size;
  }
}

TEST(Random, ForksAreUnaffectedByDraws) {
  Random drawn(1);
  drawn.bits();
  EXPECT_EQ(drawn.fork(2).bits(), Random(1).fork(2).bits());
  EXPECT_NE(Random(1).fork(2).bits(), Random(2).fork(1).bits());
}

}  // namespace
}  // namespace feedline::testing
