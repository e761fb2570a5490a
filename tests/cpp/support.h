#pragma once

#include <feedline/feedline.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace feedline::testing {

/// A fresh folder, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  /// Makes the folders on the way, and returns the file's path.
  std::string write(const std::string& name, std::string_view contents = "x") const;

 private:
  std::string path_;
};

/// The folder of real files, or an empty path if there is none.
std::filesystem::path test_data();

/// Runs `check` with each instruction set that this processor has.
void on_every_target(const std::function<void()>& check);

/// Runs `check` with seeded generators, and names the seed of a failure.
void for_seeds(int count, const std::function<void(Random&)>& check);

std::vector<std::uint8_t> random_bytes(std::size_t count, Random& random);
/// In [low, high].
int between(int low, int high, Random& random);

/// Sample i is the number i, in the field "value".
Dataset counting(std::int64_t size);

template <class E>
auto ThrowsWith(const std::string& text) {
  return ::testing::ThrowsMessage<E>(::testing::HasSubstr(text));
}

}  // namespace feedline::testing
