#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/op.h>
#include <feedline/schema.h>

#include <cstdint>
#include <optional>
#include <vector>

/// Image ops, with torchvision's arguments and defaults. Pixels are HWC until `normalize`. On a
/// clip (THWC) a random op draws once for all frames.
///
/// Each function returns a new op for `Dataset::map`, or throws an OptionError if an option is out
/// of range. An op is immutable, and any number of datasets and threads may share it. `map` throws
/// an OptionError if the op cannot take the field.
namespace feedline::image {

/// A size in pixels. As an option, each side must be from 1 to 2^24.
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

/// The bounds between which a number is drawn uniformly. `low` must not exceed `high`.
struct Range {
  double low = 0;
  double high = 0;
};

/// The pixels to add on each side. A negative side is cut off.
struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

/// The channels of a decoded image: three, one, or those that the file has.
enum class Mode : std::uint8_t { rgb, gray, unchanged };
/// Only resizes take `lanczos`.
enum class Interpolation : std::uint8_t { nearest, bilinear, bicubic, lanczos };

/// An interpolation, or several of which one is drawn for each sample.
struct Interpolations : std::vector<Interpolation> {
  using vector::vector;
  // NOLINTNEXTLINE(google-explicit-constructor): one is a list of one.
  Interpolations(Interpolation only) : vector{only} {}
};

/// What a border holds: a fill value, the outermost pixels repeated, or the image mirrored without
/// (`reflect`) or with (`symmetric`) its outermost pixels.
enum class PaddingMode : std::uint8_t { constant, edge, reflect, symmetric };

/// A pixel: one value for all channels, or one for each. The values must fit the image's type.
using Fill = std::vector<double>;

struct DecodeOptions {
  /// `rgb` and `gray` give uint8. `unchanged` keeps 16 bits, alpha and palette indices.
  Mode mode = Mode::rgb;
  /// Unless this is false, the image is turned upright by its EXIF orientation. A value also says
  /// whether annotations were drawn on the upright image, for datasets that do not tell.
  std::optional<bool> orient{};
  /// Forbids decoding a large JPEG at a reduced size on the way to a resize.
  bool exact = false;
  /// Decodes what there is of a JPEG or PNG that was cut short, instead of throwing a DataError.
  bool allow_truncated = false;
  /// Declares every image's size, so that batches are stacked. Another size is a DataError.
  std::optional<Size> shape{};
  /// Where the pixels go. On a GPU, nvJPEG decodes some of a loader's JPEGs.
  Device device{};
  /// The value that is white in 16-bit images, such as 4095. By default it is what a file states,
  /// or 65535; but images that state nothing and look like 12 bits are refused.
  std::optional<int> max_value{};
  /// The page of a TIFF, from 0. Without it, a file of several full pages is a DataError.
  std::optional<int> page{};
};
/// Decodes a file's bytes to HWC pixels, or a list of files to a THWC clip. The format is found by
/// content: JPEG, PNG, WebP, TIFF, JPEG 2000, GIF, BMP or PNM. A damaged file is a DataError.
FEEDLINE_API OpPtr decode(const DecodeOptions& options = {});

struct ResizeOptions {
  /// Exactly one of these two must be given: the result's size, or the length of its shorter side.
  std::optional<Size> size{};
  std::optional<int> shorter{};
  /// A limit on the longer side. It needs `shorter`, and must be greater than it.
  std::optional<int> max_size{};
  Interpolations interpolation = Interpolation::bilinear;
  /// Averages all the pixels that a smaller image's pixel covers, as Pillow does.
  bool antialias = true;
};
/// Resizes to `size`, or scales both sides so that the shorter is `shorter`. The longer side is
/// rounded down.
FEEDLINE_API OpPtr resize(const ResizeOptions& options);

struct RandomResizeOptions {
  /// The shorter side is drawn from [min_size, max_size).
  int min_size = 0;
  int max_size = 0;
  Interpolations interpolation = Interpolation::bilinear;
  bool antialias = true;
};
/// Resizes as `resize` does with `shorter`, which is drawn anew for each sample.
FEEDLINE_API OpPtr random_resize(const RandomResizeOptions& options);

struct CenterCropOptions {
  Size size;
};
/// Cuts `size` out of the middle. An image that is too small is padded with zeros.
FEEDLINE_API OpPtr center_crop(const CenterCropOptions& options);

struct RandomCropOptions {
  Size size;
  /// Added first, as by `pad`.
  Padding padding{};
  /// Pads both sides of an axis that is still too short by what it lacks.
  bool pad_if_needed = false;
  Fill fill = {0};
  PaddingMode padding_mode = PaddingMode::constant;
};
/// Cuts out `size` at a place that is drawn uniformly. An image that is too small is a DataError.
FEEDLINE_API OpPtr random_crop(const RandomCropOptions& options);

struct RandomResizedCropOptions {
  Size size;
  /// The rectangle's share of the image's area.
  Range scale = {0.08, 1.0};
  /// Its width over its height. The logarithm is drawn uniformly.
  Range ratio = {3.0 / 4.0, 4.0 / 3.0};
  Interpolations interpolation = Interpolation::bilinear;
  bool antialias = true;
};
/// Cuts out a random rectangle and resizes it to `size`. If ten draws give none that fits, it takes
/// the largest central one within `ratio`.
FEEDLINE_API OpPtr random_resized_crop(const RandomResizedCropOptions& options);

struct RandomFlipOptions {
  double p = 0.5;
  bool vertical = false;
};
/// With probability `p`, mirrors the image left to right, or with `vertical` top to bottom.
FEEDLINE_API OpPtr random_flip(const RandomFlipOptions& options = {});

struct PadOptions {
  Padding padding;
  Fill fill = {0};
  PaddingMode padding_mode = PaddingMode::constant;
};
/// Adds a border. `fill` is used only by `PaddingMode::constant`.
FEEDLINE_API OpPtr pad(const PadOptions& options);

struct LetterboxOptions {
  Size size;
  Fill fill = {114};
  Interpolations interpolation = Interpolation::bilinear;
  bool antialias = true;
};
/// Scales the image to the largest size that fits in `size`, and pads it evenly, as YOLO does.
FEEDLINE_API OpPtr letterbox(const LetterboxOptions& options);

struct RandomZoomOutOptions {
  Fill fill = {0};
  /// The factor by which the sides grow, from 1 up.
  Range side_range = {1, 4};
  double p = 0.5;
};
/// With probability `p`, puts the image at a random place on a larger one.
FEEDLINE_API OpPtr random_zoom_out(const RandomZoomOutOptions& options = {});

struct RandomIouCropOptions {
  /// Each side's share of the image's.
  double min_scale = 0.3;
  double max_scale = 1;
  /// The crop's width over its height.
  double min_aspect_ratio = 0.5;
  double max_aspect_ratio = 2;
  /// One of these is drawn. It is the overlap that a box must have with the crop, and from 1 on it
  /// leaves the image whole.
  std::vector<double> sampler_options = {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1};
  /// The crops that are tried before another overlap is drawn.
  int trials = 40;
};
/// SSD's crop. The image must have boxes, and the objects whose centres lie outside the crop leave.
FEEDLINE_API OpPtr random_iou_crop(const RandomIouCropOptions& options = {});

struct RandomAffineOptions {
  /// Clockwise.
  Range degrees{};
  /// The greatest shifts across and down, as fractions of the width and the height; or none.
  std::vector<double> translate{};
  Range scale = {1, 1};
  /// In degrees: a bound for x, a range for x, or ranges for x and for y; or none.
  std::vector<double> shear{};
  Interpolations interpolation = Interpolation::nearest;
  Fill fill = {0};
  /// x and y of the point that stays. By default, the image's centre.
  std::vector<double> center{};
};
/// Turns, shifts, scales and shears by amounts that are drawn uniformly. The size stays.
FEEDLINE_API OpPtr random_affine(const RandomAffineOptions& options);

struct RandomRotationOptions {
  /// Counter-clockwise.
  Range degrees{};
  Interpolations interpolation = Interpolation::nearest;
  /// Makes the result large enough for the whole image.
  bool expand = false;
  /// As in `RandomAffineOptions`.
  std::vector<double> center{};
  Fill fill = {0};
};
/// Turns by an angle that is drawn uniformly.
FEEDLINE_API OpPtr random_rotation(const RandomRotationOptions& options);

struct RandomPerspectiveOptions {
  /// How far each corner may move inward, from 0 to 1, which reaches the centre.
  double distortion_scale = 0.5;
  double p = 0.5;
  Interpolations interpolation = Interpolation::bilinear;
  Fill fill = {0};
};
/// With probability `p`, moves the four corners and the image with them. The size stays.
FEEDLINE_API OpPtr random_perspective(const RandomPerspectiveOptions& options = {});

/// The first three are factors, and must not be negative. `hue` is a shift in turns of the colour
/// circle, from -0.5 to 0.5.
struct ColorJitterOptions {
  Range brightness = {1, 1};
  Range contrast = {1, 1};
  Range saturation = {1, 1};
  Range hue = {0, 0};
};
/// Draws an amount from each range, and applies the four changes in a random order. Like
/// `random_grayscale`, `solarize` and `rand_augment`, it needs uint8 pixels with 1 or 3 channels.
FEEDLINE_API OpPtr color_jitter(const ColorJitterOptions& options);

struct RandomGrayscaleOptions {
  double p = 0.1;
};
/// With probability `p`, sets every channel to the pixel's grey level.
FEEDLINE_API OpPtr random_grayscale(const RandomGrayscaleOptions& options = {});

struct GaussianBlurOptions {
  /// Each side is odd, and at most 1,023.
  Size kernel_size;
  /// The standard deviation in pixels, which must be positive.
  Range sigma = {0.1, 2.0};
};
/// Blurs with a Gaussian whose `sigma` is drawn for each sample.
FEEDLINE_API OpPtr gaussian_blur(const GaussianBlurOptions& options);

struct SolarizeOptions {
  /// From 0 to 256.
  double threshold = 128;
  double p = 1;
};
/// With probability `p`, replaces each level from `threshold` up by 255 minus that level.
FEEDLINE_API OpPtr solarize(const SolarizeOptions& options = {});

struct RandAugmentOptions {
  /// `timm` is its fifteen changes, in the forms that grow with the magnitude ("inc1").
  enum class Policy : std::uint8_t { torchvision, timm };

