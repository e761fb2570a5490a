// How buffers, streams and fences are ordered, on the stand-in. The Python tests check the values.

#include <algorithm>
#include <set>

#include "stand_in/stand_in.h"
#include "support.h"

namespace feedline::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

constexpr Device kGpu{Device::Kind::cuda, 0};
constexpr std::uintptr_t kUserStream = 0x1000;

Dataset decoded_images(std::int64_t count) {
  return readers::function(count, [](std::int64_t index) {
    Random random(index);
    const Shape shape{between(20, 40, random), between(20, 40, random), 3};
    return Sample{{"image", Tensor::copy_of(DType::uint8, shape,
                                            random_bytes(shape.elements(), random).data())}};
  });
}

/// Without the allocations, which come and go with the pools.
std::vector<std::string> stream_calls() {
  std::vector<std::string> calls = stand_in::take_calls();
  std::erase_if(calls, [](const std::string& call) { return call.starts_with("allocate"); });
  return calls;
}

/// A loader that makes one batch and none ahead, so that all calls are that batch's.
Batch only_batch(const Dataset& dataset) {
  const BatchSampler first_epoch{[&](std::int64_t epoch, Random /*random*/) {
    return std::vector<Indices>(epoch == 0 ? 1 : 0, {3, 1, 2, 0});
  }};
  Loader loader(dataset, {.batch_sampler = first_epoch, .device = kGpu});
  stand_in::take_calls();
  return *loader.begin();
}

class Gpu : public ::testing::Test {
 protected:
  void TearDown() override {
    stand_in::set_memory_limit(std::size_t{8} << 30);
    EXPECT_EQ(stand_in::allocated_bytes(), 0) << "memory outlives all its users";
  }
};

TEST_F(Gpu, ABatchOfImagesIsOneCopyAndOneLaunch) {
  const Dataset dataset = decoded_images(4).map(
      "image", {image::resize({.size = 16}), image::normalize({.mean = {0.5}, .std = {0.25}})});
  const Batch batch = only_batch(dataset);
  EXPECT_THAT(stream_calls(), ElementsAre("copy", "render 4", "wait"));
  EXPECT_EQ(batch["image"].device(), kGpu);
  EXPECT_EQ(cuda::to_host(batch["image"].row(0)), dataset[3]["image"]);
  EXPECT_THAT([&] { batch["image"].span<float>(); }, ThrowsWith<OptionError>("on a GPU"));
}

TEST_F(Gpu, StackedFieldsGoStraightFromPinnedMemory) {
  const Batch batch = only_batch(counting(4));
  EXPECT_THAT(stream_calls(), ElementsAre("copy", "wait"));
  EXPECT_EQ(cuda::to_host(batch["value"]), batch.index());
}

TEST_F(Gpu, ACachedBatchIsOneGather) {
  const Batch batch = only_batch(counting(4).cache(Cache::cuda));
  EXPECT_THAT(stream_calls(), ElementsAre("copy", "gather 4", "wait"));
  EXPECT_EQ(cuda::to_host(batch["value"]), batch.index());
}

TEST_F(Gpu, MemoryIsNotReusedWhileAConsumersStreamMayReadIt) {
  for (const std::uintptr_t stream : {std::uintptr_t{0}, kUserStream}) {
    Loader loader(counting(1000), {.batch_size = 4, .prefetch = 1, .device = kGpu});
    stand_in::set_busy(stream, true);
    std::set<const std::byte*> seen;
    // The loader goes on with fresh memory for a while, and then waits for the stream.
    while (const std::optional<Batch> batch = loader.next(seen.size() < 8 ? 60s : 200ms)) {
      cuda::use_on((*batch)["value"], stream);
      EXPECT_TRUE(seen.insert((*batch)["value"].data()).second);
    }
    EXPECT_TRUE(loader.timed_out());
    EXPECT_LT(seen.size(), 16);

    stand_in::set_busy(stream, false);
    while (const std::optional<Batch> batch = loader.next()) {
      EXPECT_EQ(cuda::to_host((*batch)["value"]), batch->index());
      seen.insert((*batch)["value"].data());
    }
    EXPECT_LT(seen.size(), 20);
  }
}

TEST_F(Gpu, KeptBatchesNeverChangeAndOutliveTheirLoader) {
  const Dataset dataset = decoded_images(60).map("image", {image::random_flip()});
  std::vector<Batch> kept;
  for (const Batch& batch : Loader(dataset, {.batch_size = 7, .num_threads = 3, .device = kGpu}))
    kept.push_back(batch);
  for (std::int64_t index = 0; index < dataset.size(); ++index)
    EXPECT_EQ(cuda::to_host(kept[index / 7].list("image")[index % 7]), dataset[index]["image"]);
}

TEST_F(Gpu, TooLittleMemoryGivesTheSizes) {
  stand_in::set_memory_limit(std::size_t{4} << 20);
  EXPECT_THAT([] { counting(1 << 20).cache(Cache::cuda); },
              ThrowsWith<Error>(
                  "cuda:0 has too little memory: 8.0 MiB are needed, and 4.0 of 4 MiB are free"));
}

TEST_F(Gpu, DevicesAreChecked) {
  EXPECT_EQ(parse_device("cuda"), kGpu);
  EXPECT_THAT([] { parse_device("cuda:2"); }, ThrowsWith<OptionError>("sees cuda:0 to cuda:1"));
  EXPECT_THAT([] { Loader(counting(4).cache(Cache::cuda), {.device = parse_device("cuda:1")}); },
              ThrowsWith<OptionError>("are on cuda:0, and not on cuda:1"));
}

}  // namespace
}  // namespace feedline::testing
