// What a batch costs in calls, and which GPU gets them. The Python tests check more of the values.

#include "fixture.h"

namespace feedline::testing {
namespace {

using ::testing::ElementsAre;
using GpuBatches = GpuTest;

Dataset decoded_images(std::int64_t count) {
  return readers::function(count, [](std::int64_t index) {
    Random random(index);
    const Shape shape{between(20, 40, random), between(20, 40, random), 3};
    return Sample{{"image", Tensor::copy_of(DType::uint8, shape,
                                            random_bytes(shape.elements(), random).data())}};
  });
}

/// The copies, launches and waits.
std::vector<std::string> stream_calls() {
  std::vector<std::string> calls = fake_cuda::take_calls();
  std::erase_if(calls, [](const std::string& call) {
    return call.starts_with("cu") && call != "cudaMemcpyAsync" && call != "cudaEventSynchronize";
  });
  return calls;
}

Batch only_batch(const Dataset& dataset) {
  Loader loader = one_batch_loader(dataset, {3, 1, 2, 0}, {.device = kGpu});
  fake_cuda::take_calls();
  return *loader.begin();
}

TEST_F(GpuBatches, ImagesAreOneCopyAndOneLaunch) {
  const Dataset dataset = decoded_images(4).map(
      "image", {image::resize({.size = 16}), image::normalize({.mean = {0.5}, .std = {0.25}})});
  const Batch batch = only_batch(dataset);
  EXPECT_THAT(stream_calls(), ElementsAre("cudaMemcpyAsync", "render 4", "cudaEventSynchronize"));
  EXPECT_EQ(batch["image"].device(), kGpu);
  EXPECT_EQ(cuda::to_host(batch["image"].row(0)), dataset[3]["image"]);
  EXPECT_THAT([&] { batch["image"].span<float>(); }, ThrowsWith<OptionError>("on a GPU"));
}

TEST_F(GpuBatches, SharpFiltersGiveTheBytesOfTheCpu) {
  // The shape decides which of the two passes comes first.
  for (const image::Size size : {image::Size(5, 60), image::Size(60, 5)}) {
    for (const auto filter : {image::Interpolation::bicubic, image::Interpolation::lanczos}) {
      const Dataset dataset =
          decoded_images(4).map("image", {image::resize({.size = size, .interpolation = filter})});
      EXPECT_EQ(cuda::to_host(only_batch(dataset)["image"].row(0)), dataset[3]["image"]);
    }
  }
}

TEST_F(GpuBatches, StackedFieldsGoStraightFromPinnedMemory) {
  const Batch batch = only_batch(counting(4));
  EXPECT_THAT(stream_calls(), ElementsAre("cudaMemcpyAsync", "cudaEventSynchronize"));
  EXPECT_EQ(cuda::to_host(batch["value"]), batch.index());
}

TEST_F(GpuBatches, ACachedOneIsOneGather) {
  const Batch batch = only_batch(counting(4).cache(Cache::cuda));
  EXPECT_THAT(stream_calls(), ElementsAre("cudaMemcpyAsync", "gather 4", "cudaEventSynchronize"));
  EXPECT_EQ(cuda::to_host(batch["value"]), batch.index());
}

TEST_F(GpuBatches, MayHaveMoreRowsThanAGrid) {
  const Dataset cached = counting(70'000).cache(Cache::cuda);
  const Batch batch = *one_batch_loader(cached, all_of(cached)).begin();
  EXPECT_EQ(cuda::to_host(batch["value"]), batch.index());
}

TEST_F(GpuBatches, NeverChangeAndOutliveTheirLoader) {
  const Dataset dataset = decoded_images(60).map("image", {image::random_flip()});
  for (const bool pools : {true, false}) {
    configure({{"gpu_memory_pool", pools}});
    std::vector<Batch> kept;
    for (const Batch& batch : Loader(dataset, {.batch_size = 7, .num_threads = 3, .device = kGpu}))
      kept.push_back(batch);
    for (std::int64_t index = 0; index < dataset.size(); ++index)
      EXPECT_EQ(cuda::to_host(kept[index / 7].list("image")[index % 7]), dataset[index]["image"]);
  }
}

TEST_F(GpuBatches, LargeArraysAreReadDirectlyAndSmallOnesNot) {
  folder.write("arrays/large.npy", make_npy(4));
  folder.write("arrays/small.npy", make_npy(1));
  const std::string path = folder.path() + "/arrays";
  const Dataset dataset = open(path, {{"device", "cuda"}});
  Loader loader = one_batch_loader(dataset, {0, 1});
  const Batch batch = *loader.begin();
  EXPECT_THAT(count_calls({"cuFileRead"}), ElementsAre(1));
  for (const int row : {0, 1})
    EXPECT_EQ(cuda::to_host(batch.list("array")[row]), open(path)[row]["array"]);
  EXPECT_EQ(loader.stats().gpu.value_or(GpuStats()).cufile_reads, 1);
  EXPECT_THAT(loader.explain(), ::testing::HasSubstr("with GPUDirect Storage"));
}

TEST_F(GpuBatches, DevicesAreChecked) {
  EXPECT_EQ(parse_device("cuda"), kGpu);
  EXPECT_THAT([] { parse_device("cuda:2"); }, ThrowsWith<OptionError>("sees cuda:0 to cuda:1"));
  EXPECT_THAT([] { Loader(counting(4).cache(Cache::cuda), {.device = parse_device("cuda:1")}); },
              ThrowsWith<OptionError>("are on cuda:0, and not on cuda:1"));
}

TEST_F(GpuBatches, TheThreadsCurrentGpuStaysWhatItWas) {
  const Tensor value = Tensor::vector(std::vector<int>{1, 2, 3});
  EXPECT_EQ(cuda::to_host(cuda::to_device(value, kGpuWithoutEngine)), value);
  EXPECT_EQ(parse_device("cuda"), kGpu);
  fake_cuda::set_current_gpu(1);
  EXPECT_EQ(cuda::to_host(cuda::to_device(value, kGpu)), value);
  EXPECT_EQ(parse_device("cuda"), kGpuWithoutEngine);
  fake_cuda::set_current_gpu(-1);
}

TEST_F(GpuBatches, AGpuThatCannotStartIsNotReplacedByAnother) {
  fake_cuda::set_exclusive(1);
  fake_cuda::set_current_gpu(0);
  EXPECT_THAT([] { cuda::to_device(Tensor::vector(std::vector{1}), kGpuWithoutEngine); },
              ThrowsWith<Error>("start cuda:1: the device is busy"));
  EXPECT_EQ(fake_cuda::current_gpu(), 0);
  fake_cuda::set_current_gpu(-1);
}

}  // namespace
}  // namespace feedline::testing
