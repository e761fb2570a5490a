#include "loader/order/block_order.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "support.h"

namespace feedline::testing {
namespace {

TEST(BlockOrder, IsAPermutationForAnySizeAndRanks) {
  for_seeds(150, [](Random& random) {
    const int size = between(1, 1 << between(1, 15, random), random);
    const BlockOrder order(size, between(1, 9, random), random);
    Indices expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    Indices drawn(size);
    std::ranges::transform(expected, drawn.begin(), order);
    std::ranges::sort(drawn);
    EXPECT_EQ(drawn, expected);
  });
}

TEST(BlockOrder, AWindowIsFewStretchesAndARankHasFewShards) {
  constexpr std::int64_t kRanks = 1024;
  constexpr std::int64_t kSize = 1'000'000'000;
  const BlockOrder order(kSize, kRanks, Random(3));
  std::set<std::int64_t> window;
  for (std::int64_t nth = 0; nth < BlockOrder::kWindow; ++nth) window.insert(order(nth * kRanks));
  EXPECT_EQ(std::ranges::count_if(window, [&](auto at) { return !window.contains(at - 1); }), 32);

  std::set<std::int64_t> shards;
  for (std::int64_t position = 5; position < kSize; position += 50 * kRanks)
    shards.insert(order(position) / 10'000);
  EXPECT_LT(shards.size(), 2 * kSize / kRanks / 10'000);
}

}  // namespace
}  // namespace feedline::testing
