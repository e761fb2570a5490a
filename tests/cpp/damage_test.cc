// Real images of every format, cut short and with bytes changed. The sanitizers do most of the
// checking.

#include "media/image/image.h"
#include "support.h"

namespace feedline::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// None for a DataError.
std::optional<Tensor> try_decode(const Bytes& file) try {
  const auto image = media::open_image(file, {.orient = true});
  const image::Size size = image->header().size;
  return image->region({0, 0, size.height, size.width}, 1).storage;
} catch (const DataError&) {
  return std::nullopt;
}

class Damage : public ::testing::Test {
 protected:
  void SetUp() override {
    if (test_data().empty()) GTEST_SKIP() << "FEEDLINE_TEST_DATA is absent";
    configure({{"max_pixels", 200'000}, {"max_sample_bytes", "4MiB"}});
  }
  void TearDown() override { configure({{"max_pixels", {}}, {"max_sample_bytes", {}}}); }

  static void for_each_image(
      const std::function<void(const Bytes&, const Tensor&, Random&)>& check) {
    const Dataset files = readers::file((test_data() / "images/*/*").string());
    int checked = 0;
    for (std::int64_t index = 0; index < files.size(); ++index) {
      SCOPED_TRACE(files.source(index));
      const Tensor stored = files[index]["image"];
      const Bytes file(stored.span<std::uint8_t>().begin(), stored.span<std::uint8_t>().end());
      const std::optional<Tensor> intact = try_decode(file);
      if (!intact) continue;
      Random random(index);
      check(file, *intact, random);
      ++checked;
    }
    EXPECT_GT(checked, 50);
  }
};

TEST_F(Damage, ACutFileIsAnErrorUnlessItsPixelsAreAllThere) {
  for_each_image([](const Bytes& file, const Tensor& intact, Random& random) {
    for (int round = 0; round < 16; ++round) {
      const std::int64_t length =
          random.below(round % 2 == 0 ? std::ssize(file) : std::min(200L, std::ssize(file)));
      const std::optional<Tensor> result = try_decode(Bytes(file.begin(), file.begin() + length));
      EXPECT_TRUE(!result || *result == intact) << "cut at " << length;
    }
  });
}

TEST_F(Damage, AChangedHeaderIsADataErrorOrAnImage) {
  for_each_image([](const Bytes& file, const Tensor& /*intact*/, Random& random) {
    for (int round = 0; round < 40; ++round) {
      Bytes changed = file;
      // TIFF keeps its header at the end.
      const std::int64_t at = random.below(std::min(160L, std::ssize(file)));
      changed[round % 4 == 0 ? file.size() - 1 - at : at] =
          random.chance(0.3) ? 0xFF : random.bits();
      EXPECT_NO_THROW(try_decode(changed)) << "round " << round;
    }
  });
}

}  // namespace
}  // namespace feedline::testing
