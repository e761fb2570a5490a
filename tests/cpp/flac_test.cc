#include "media/audio/flac/flac.h"

#include <gtest/gtest.h>
#include <sndfile.h>

#include <cmath>
#include <random>

#include "storage/local/file.h"
#include "support.h"

namespace feedline::media {
namespace {

constexpr std::int64_t kFrames = 50'000;

/// Tones under noise that swells, so that all Rice parameters occur.
std::vector<std::int16_t> levels(int channels) {
  std::mt19937 random(channels);
  std::vector<std::int16_t> all(kFrames * channels);
  for (std::size_t at = 0; at < all.size(); ++at) {
    const std::size_t frame = at / channels;
    const auto noise = static_cast<double>(random() % (1U << (frame * 15 / kFrames)));
    all[at] =
        static_cast<std::int16_t>((14000 * std::sin(0.02 * static_cast<double>(frame))) + noise);
  }
  return all;
}

std::string encode(const std::vector<std::int16_t>& samples, int channels, double effort) {
  const testing::TemporaryFolder folder;
  const std::string path = folder.path() + "/audio.flac";
  SF_INFO info{0, 16000, channels, SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 0, 0};
  SNDFILE* const file = sf_open(path.c_str(), SFM_WRITE, &info);
  sf_command(file, SFC_SET_COMPRESSION_LEVEL, &effort, sizeof effort);
  sf_writef_short(file, samples.data(), kFrames);
  sf_close(file);
  return storage::LocalFile(path).contents();
}

// From Python, libsndfile would step in unseen for a decoder that gave up.
TEST(Flac, DecodesEveryStretchItselfOnEveryTarget) {
  for (const int channels : {1, 2, 3}) {
    const std::vector<std::int16_t> samples = levels(channels);
    for (const double effort : {0.0, 0.6, 1.0}) {
      const std::string file = encode(samples, channels, effort);
      testing::on_every_target([&] {
        for (const std::int64_t first : {0, 1, 4096, 31'000, 49'999}) {
          std::vector<float> out((kFrames - first) * channels);
          ASSERT_TRUE(flac::decode(EncodedAudio::of(std::as_bytes(std::span(file))), first, out));
          ASSERT_TRUE(std::equal(out.begin(), out.end(), samples.begin() + (first * channels),
                                 [](float got, float level) { return got * 32768 == level; }));
        }
      });
    }
  }
}

}  // namespace
}  // namespace feedline::media
