// FFmpeg's own NVDEC code runs over the fake, which has the frames that software decodes.

#include "fixture.h"

namespace feedline::testing {
namespace {

using ::testing::ElementsAre;

class Nvdec : public GpuTest {
 protected:
  static Dataset random_clips(const std::string& path, int count, const char* device) {
    return open(path, {{"clips", "random"},
                       {"clips_per_video", count},
                       {"sequence_length", 3},
                       {"stride", 2},
                       {"device", device}});
  }

  /// Returns what the GPU did for that many clips of each video.
  static GpuStats expect_the_cpus_frames(const std::string& path, int count, int threads = 1) {
    const LoaderOptions options{.batch_size = 4, .shuffle = Shuffle::full, .num_threads = threads};
    Loader loader(random_clips(path, count, "cuda"), options);
    for (const Batch& expected : Loader(random_clips(path, count, "cpu"), options)) {
      const std::optional<Batch> batch = loader.next();
      EXPECT_TRUE(batch && cuda::to_host((*batch)["frames"]) == expected["frames"])
          << ::testing::PrintToString(expected["frame_numbers"].span<std::int64_t>());
    }
    return loader.stats().gpu.value_or(GpuStats());
  }

  std::string video(const VideoKind& kind, const std::string& name = "a.mp4") {
    return make_video(folder.write(name), kind);
  }
};

TEST_F(Nvdec, RandomClipsNeedOneDecoderForEachThread) {
  const std::string path = video({});
  for (const int threads : {1, 3}) {
    const GpuStats stats = expect_the_cpus_frames(path, 100, threads);
    EXPECT_THAT(count_calls({"cuvidCreateDecoder"}), ElementsAre(::testing::Le(threads)));
    EXPECT_GE(stats.nvdec_decoders, 1);
    EXPECT_LE(stats.nvdec_decoders, threads);
    EXPECT_EQ(stats.nvdec_frames, 300);
  }
}

TEST_F(Nvdec, EveryCodecKeepsItsDecoder) {
  for (const VideoKind& kind : std::vector<VideoKind>{
           {.options = "g=7:bf=0"},
           {.options = "g=20:bf=8:b_strategy=0:b-pyramid=normal:refs=6"},
           {.options = "g=1"},
           {.options = "g=10:bf=2:flags=+ildct+ilme+global_header"},
           {.encoder = "libx265", .options = "g=10:x265-params='log-level=none:pools=none'"},
           {.encoder = "libvpx-vp9", .options = "g=10:auto-alt-ref=0:cpu-used=5"},
           {.encoder = "mpeg4", .options = "g=10:bf=2"}}) {
    SCOPED_TRACE(kind.encoder + (" " + kind.options));
    fake_cuda::forget_videos();
    std::filesystem::remove_all(folder.path() + "/cache");
    expect_the_cpus_frames(video(kind), 40);
    EXPECT_THAT(count_calls({"cuvidCreateDecoder"}), ElementsAre(1));
  }
}

TEST_F(Nvdec, VideosThatWereEncodedAlikeShareADecoder) {
  for (int seed = 0; seed < 3; ++seed)
    video({.seed = seed}, "all/" + std::to_string(seed) + ".mp4");
  expect_the_cpus_frames(folder.path() + "/all", 12);
  EXPECT_THAT(count_calls({"cuvidCreateDecoder"}), ElementsAre(1));
}

TEST_F(Nvdec, OpenGroupsAndUnlikeVideosComeOutRight) {
  video({.options = "g=10:bf=3:b_strategy=0:x264-params='open-gop=1'"}, "all/open.mp4");
  video({.options = "g=5:bf=0", .seed = 1}, "all/simple.mp4");
  expect_the_cpus_frames(folder.path() + "/all", 20, 2);
}

TEST_F(Nvdec, ClipsInOrderDecodeEachFrameOnce) {
  const Options options{{"sequence_length", 5}, {"device", "cuda"}};
  const std::string path = video({});
  const Dataset clips = open(path, options);
  const Dataset expected = open(path, {{"sequence_length", 5}});
  for (std::int64_t i = 0; i < clips.size(); ++i)
    EXPECT_EQ(cuda::to_host(clips[i]["frames"]), expected[i]["frames"]);
  EXPECT_THAT(count_calls({"cuvidDecodePicture"}), ElementsAre(::testing::Le(45 + 2)));
  EXPECT_THAT(clips.explain(), ::testing::HasSubstr("decoded by NVDEC"));
}

TEST_F(Nvdec, AFrameIsCroppedOnEverySide) {
  expect_the_cpus_frames(video({.options = "g=10:x264-params='crop-rect=6,4,2,8'"}), 4);
}

TEST_F(Nvdec, DeepFramesGiveTheirUpperBits) {
  VideoKind kind{.encoder = "libx265",
                 .options = "g=10:x265-params='log-level=none:pools=none:lossless=1'"};
  const Tensor expected = random_clips(video(kind), 1, "cpu")[0]["frames"];
  fake_cuda::forget_videos();
  kind.is_deep = true;
  EXPECT_EQ(cuda::to_host(random_clips(video(kind, "b.mp4"), 1, "cuda")[0]["frames"]), expected);
}

TEST_F(Nvdec, ResizedFieldsKeepTheirOwnColours) {
  const std::string path = video({.options = "g=10:flags=+ildct+ilme+global_header"});
  const auto frames_on = [&](const char* device) {
    const Dataset clips = random_clips(path, 1, device);
    return cuda::to_host(
        clips.map("frames", {image::resize({.size = image::Size(19, 40)})})[0]["frames"]);
  };
  const Tensor frames = frames_on("cuda");
  const Tensor expected = frames_on("cpu");
  // Merged weights may round a level of chroma the other way, which is two of blue.
  for (std::size_t i = 0; i < expected.bytes().size(); ++i)
    ASSERT_NEAR(frames.span<std::uint8_t>()[i], expected.span<std::uint8_t>()[i], 3);
}

TEST_F(Nvdec, WhatTheGpuCannotDecodeIsNotSkipped) {
  const Dataset clips = random_clips(video({.encoder = "ffv1", .options = ""}, "a.mkv"), 1, "cuda");
  EXPECT_THAT([&] { Loader(clips, {.on_error = OnError::skip}).begin(); },
              ThrowsWith<Error>("cannot decode ffv1 with NVDEC: use device='cpu'"));
}

}  // namespace
}  // namespace feedline::testing
