#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "formats/nemo/manifest.h"

namespace feedline {

/// Finds the files that manifests name. The relative paths of one manifest all start from one
/// folder: the first of `root`, its own and the working folder that holds any of them. Thread-safe.
class AudioFiles {
 public:
  /// `manifests` must outlive it. `options` are the `nemo_asr` reader's.
  AudioFiles(const Manifests& manifests, const Options& options);

  /// The path of the file that line `index` calls `name`, or a NotFoundError.
  std::string find(std::int64_t index, const std::string& name) const;
  /// The likeliest path, without asking storage.
  std::string guess(std::int64_t index, const std::string& name) const;

 private:
  enum class Holds : std::uint8_t { unknown, none, some };
  static constexpr std::size_t kFolders = 3;

  std::vector<std::string_view> folders(std::size_t manifest) const;
  /// A DataError if the manifest may not name that file.
  void check(std::size_t manifest, std::string_view folder, std::string_view name) const;
  std::optional<std::string> find_in(std::size_t manifest, std::string_view folder,
                                     std::string_view name) const;
  bool holds_files(std::size_t manifest, std::size_t nth_folder) const;

  const Manifests& manifests_;
  std::string root_;
  std::string working_folder_;
  bool trust_paths_;
  /// `kFolders` for each manifest.
  mutable std::vector<std::atomic<Holds>> holds_;
};

}  // namespace feedline
