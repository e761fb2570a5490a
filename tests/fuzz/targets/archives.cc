// tar and zip.

#include <fmt/format.h>

#include <numeric>

#include "containers/tar.h"
#include "support.h"

namespace feedline::fuzz {
namespace {

/// Mends the checksum of each block that looks like a header.
std::string with_checksums(std::string_view input) {
  std::string file(input);
  for (std::size_t at = 0; at + storage::kTarBlock <= file.size(); at += storage::kTarBlock) {
    if (file.compare(at + 257, 5, "ustar") != 0) continue;
    file.replace(at + 148, 8, 8, ' ');
    const auto* block = reinterpret_cast<const std::uint8_t*>(&file[at]);
    const int sum = std::accumulate(block, block + storage::kTarBlock, 0);
    file.replace(at + 148, 6, fmt::format("{:06o}", sum));
  }
  return file;
}

}  // namespace

std::vector<Way> ways() {
  return {
      as_dataset("webdataset"),
      as_dataset("webdataset", "{}", with_checksums),
      as_dataset("webdataset", R"({"ext": ["jpg;png", "cls"], "dtypes": ["uint16", "uint8"],
                                   "missing_component_behavior": "skip",
                                   "case_sensitive_extensions": false})",
                 with_checksums),
      as_dataset("numpy"),
      as_dataset("numpy", R"({"rows": true})"),
  };
}

}  // namespace feedline::fuzz