  int num_ops = 2;
  /// From 0 to `num_magnitude_bins` - 1, or for timm to 10, which is the full strength.
  int magnitude = 9;
  int num_magnitude_bins = 31;
  /// By default nearest; for timm, bilinear or bicubic.
  Interpolations interpolation{};
  /// By default 0; for timm, 128.
  Fill fill{};
  Policy policy = Policy::torchvision;
  /// For timm: the deviation of normal noise on each change's magnitude. With infinity, that is
  /// uniform from 0 to `magnitude`.
  double magnitude_std = 0;
  /// The probability that a change is made once it is drawn. By default 1; for timm, 0.5.
  std::optional<double> p{};
};
/// Draws `num_ops` changes. Those that move pixels use `interpolation` and `fill`.
FEEDLINE_API OpPtr rand_augment(const RandAugmentOptions& options = {});

struct TrivialAugmentWideOptions {
  int num_magnitude_bins = 31;
  Interpolations interpolation = Interpolation::nearest;
  Fill fill = {0};
};
/// Applies one of RandAugment's fourteen changes, at a strength that is drawn from a wide range.
FEEDLINE_API OpPtr trivial_augment_wide(const TrivialAugmentWideOptions& options = {});

struct AutoAugmentOptions {
  enum class Policy : std::uint8_t { imagenet, cifar10, svhn };

