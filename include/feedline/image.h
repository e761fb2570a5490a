#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/op.h>
#include <feedline/schema.h>

#include <cstdint>
#include <optional>
#include <vector>

/// Image ops, with torchvision's arguments and defaults. Pixels are HWC until `normalize`. On a
/// clip (THWC) an op draws once for all frames.
namespace feedline::image {

struct Size {
  // NOLINTBEGIN(google-explicit-constructor): `.size = 224` is a square.
  constexpr Size() = default;
  constexpr Size(int side) : height(side), width(side) {}
  constexpr Size(int rows, int columns) : height(rows), width(columns) {}
  // NOLINTEND(google-explicit-constructor)

  int height = 0;
  int width = 0;

  bool operator==(const Size&) const = default;
};

struct Range {
  double low = 0;
  double high = 0;
};

struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

enum class Mode : std::uint8_t { rgb, gray, unchanged };
enum class Interpolation : std::uint8_t { nearest, bilinear, bicubic };
enum class PaddingMode : std::uint8_t { constant, edge, reflect, symmetric };

/// One value for all channels, or one for each.
using Fill = std::vector<double>;

struct DecodeOptions {
  /// `rgb` and `gray` give uint8. `unchanged` keeps 16 bits, alpha and palette indices.
  Mode mode = Mode::rgb;
  /// Applies the EXIF orientation, unless it is false. Given, it also settles which way
  /// annotations were drawn, where nothing else tells.
  std::optional<bool> orient{};
  /// Forbids decoding a large JPEG at a reduced size on the way to a resize.
  bool exact = false;
  /// Decodes what there is of a JPEG or PNG that was cut short.
  bool allow_truncated = false;
  /// Declares every image's size, so that batches are stacked.
  std::optional<Size> shape{};
  Device device{};
  /// The value that is white in 16-bit images, such as 4095. By default it is what a file states,
  /// or 65535; but images that state nothing and look like 12 bits are refused.
  std::optional<int> max_value{};
  /// Of a TIFF, from 0. Without it, one of several full pages is refused.
  std::optional<int> page{};
};
/// JPEG, PNG, WebP, TIFF, JPEG 2000, GIF, BMP or PNM, found by content. A list gives a clip.
FEEDLINE_API OpPtr decode(const DecodeOptions& options = {});

struct ResizeOptions {
  /// Give either the exact size or the length of the shorter side.
  std::optional<Size> size{};
  std::optional<int> shorter{};
  /// With `shorter`: a limit on the longer side.
  std::optional<int> max_size{};
  Interpolation interpolation = Interpolation::bilinear;
  bool antialias = true;
};
FEEDLINE_API OpPtr resize(const ResizeOptions& options);

struct RandomResizeOptions {
  /// The shorter side is drawn from [min_size, max_size).
  int min_size = 0;
  int max_size = 0;
  Interpolation interpolation = Interpolation::bilinear;
  bool antialias = true;
};
FEEDLINE_API OpPtr random_resize(const RandomResizeOptions& options);

struct CenterCropOptions {
  Size size;
};
/// An image that is too small is padded with zeros.
FEEDLINE_API OpPtr center_crop(const CenterCropOptions& options);

struct RandomCropOptions {
  Size size;
  Padding padding{};
  bool pad_if_needed = false;
  Fill fill = {0};
  PaddingMode padding_mode = PaddingMode::constant;
};
FEEDLINE_API OpPtr random_crop(const RandomCropOptions& options);

struct RandomResizedCropOptions {
  Size size;
  Range scale = {0.08, 1.0};
  Range ratio = {3.0 / 4.0, 4.0 / 3.0};
  Interpolation interpolation = Interpolation::bilinear;
  bool antialias = true;
};
FEEDLINE_API OpPtr random_resized_crop(const RandomResizedCropOptions& options);

struct RandomFlipOptions {
  double p = 0.5;
  bool vertical = false;
};
FEEDLINE_API OpPtr random_flip(const RandomFlipOptions& options = {});

struct PadOptions {
  Padding padding;
  Fill fill = {0};
  PaddingMode padding_mode = PaddingMode::constant;
};
FEEDLINE_API OpPtr pad(const PadOptions& options);

/// Each factor is drawn from its range, and the four are applied in a random order.
struct ColorJitterOptions {
  Range brightness = {1, 1};
  Range contrast = {1, 1};
  Range saturation = {1, 1};
  Range hue = {0, 0};
};
FEEDLINE_API OpPtr color_jitter(const ColorJitterOptions& options);

struct RandomGrayscaleOptions {
  double p = 0.1;
};
FEEDLINE_API OpPtr random_grayscale(const RandomGrayscaleOptions& options = {});

struct GaussianBlurOptions {
  Size kernel_size;
  Range sigma = {0.1, 2.0};
};
FEEDLINE_API OpPtr gaussian_blur(const GaussianBlurOptions& options);

struct SolarizeOptions {
  /// Levels from here up are inverted.
  double threshold = 128;
  double p = 1;
};
FEEDLINE_API OpPtr solarize(const SolarizeOptions& options = {});

struct RandAugmentOptions {
  int num_ops = 2;
  int magnitude = 9;
  int num_magnitude_bins = 31;
  Interpolation interpolation = Interpolation::nearest;
  Fill fill = {0};
};
FEEDLINE_API OpPtr rand_augment(const RandAugmentOptions& options = {});

struct RandomErasingOptions {
  double p = 0.5;
  Range scale = {0.02, 0.33};
  Range ratio = {0.3, 3.3};
  /// Empty for noise: standard normal in floats, uniform in integers.
  Fill value = {0};
};
/// The only image op that may also follow `normalize`.
FEEDLINE_API OpPtr random_erasing(const RandomErasingOptions& options = {});

struct NormalizeOptions {
  /// One value for all channels, or one for each.
  std::vector<double> mean = {0};
  std::vector<double> std = {1};
  /// float32, float16 or bfloat16.
  DType dtype = DType::float32;
  /// On a clip, `chw` means TCHW and `hwc` THWC.
  Layout layout = Layout::chw;
};
/// (pixel / 255 - mean) / std. 16-bit pixels are divided by 65535, and floats by 1.
FEEDLINE_API OpPtr normalize(const NormalizeOptions& options = {});

}  // namespace feedline::image
