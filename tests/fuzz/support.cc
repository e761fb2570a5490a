#include "support.h"

#include <feedline/config.h>
#include <feedline/error.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/bytes.h"
#include "core/options.h"

namespace feedline::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kSamples = 6;

struct Folder {
  Folder() { fs::create_directories(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }

  fs::path path = fs::temp_directory_path() / ("feedline-fuzz-" + std::to_string(getpid()));
};

const fs::path& folder() {
  static const Folder own;
  return own.path;
}

bool fits(const Tensor& value, const Feature& feature) {
  return item_size(feature.dtype) == 0 || feature.sparse ||
         (value.dtype() == feature.dtype && feature.shape.admits(value.shape()));
}

}  // namespace

void check(bool holds) {
  if (!holds) std::abort();
}

std::string save(std::string_view name, std::string_view contents) {
  const fs::path path = folder() / name;
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

void read_some(const Dataset& dataset) {
  to_json(dataset.metadata());
  for (std::int64_t nth = 0; nth < std::min(dataset.size(), kSamples); ++nth) {
    const std::int64_t index = nth == kSamples - 1 ? dataset.size() - 1 : nth;
    try {
      dataset.source(index);
      const Sample sample = dataset[index];
      for (const auto& [name, feature] : dataset.schema()) check(fits(sample[name], feature));
    } catch (const Error&) {
      continue;
    }
  }
}

std::function<Dataset(const std::string& path)> opener(std::string_view format,
                                                       std::string_view options) {
  if (format.empty()) return [](const std::string& path) { return open(path); };
  const std::vector<Format> all = formats();
  const Format& named = *std::ranges::find(all, format, &Format::name);
  return [open = named.open, resolved = resolve_options(named.options, parse_json(options).map())](
             const std::string& path) {
    return Dataset(open({{path}, resolved, make_file_system()}));
  };
}

Way as_dataset(std::string_view format, std::string_view options,
               std::string (*wrap)(std::string_view)) {
  return [open = opener(format, options), wrap](std::string_view input) {
    try {
      read_some(open(save("input", wrap != nullptr ? wrap(input) : input)));
    } catch (const DataError& error) {
      if (std::string_view(error.what()).find(folder().string()) != std::string_view::npos) return;
      std::fprintf(stderr, "The error names no file: %s\n", error.what());
      check(false);
    }
  };
}

Way through(Ops ops) {
  return [ops = std::move(ops)](std::string_view input) {
    Tensor bytes = Tensor::empty(DType::uint8, {std::ssize(input)});
    std::ranges::copy(as_bytes(input), bytes.bytes().begin());
    const auto get = [&](std::int64_t /*index*/) { return Sample{{"file", bytes}}; };
    read_some(readers::function(1, get, {{"file", Feature::bytes()}}).map("file", ops));
  };
}

}  // namespace feedline::fuzz

// Recording the whole stack of each allocation is slow.
extern "C" const char* __asan_default_options() { return "malloc_context_size=4"; }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace feedline;
  // Without a cache, no index outlives its input.
  static const Options settings = configure(
      {{"cache", "/dev/null/none"}, {"max_pixels", 1 << 16}, {"max_sample_bytes", 1 << 20}});
  static const std::vector<fuzz::Way> ways = fuzz::ways();
  if (size == 0) return 0;
  // A copy, so that the sanitizer sees a read of the byte after its end.
  const std::vector<char> input(data, data + size - 1);
  try {
    ways[data[size - 1] % ways.size()]({input.data(), input.size()});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