  Policy policy = Policy::imagenet;
  Interpolations interpolation = Interpolation::nearest;
  Fill fill = {0};
};
/// Draws one of the 25 pairs of changes that AutoAugment found for a dataset, and applies it.
FEEDLINE_API OpPtr auto_augment(const AutoAugmentOptions& options = {});

struct RandomErasingOptions {
  double p = 0.5;
  /// The rectangle's share of the image's area.
  Range scale = {0.02, 0.33};
  /// Its height over its width. The logarithm is drawn uniformly.
  Range ratio = {0.3, 3.3};
  /// If this is empty, the rectangle holds noise: standard normal in floats, uniform in integers.
  Fill value = {0};
};
/// With probability `p`, covers a random rectangle with `value`, unless ten draws give none that
/// fits. It is the only image op that may follow `normalize`.
FEEDLINE_API OpPtr random_erasing(const RandomErasingOptions& options = {});

struct NormalizeOptions {
  /// Each has one finite value for all channels, or one for each. `std` must not hold 0.
  std::vector<double> mean = {0};
  std::vector<double> std = {1};
  /// float32, float16 or bfloat16.
  DType dtype = DType::float32;
  /// The order of the result's axes. On a clip, `chw` means TCHW and `hwc` means THWC.
  Layout layout = Layout::chw;
};
/// Computes (pixel / white - mean) / std. White is the field's `Feature::white` if it has one, and
/// otherwise 255 for uint8, 65535 for uint16 and 1 for floats.
FEEDLINE_API OpPtr normalize(const NormalizeOptions& options = {});

}  // namespace feedline::image
