#include <dlpack/dlpack.h>

#include <cmath>

#include "core/buffer_pool.h"
#include "core/half.h"
#include "support.h"

namespace feedline::testing {
namespace {

using ::testing::ElementsAre;

TEST(Tensor, RowsShareMemoryAndClonesDoNot) {
  const Tensor grid = Tensor::vector<int>({1, 2, 3, 4, 5, 6}).reshaped({2, 3});
  const Tensor copy = grid.clone();
  grid.row(1).span<int>()[0] = 40;
  EXPECT_THAT(grid.span<int>(), ElementsAre(1, 2, 3, 40, 5, 6));
  EXPECT_THAT(copy.span<int>(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT([&] { grid.span<float>(); }, ThrowsWith<OptionError>("holds int32, not float32"));
  EXPECT_THROW(grid.row(2), IndexError);
}

TEST(Tensor, HoldsListsOfStrings) {
  const std::vector<std::string_view> items = {"one", "", "three"};
  const Tensor list = Tensor::strings(DType::text, items).clone();
  for (int i = 0; i < 3; ++i) EXPECT_EQ(list.string(i), items[i]);
  EXPECT_EQ(Tensor::text("caf\xC3\xA9").string(), "caf\xC3\xA9");
}

TEST(Tensor, ConvertsOnlyWhatFits) {
  EXPECT_EQ(Tensor::scalar(INT64_MAX).to(DType::uint64).item<std::uint64_t>(), INT64_MAX);
  EXPECT_EQ(Tensor::scalar(3.0).to(DType::int8).item<std::int8_t>(), 3);
  for (const double value : {0.5, 256.0, -1.0, std::nan("")}) {
    EXPECT_THAT([&] { Tensor::scalar(value).to(DType::uint8); },
                ThrowsWith<DataError>("uint8 cannot hold"));
  }
}

TEST(Tensor, RefusesHugeShapesBeforeAllocating) {
  EXPECT_THAT([] { Tensor::empty(DType::float32, {1LL << 40, 1LL << 40}); },
              ThrowsWith<DataError>("max_sample_bytes"));
}

TEST(Tensor, DlpackExportKeepsTheMemoryAlive) {
  DLManagedTensor* managed = Tensor::vector<float>({1, 2, 3, 4, 5, 6}).reshaped({2, 3}).to_dlpack();
  const DLTensor& view = managed->dl_tensor;
  EXPECT_THAT(std::span(view.shape, view.ndim), ElementsAre(2, 3));
  EXPECT_THAT(std::span(view.strides, view.ndim), ElementsAre(3, 1));
  EXPECT_EQ(view.dtype.code, kDLFloat);
  EXPECT_EQ(view.dtype.bits, 32);
  EXPECT_EQ(static_cast<float*>(view.data)[5], 6);
  managed->deleter(managed);
}

TEST(Float16, RoundTripsEveryValueAndRoundsTiesToEven) {
  for (std::uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<Float16>(bits));
    const auto next =
        static_cast<float>(std::bit_cast<Float16>(static_cast<std::uint16_t>(bits + 1)));
    ASSERT_EQ(std::bit_cast<std::uint16_t>(Float16(value)), bits);
    ASSERT_EQ(std::bit_cast<std::uint16_t>(Float16((value + next) / 2)), bits + (bits % 2));
  }
  EXPECT_EQ(std::bit_cast<std::uint16_t>(Float16(-1.0F)), 0xBC00);
}

TEST(BufferPool, ReusesBuffersAndCapsWhatIsIdle) {
  constexpr std::size_t kBytes = 1 << 20;
  auto pool = std::make_shared<BufferPool>(2 * kBytes);
  const void* first = pool->acquire(kBytes).get();
  EXPECT_EQ(pool->acquire(kBytes).get(), first);

  std::vector<std::shared_ptr<void>> kept(5);
  for (auto& buffer : kept) buffer = pool->acquire(kBytes);
  kept.resize(1);
  pool->acquire(10 * kBytes);
  EXPECT_EQ(pool->idle_bytes(), 2 * kBytes);

  for (int round = 0; round < 2000; ++round) pool->acquire(kBytes / 4);
  EXPECT_EQ(pool->idle_bytes(), kBytes / 4);

  pool.reset();
  static_cast<char*>(kept[0].get())[kBytes - 1] = 1;
}

}  // namespace
}  // namespace feedline::testing
