#pragma once

#include <feedline/image.h>

#include <cstdint>
#include <vector>

namespace feedline::media {

enum class FilterKernel : std::uint8_t { nearest, bilinear, bicubic, lanczos, gaussian };

/// Whose arithmetic a resize follows. Pillow drops the taps that fall outside the image; without
/// antialiasing, torch repeats the edge and has a sharper cubic. DALI always repeats the edge.
enum class Convention : std::uint8_t { pillow_and_torch, dali };

struct Axis;

struct Filter {
  // NOLINTNEXTLINE(google-explicit-constructor): an interpolation is a filter.
  Filter(image::Interpolation interpolation = image::Interpolation::bilinear, bool widens = true)
      : shrinking(static_cast<FilterKernel>(interpolation)),
        enlarging(shrinking),
        antialias(widens) {}

  static Filter of_dali(FilterKernel shrinking, FilterKernel enlarging, bool antialias);

  FilterKernel kernel_for(const Axis& axis) const;
  /// Whether a resize needs only the four pixels around each point, as a bilinear warp does.
  bool enlarges_bilinearly(image::Size from, image::Size to) const;
  bool operator==(const Filter&) const = default;

  FilterKernel shrinking;
  FilterKernel enlarging;
  bool antialias;
  Convention convention = Convention::pillow_and_torch;
  /// The source lies on its side, so its columns are the rows that are shown.
  bool is_transposed = false;
};

/// How one axis of an image is cropped, resized, cropped again and mirrored.
struct Axis {
  /// The stretch of the source that is used.
  int begin = 0;
  int length = 0;
  /// Its length after resizing.
  int scaled = 0;
  /// The part of that which is kept.
  int offset = 0;
  int count = 0;
  bool flipped = false;
  /// How far inside the stretch the resized region starts and ends. Filters reach beyond that.
  double lead = 0;
  double trail = 0;

  static Axis whole(int length) { return {0, length, length, 0, length}; }
  double span() const { return length - lead - trail; }
  bool is_resized() const { return scaled != length || lead != 0 || trail != 0; }
  bool operator==(const Axis&) const = default;
};

/// A filter along one axis: output i is a weighted sum of `count` neighbours from first[i] on.
struct Taps {
  /// The stretch of the source that the outputs need. `first` is relative to its start.
  int source_begin = 0;
  int source_length = 0;
  int count = 1;
  std::vector<int> first;
  /// `count` for each output, summing to 1.
  std::vector<float> weights;
  /// Bicubic overshoots, so what is rounded and clamped between the two passes shows. It therefore
  /// takes Pillow's precision and order.
  bool overshoots = false;
  /// By how many pixels the resize shortens the axis.
  int shrinkage = 0;
  /// As in `Filter`.
  bool is_transposed = false;

  int outputs() const { return static_cast<int>(first.size()); }
  /// Whether the outputs are the source, in order.
  bool is_copy() const;
  /// The weights in the kernels' fixed-point form.
  std::vector<std::int16_t> fixed_weights() const;
  /// The same for what those lack. Empty unless the filter overshoots.
  std::vector<std::int16_t> fine_weights() const;
};

/// Otherwise a resize filters down the rows first, which is quicker.
bool filters_columns_first(const Taps& rows, const Taps& columns);

/// `axis` counts in full-size pixels, and the taps in those of a source that is shrunk by
/// `reduction`.
Taps resize_taps(const Axis& axis, const Filter& filter, int reduction = 1);

/// The source is mirrored at its ends, without repeating them.
Taps gaussian_taps(int length, int kernel_size, double sigma);

/// Keys' cubic, at a distance in pixels. Pillow's `sharpness` is -0.5, and torch's -0.75.
double cubic(double distance, double sharpness);

}  // namespace feedline::media
