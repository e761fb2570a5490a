// When memory is reused and freed, beside a consumer's streams, captures, forks and exits.

#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "fixture.h"
#include "gpu/gpu.h"

namespace feedline::testing {
namespace {

using namespace std::chrono_literals;

class GpuMemory : public GpuTest {
 protected:
  void TearDown() override {
    fake_cuda::destroy_user_stream(user_stream);
    GpuTest::TearDown();
  }

  const std::uintptr_t user_stream = fake_cuda::new_user_stream();
};

TEST_F(GpuMemory, IsNotReusedWhileAConsumersStreamMayReadIt) {
  for (const std::uintptr_t stream : {std::uintptr_t{0}, user_stream}) {
    Loader loader(counting(1000), {.batch_size = 4, .prefetch = 1, .device = kGpu});
    fake_cuda::set_busy(stream, true);
    std::set<const std::byte*> seen;
    // The loader goes on with fresh memory for a while, and then waits for the stream.
    while (const std::optional<Batch> batch = loader.next(seen.size() < 8 ? 60s : 200ms)) {
      cuda::use_on((*batch)["value"], stream);
      EXPECT_TRUE(seen.insert((*batch)["value"].data()).second);
    }
    EXPECT_TRUE(loader.timed_out());
    EXPECT_LT(seen.size(), 16);

    fake_cuda::set_busy(stream, false);
    while (const std::optional<Batch> batch = loader.next()) {
      EXPECT_EQ(cuda::to_host((*batch)["value"]), batch->index());
      seen.insert((*batch)["value"].data());
    }
    EXPECT_LT(seen.size(), 20);
  }
}

TEST_F(GpuMemory, IsFreedOnlyOnceTheConsumerIsDone) {
  const Tensor tensor = cuda::to_device(Tensor::vector(std::vector{1, 2}), kGpu);
  cuda::use_on(tensor, user_stream);
  fake_cuda::fill_later(user_stream, tensor.data(), 8, 0);
}

TEST_F(GpuMemory, ACopyToTheHostSeesWhatAConsumerWrote) {
  for (const std::uintptr_t stream : {std::uintptr_t{0}, user_stream}) {
    const Tensor tensor = cuda::to_device(Tensor::vector(std::vector{1, 2}), kGpu);
    cuda::use_on(tensor, stream);
    fake_cuda::fill_later(stream, tensor.data(), 8, 0xFF);
    EXPECT_EQ(cuda::to_host(tensor), Tensor::vector(std::vector{-1, -1}));
  }
}

TEST_F(GpuMemory, BusyBlocksDoNotCountAsIdle) {
  const auto gpu = gpu::Gpu::of(kGpu);
  const auto use_a_gibibyte = [&] {
    gpu->allocate(gpu::Gpu::Use::output, DType::uint8, {1 << 30});
  };
  fake_cuda::set_busy(0, true);
  for (int i = 0; i < 7; ++i) use_a_gibibyte();
  EXPECT_THAT(count_calls({"cudaMalloc", "cudaFree"}), ::testing::ElementsAre(7, 0));
  fake_cuda::set_busy(0, false);
  use_a_gibibyte();
  EXPECT_THAT(count_calls({"cudaMalloc", "cudaFree"}), ::testing::ElementsAre(0, 3));
}

TEST_F(GpuMemory, ALoaderMayRunAndDieDuringACapture) {
  fake_cuda::begin_capture(user_stream);
  for (const Batch& batch : Loader(counting(40), {.batch_size = 4, .device = kGpu}))
    EXPECT_EQ(cuda::to_host(batch["value"]), batch.index());
  EXPECT_TRUE(fake_cuda::end_capture());
}

TEST_F(GpuMemory, WhatACapturingStreamUsedIsKeptUntilTheCaptureEnds) {
  const Tensor value = Tensor::vector(std::vector{1, 2});
  Tensor used = cuda::to_device(value, kGpu);
  cuda::use_on(used, user_stream);
  fake_cuda::fill_later(user_stream, used.data(), 8, 0);
  fake_cuda::begin_capture(user_stream);
  EXPECT_THAT([&] { cuda::to_host(used); }, ThrowsWith<Error>("capturing"));
  const std::byte* memory = std::exchange(used, {}).data();
  EXPECT_NE(cuda::to_device(value, kGpu).data(), memory);
  EXPECT_TRUE(fake_cuda::end_capture());
  EXPECT_EQ(cuda::to_host(cuda::to_device(value, kGpu)), value);
}

TEST_F(GpuMemory, TooLittleGivesTheSizes) {
  fake_cuda::set_memory_limit(std::size_t{4} << 20);
  EXPECT_THAT([] { counting(1 << 20).cache(Cache::cuda); },
              ThrowsWith<Error>(
                  "cuda:0 has too little memory: 8.0 MiB are needed, and 4.0 of 4 MiB are free"));
}

TEST_F(GpuMemory, AForkedChildNeverCallsCuda) {
  const std::string video = make_video(folder.path() + "/a.mp4");
  std::optional clips = open(video, {{"device", "cuda"}, {"sequence_length", 2}});
  Sample sample = (*clips)[0];
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_THAT([&] { (*clips)[1]; }, ThrowsWith<Error>("spawn"));
    EXPECT_THAT([&] { cuda::to_host(sample["frames"]); }, ThrowsWith<Error>("spawn"));
    EXPECT_THAT([] { parse_device("cuda"); }, ThrowsWith<Error>("spawn"));
    EXPECT_EQ(open(video, {{"sequence_length", 2}})[1]["frames"].shape(), sample["frames"].shape());
    sample = {};
    clips.reset();
    _exit(HasFailure() ? 1 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(GpuMemory, AStaticMayHoldALoaderUntilTheExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    static std::optional<Loader> loader;
    configure({{"gpu_jpeg_share", 1.0}, {"cache_bytes", 0}});
    const Dataset images = files_of({make_jpeg(0)}).map("image", {image::decode({.device = kGpu})});
    loader.emplace(one_batch_loader(images, {0})).begin();
    std::filesystem::remove_all(folder.path());
    std::exit(count_calls({"nvjpegDecodeBatched"})[0] == 1 ? 0 : 1);
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace feedline::testing
