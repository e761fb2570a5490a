#pragma once

#include <feedline/dataset.h>
#include <feedline/export.h>
#include <feedline/option.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace feedline {

/// What format detection knows of a path.
struct Probe {
  std::string path;
  bool is_folder = false;
  /// A file's first 4 KiB.
  std::string head;
};

struct Format {
  std::string name;
  std::string summary;
  OptionTable options;
  /// Whether the path looks like this format. May be empty.
  std::function<bool(const Probe&)> detect;
  /// Patterns in `paths` are already expanded. `options` is checked and has the table's defaults.
  std::function<std::shared_ptr<const Reader>(const std::vector<std::string>& paths,
                                              const Options& options)>
      open;
};

/// Adds a format for `open`. It is tried before those already there. Thread-safe.
FEEDLINE_API void register_format(Format format);
FEEDLINE_API std::vector<Format> formats();

/// Files, folders, globs ("**" spans folders) and brace patterns ("{000..127}", "{a,b}").
class Paths {
 public:
  // NOLINTBEGIN(google-explicit-constructor): one path or several read alike.
  Paths() = default;
  Paths(const char* path) : patterns_{path} {}
  Paths(std::string path) : patterns_{std::move(path)} {}
  Paths(std::vector<std::string> paths) : patterns_(std::move(paths)) {}
  Paths(std::initializer_list<std::string> paths) : patterns_(paths) {}
  // NOLINTEND(google-explicit-constructor)

  const std::vector<std::string>& patterns() const { return patterns_; }

 private:
  std::vector<std::string> patterns_;
};

/// The name of the format at `paths`, or a DataError that says what is there.
FEEDLINE_API std::string detect_format(const Paths& paths, const Options& options = {});

FEEDLINE_API Dataset open(const Paths& paths, const Options& options = {});
FEEDLINE_API Dataset open_as(std::string_view format, const Paths& paths,
                             const Options& options = {});

namespace readers {

/// Opens a format that is named, not detected.
struct NamedFormat {
  std::string_view name;

  Dataset operator()(const Paths& paths, const Options& options = {}) const {
    return open_as(name, paths, options);
  }
};

inline constexpr NamedFormat caffe{"caffe"};
inline constexpr NamedFormat caffe2{"caffe2"};
inline constexpr NamedFormat coco{"coco"};
inline constexpr NamedFormat csv{"csv"};
inline constexpr NamedFormat file{"file"};
inline constexpr NamedFormat fixed_length{"fixed_length"};
inline constexpr NamedFormat holo{"holo"};
inline constexpr NamedFormat idx{"idx"};
inline constexpr NamedFormat libsvm{"libsvm"};
inline constexpr NamedFormat lmdb{"lmdb"};
inline constexpr NamedFormat mxnet{"mxnet"};
inline constexpr NamedFormat nemo_asr{"nemo_asr"};
inline constexpr NamedFormat numpy{"numpy"};
inline constexpr NamedFormat sequence{"sequence"};
inline constexpr NamedFormat tfrecord{"tfrecord"};
inline constexpr NamedFormat video{"video"};
inline constexpr NamedFormat video_resize{"video_resize"};
inline constexpr NamedFormat webdataset{"webdataset"};

/// Samples from a function, which many threads call at once. Fields that `features` leaves out are
/// inferred from the first 100 samples. `Dataset::explain` calls the function `description`.
FEEDLINE_API Dataset function(std::int64_t size, std::function<Sample(std::int64_t)> get,
                              const Schema& features = {}, std::string description = "a function");

}  // namespace readers

}  // namespace feedline
