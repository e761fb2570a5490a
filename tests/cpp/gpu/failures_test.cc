// Each call to NVIDIA's libraries fails in turn. The result is right, or else an Error that is not
// about the data; and nothing is left on the GPU.

#include <set>

#include "fixture.h"
#include "gpu/gpu.h"

namespace feedline::testing {
namespace {

using ::testing::IsSupersetOf;

class GpuFailures : public GpuTest {
 protected:
  /// `load` gives values on the host, from the device that it is given. Returns the calls that
  /// failed.
  static std::set<std::string> fail_each_call(const std::function<Tensor(const char*)>& load) {
    const Tensor expected = load("cpu");
    std::set<std::string> failed;
    for (int number = 0; !HasFailure(); ++number) {
      fake_cuda::fail_call(number);
      try {
        EXPECT_TRUE(load("cuda") == expected) << fake_cuda::failed_call();
      } catch (const Error& error) {
        EXPECT_EQ(dynamic_cast<const DataError*>(&error), nullptr) << error.what();
        EXPECT_THAT(error.what(), ::testing::ContainsRegex("CUDA|NVDEC|nvJPEG|no device"));
        EXPECT_NE(fake_cuda::failed_call(), "") << error.what();
      }
      const std::string call = fake_cuda::failed_call();
      if (call.empty()) break;
      failed.insert(call);
      // A block whose fence could not be recorded waits for the GPU's next user.
      gpu::Gpu::of(kGpu);
      EXPECT_THAT(fake_cuda::live_objects(), ::testing::IsEmpty()) << call << " " << number;
      EXPECT_EQ(fake_cuda::current_gpu(), -1) << call;
      fake_cuda::take_calls();
    }
    return failed;
  }

  static Tensor first_batch(const Dataset& dataset, const char* field, LoaderOptions options = {}) {
    options.num_threads = 1;
    options.on_error = OnError::skip;
    return cuda::to_host((*one_batch_loader(dataset, all_of(dataset), options).begin())[field]);
  }
};

TEST_F(GpuFailures, WhileDecodingJpegs) {
  configure({{"gpu_jpeg_share", 1.0}});
  const Dataset files =
      files_of({make_jpeg(0), make_jpeg(1, {.comment = fake_cuda::kEngineFails})});
  const auto load = [&](const char* name) {
    const Device device = parse_device(name);
    const Ops ops{image::decode({.device = device}), image::random_crop({.size = 16})};
    return first_batch(files.map("image", ops), "image", {.device = device});
  };
  EXPECT_THAT(fail_each_call(load),
              IsSupersetOf({"cudaSetDevice", "cudaMalloc", "cudaMallocHost", "cudaMemcpyAsync",
                            "cudaEventSynchronize", "cudaFree", "nvjpegCreateEx", "render 2",
                            "nvjpegDecodeBatched", "nvjpegDestroy"}));
}

TEST_F(GpuFailures, WhileCaching) {
  const auto load = [&](std::string_view name) {
    return first_batch(counting(3).cache(name == "cpu" ? Cache::memory : Cache::cuda), "value");
  };
  EXPECT_THAT(fail_each_call(load), IsSupersetOf({"gather 3"}));
}

TEST_F(GpuFailures, WhileReadingArrays) {
  folder.write("a/a.npy", make_npy(4));
  const auto load = [&](const char* name) {
    const Options options{
        {"device", name}, {"roi_start", Value::List{0, 1020}}, {"roi_shape", Value::List{4, 8}}};
    return first_batch(open(folder.path() + "/a", options), "array");
  };
  EXPECT_THAT(fail_each_call(load), IsSupersetOf({"cuFileDriverOpen", "cuFileHandleRegister",
                                                  "cuFileRead", "arrange 1"}));
}

TEST_F(GpuFailures, WhileDecodingVideo) {
  const std::string path =
      make_video(folder.path() + "/a.mp4", {.options = "g=3:bf=1", .frames = 6});
  const auto load = [&](const char* name) {
    const Dataset clips = open(path, {{"device", name}, {"sequence_length", 1}});
    return first_batch(clips.take({5, 1}), "frames");
  };
  EXPECT_THAT(fail_each_call(load),
              IsSupersetOf({"cuvidGetDecoderCaps", "cuvidCreateDecoder", "cuvidDecodePicture",
                            "cuvidMapVideoFrame64", "cuvidUnmapVideoFrame64"}));
}

}  // namespace
}  // namespace feedline::testing
