#pragma once

#include <string>
#include <vector>

#include "fake_cuda/control.h"
#include "support.h"

namespace feedline::testing {

inline constexpr Device kGpu{Device::Kind::cuda, 0};
inline constexpr Device kGpuWithoutEngine{Device::Kind::cuda, 1};

/// Checks that a test leaves nothing behind on the fake GPUs, not even a context on its thread.
class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  TemporaryFolder folder;
};

/// A loader that makes one batch and none ahead, so that all calls are that batch's.
Loader one_batch_loader(const Dataset& dataset, Indices rows, LoaderOptions options = {});
Indices all_of(const Dataset& dataset);

/// How often each of these calls was made since `fake_cuda::take_calls` last ran.
std::vector<int> count_calls(const std::vector<std::string>& names);

struct JpegKind {
  int height = 40;
  int width = 56;
  bool is_rgb = false;
  int restart_rows = 0;
  std::string_view comment{};
};
std::string make_jpeg(std::uint64_t seed, const JpegKind& kind = {});
/// Their bytes, in the field "image".
Dataset files_of(std::vector<std::string> files);

struct VideoKind {
  const char* encoder = "libx264";
  /// As FFmpeg's command line takes them, such as "g=10:bf=2".
  std::string options = "g=10:bf=2";
  int frames = 45;
  bool is_deep = false;
  int seed = 0;
};
/// Writes a video of 64x48, and shows it to the fake NVDEC.
std::string make_video(const std::string& path, const VideoKind& kind = {});

/// A .npy file of this many mebibytes.
std::string make_npy(int mebibytes);

}  // namespace feedline::testing
