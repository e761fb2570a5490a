#pragma once

#include <feedline/dataset.h>
#include <feedline/export.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Ways to look at a dataset. Both decode the images, sounds, videos and arrays that they find in
// fields of bytes.

namespace feedline {

struct CheckOptions {
  /// By default, the usable CPUs.
  std::optional<int> num_threads{};
};

/// Reads and fully decodes every sample. The report, which docs/inspect.md describes, lists each
/// bad sample with its cause, and has the class counts and size ranges of the others.
FEEDLINE_API Value::Map check(const Dataset& dataset, const CheckOptions& options = {});

struct FEEDLINE_API Sheet {
  /// uint8 (H, W, 3).
  Tensor pixels;
  /// The samples that it shows, and the causes for which some of them could not be drawn.
  std::vector<std::int64_t> indices{};
  std::vector<std::string> errors{};

  std::string png() const;
  /// The name ends in .png, .jpg or .jpeg.
  void save(const std::string& path) const;
};

struct ShowOptions {
  /// Up to 1,024. By default up to 16, spread evenly over the dataset.
  std::optional<std::vector<std::int64_t>> indices{};
  /// By default as many samples as fit into the width of four images.
  std::optional<int> columns{};
  /// An image's longer side, from 32 to 2,048.
  int size = 224;
};

/// A contact sheet: images with their labels, boxes, masks and keypoints, strips of frames, and
/// waveforms. A bad sample shows its error.
FEEDLINE_API Sheet show(const Dataset& dataset, const ShowOptions& options = {});

}  // namespace feedline
