#pragma once

#include <feedline/dataset.h>
#include <feedline/export.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Ways to look at a dataset. Both decode the images, audio, videos and arrays that they find in
// fields of bytes.

namespace feedline {

struct CheckOptions {
  /// At least 1. By default, `usable_cpus()`.
  std::optional<int> num_threads{};
};

/// Reads and fully decodes every sample, and returns a report, which docs/inspect.md describes:
/// `samples` is their number, `bad` has the index and the error of each that failed, `outside` has
/// the boxes that reach beyond their image, and `fields` and `classes` have the size ranges and the
/// class counts of the others. A bad sample does not throw. An option out of range is an
/// OptionError. Thread-safe.
FEEDLINE_API Value::Map check(const Dataset& dataset, const CheckOptions& options = {});

/// An image of some samples.
struct FEEDLINE_API Sheet {
  /// uint8 (H, W, 3).
  Tensor pixels;
  /// The samples that it shows, and the causes for which some of them could not be drawn.
  std::vector<std::int64_t> indices{};
  std::vector<std::string> errors{};

  /// Returns the pixels as the bytes of a PNG file.
  std::string png() const;
  /// Writes the pixels to a local file, and replaces any that is there. A name that does not end in
  /// .png, .jpg or .jpeg is an OptionError, and a failure to write is an IoError.
  void save(const std::string& path) const;
};

struct ShowOptions {
  /// From 1 to 1,024 of them; a negative one counts from the end. By default up to 16, spread
  /// evenly over the dataset.
  std::optional<std::vector<std::int64_t>> indices{};
  /// By default as many samples as fit into the width of four images.
  std::optional<int> columns{};
  /// An image's longer side, from 32 to 2,048.
  int size = 224;
};

/// Draws samples in a grid: images with their labels, boxes, masks and keypoints, strips of frames,
/// and waveforms. A bad sample shows its error, and does not throw. An index out of range is an
/// IndexError, and any other option out of range an OptionError. Thread-safe.
FEEDLINE_API Sheet show(const Dataset& dataset, const ShowOptions& options = {});

}  // namespace feedline
