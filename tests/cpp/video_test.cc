// The sanitizers do most of the checking of damaged videos.

#include <algorithm>

#include "media/video/mix_planes.h"
#include "storage/local/file.h"
#include "support.h"

namespace feedline::testing {
namespace {

TEST(MixPlanes, IsTheWeightedSumOnEveryTarget) {
  on_every_target([] {
    for_seeds(40, [](Random& random) {
      const int count = between(1, 100, random);
      const std::array planes = {random_bytes(count, random), random_bytes(count, random),
                                 random_bytes(count, random)};
      media::kernels::PlaneMix mix{};
      for (int channel = 0; channel < 3; ++channel) {
        for (auto& weight : mix.weights[channel]) weight = between(-9000, 18000, random);
        mix.constants[channel] = between(-2'000'000, 1'000'000, random);
      }
      std::vector<std::uint8_t> expected;
      for (int x = 0; x < count; ++x) {
        for (int channel = 0; channel < 3; ++channel) {
          const auto [a, b, c] = mix.weights[channel];
          const int sum =
              (a * planes[0][x]) + (b * planes[1][x]) + (c * planes[2][x]) + mix.constants[channel];
          expected.push_back(std::clamp(sum / (1 << media::kernels::kMixBits), 0, 255));
        }
      }
      std::vector<std::uint8_t> out(expected.size());
      media::kernels::mix_planes({planes[0].data(), planes[1].data(), planes[2].data()}, mix, count,
                                 out.data());
      EXPECT_EQ(out, expected);
    });
  });
}

class Videos : public ::testing::Test {
 protected:
  void SetUp() override {
    if (test_data().empty()) GTEST_SKIP() << "FEEDLINE_TEST_DATA is absent";
    configure({{"cache", cache_.path()}, {"max_pixels", 1'000'000}});
  }
  void TearDown() override { configure({{"cache", {}}, {"max_pixels", {}}}); }

  static std::string path_of(const std::string& name) {
    return test_data() / "video/torchcodec" / name;
  }

 private:
  TemporaryFolder cache_;
};

TEST_F(Videos, ThreadsGiveTheClipsOfOneThread) {
  const Dataset clips =
      readers::video({path_of("nasa_13013_rotated.mp4"), path_of("h264_10bits.mp4"),
                      path_of("testsrc2_odd_height_and_width_vp9.mp4")},
                     {{"sequence_length", 3}, {"stride", 2}})
          .map("frames", {image::random_resized_crop({.size = {37, 21}}), image::random_flip()});
  ASSERT_EQ(clips.size(), 3 + 5 + 4);
  Loader loader(clips, {.batch_size = 1, .num_threads = 3});
  std::int64_t index = 0;
  for (const Batch& batch : loader) EXPECT_EQ(batch["frames"].row(0), clips[index++]["frames"]);
  EXPECT_EQ(index, clips.size());
}

TEST_F(Videos, ChangedBytesAreADataErrorOrAClip) {
  for (const char* name : {"discard_first_keyframe.mp4", "h265_video.mp4", "av1_video.mkv"}) {
    const std::string valid = storage::LocalFile(path_of(name)).contents();
    int errors = 0;
    for_seeds(30, [&](Random& random) {
      std::string file = valid;
      for (int change = 0; change < 8; ++change)
        file[random.below(std::ssize(file))] = static_cast<char>(random.bits());
      const Tensor bytes = Tensor::copy_of(DType::uint8, {std::ssize(file)}, file.data());
      const Dataset clip =
          readers::function(1, [&](std::int64_t) {
            return Sample{{"file", bytes}};
          }).map("file", {video::decode({.sequence_length = 4}), image::resize({.size = 9})});
      try {
        EXPECT_EQ(clip[0]["file"].shape(), Shape({4, 9, 9, 3}));
      } catch (const DataError&) {
        ++errors;
      }
    });
    EXPECT_GT(errors, 0) << name;
  }
}

}  // namespace
}  // namespace feedline::testing
