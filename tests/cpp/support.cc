#include "support.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <fstream>

namespace feedline::testing {

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "feedline-test-XXXXXX") {
  EXPECT_NE(mkdtemp(path_.data()), nullptr);
}

TemporaryFolder::~TemporaryFolder() { std::filesystem::remove_all(path_); }

std::string TemporaryFolder::write(const std::string& name, std::string_view contents) const {
  const std::filesystem::path file = std::filesystem::path(path_) / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::filesystem::path test_data() {
  // A folder that was named is not looked for, so that the tests fail without it.
  if (const char* chosen = std::getenv("FEEDLINE_TEST_DATA")) return chosen;
  const std::filesystem::path folder = "../shared/data";
  return std::filesystem::is_directory(folder) ? folder : "";
}

void on_every_target(const std::function<void()>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

void for_seeds(int count, const std::function<void(Random&)>& check) {
  for (int seed = 0; seed < count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    check(random);
  }
}

std::vector<std::uint8_t> random_bytes(std::size_t count, Random& random) {
  std::vector<std::uint8_t> bytes(count);
  for (std::uint8_t& byte : bytes) byte = random.bits();
  return bytes;
}

int between(int low, int high, Random& random) {
  return low + static_cast<int>(random.below(high - low + 1));
}

Dataset counting(std::int64_t size) {
  return readers::function(
      size, [](std::int64_t index) { return Sample{{"value", Tensor::scalar(index)}}; },
      {{"value", {DType::int64}}});
}

}  // namespace feedline::testing
