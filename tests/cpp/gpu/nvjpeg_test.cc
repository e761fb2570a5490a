// The fake nvJPEG has libjpeg's pixels, so every image must equal the CPU's.

#include "fixture.h"

namespace feedline::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Nvjpeg : public GpuTest {
 protected:
  static std::vector<std::string> usual_files(int count) {
    std::vector<std::string> files(count);
    for (int i = 0; i < count; ++i) files[i] = make_jpeg(i, {.restart_rows = i % 2});
    return files;
  }

  /// Returns the loader that has decoded them in one batch.
  static Loader expect_the_cpus_pixels(const std::vector<std::string>& files, Device gpu = kGpu) {
    const Dataset encoded = files_of(files);
    Loader loader = one_batch_loader(encoded.map("image", {image::decode({.device = gpu})}),
                                     all_of(encoded), {.num_threads = 2});
    const Batch batch = *loader.begin();
    const Dataset expected = encoded.map("image", {image::decode()});
    for (std::int64_t row = 0; row < encoded.size(); ++row)
      EXPECT_EQ(cuda::to_host(batch.list("image")[row]), expected[row]["image"]) << row;
    return loader;
  }

  /// The images of the hardware and of the hybrid backend, and the refusals.
  static std::vector<std::int64_t> counts(const Loader& loader) {
    const GpuStats stats = loader.stats().gpu.value_or(GpuStats());
    return {stats.nvjpeg_hardware_images, stats.nvjpeg_hybrid_images, stats.nvjpeg_refusals};
  }
};

TEST_F(Nvjpeg, TheEngineTakesAboutHalfByDefault) {
  const Loader loader = expect_the_cpus_pixels(usual_files(100));
  EXPECT_NEAR(counts(loader)[0], 50, 20);
  EXPECT_THAT(loader.explain(), HasSubstr("nvJPEG's hardware engine decodes 50% of the JPEGs"));
  const std::vector calls = count_calls(
      {"nvjpegDecodeBatched", "nvjpegDecodeBatchedPreAllocate", "nvjpegJpegStreamCreate"});
  EXPECT_THAT(calls, ElementsAre(1, 1, ::testing::Le(2)));
}

TEST_F(Nvjpeg, WithoutAnEngineItRunsOnlyIfAskedTo) {
  const Loader unasked = expect_the_cpus_pixels(usual_files(8), kGpuWithoutEngine);
  EXPECT_THAT(count_calls({"nvjpegDecodeBatched"}), ElementsAre(0));
  EXPECT_THAT(unasked.explain(),
              HasSubstr("the CPU decodes every JPEG: the GPU has no JPEG engine"));
  configure({{"gpu_jpeg_share", 1.0}});
  const Loader asked = expect_the_cpus_pixels(usual_files(8), kGpuWithoutEngine);
  EXPECT_THAT(counts(asked), ElementsAre(0, 8, 0));
  EXPECT_THAT(asked.explain(), HasSubstr("nvJPEG's hybrid backend decodes 100%"));
}

TEST_F(Nvjpeg, OneRefusedImageCostsOnlyItself) {
  configure({{"gpu_jpeg_share", 1.0}});
  std::vector<std::string> files = usual_files(32);
  files[21] = make_jpeg(21, {.comment = fake_cuda::kEngineFails});
  const Loader loader = expect_the_cpus_pixels(files);
  EXPECT_THAT(count_calls({"nvjpegDecodeBatched", "nvjpegJpegStateCreate"}), ElementsAre(11, 1));
  EXPECT_THAT(counts(loader), ElementsAre(31, 0, 1));
}

TEST_F(Nvjpeg, IsNotGivenAnRgbFile) {
  configure({{"gpu_jpeg_share", 1.0}});
  EXPECT_THAT(counts(expect_the_cpus_pixels({make_jpeg(0, {.is_rgb = true})})),
              ElementsAre(0, 0, 0));
}

TEST_F(Nvjpeg, IsNotGivenAFileWhoseSizeItMisreads) {
  configure({{"gpu_jpeg_share", 1.0}});
  const std::string file = make_jpeg(0, {.comment = fake_cuda::kParserErrs});
  EXPECT_THAT(counts(expect_the_cpus_pixels({file})), ElementsAre(0, 0, 1));
}

TEST_F(Nvjpeg, ALoaderWarnsOnceIfMostImagesAreRefused) {
  configure({{"gpu_jpeg_share", 1.0}});
  const std::vector files(80, make_jpeg(0, {.comment = fake_cuda::kParserErrs}));
  std::vector<std::string> warnings;
  Loader loader(
      files_of(files).map("image", {image::decode({.device = kGpu})}),
      {.batch_size = 8, .warn = [&](const std::string& text) { warnings.push_back(text); }});
  for (const Batch& batch : loader) EXPECT_EQ(batch.size(), 8);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("nvJPEG refuses most images")));
}

// The larger files get into the seek index, whose points must vouch only for what is valid.
TEST_F(Nvjpeg, DamageIsAnErrorWhereverTheCpuFindsIt) {
  configure({{"gpu_jpeg_share", 1.0}});
  const auto outcome = [](const std::string& file, Device device) -> std::optional<Tensor> {
    try {
      const Dataset image = files_of({file}).map("image", {image::decode({.device = device})});
      return cuda::to_host((*one_batch_loader(image, {0}).begin()).list("image")[0]);
    } catch (const DataError&) {
      return std::nullopt;
    }
  };
  int errors = 0;
  for_seeds(24, [&](Random& random) {
    const int side = random.chance(0.5) ? 64 : 200;
    std::string file =
        make_jpeg(0, {.height = side, .width = side, .restart_rows = between(0, 2, random)});
    const int at = between(700, static_cast<int>(file.size()) - 400, random);
    file.erase(at, random.chance(0.5) ? 300 : file.size() - 2 - at);
    const std::optional<Tensor> expected = outcome(file, {});
    errors += expected ? 0 : 1;
    for (int epoch = 0; epoch < 2; ++epoch) EXPECT_TRUE(outcome(file, kGpu) == expected);
  });
  EXPECT_GT(errors, 12);
}

}  // namespace
}  // namespace feedline::testing
