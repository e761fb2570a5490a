#pragma once

#include <feedline/export.h>
#include <feedline/named.h>
#include <feedline/tensor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace feedline {

/// The order of an image's or a clip's axes. Decoded pixels are HWC or THWC.
enum class Layout : std::uint8_t { none, hwc, chw, thwc, tchw, cthw };

/// What a box's four numbers are: a corner and the size, two corners, or the centre and the size.
/// They count pixels, or with `_ratio` fractions of the image's size.
enum class BoxFormat : std::uint8_t {
  none,
  xywh,
  xyxy,
  xywh_ratio,
  xyxy_ratio,
  cxcywh,
  cxcywh_ratio
};

/// What a field marks on an image.
enum class Annotation : std::uint8_t { none, boxes, vertices, mask, keypoints };

/// Keypoints that change places in a mirror, such as the two eyes.
using FlipPairs = std::vector<std::pair<int, int>>;

struct Classes;

/// What every sample holds in one field.
struct FEEDLINE_API Feature {
  /// The type of the elements, or `any` if samples may disagree.
  DType dtype = DType::uint8;
  /// One sample's extents, of which those that differ between samples are `kVariable`.
  Shape shape{};
  /// Given to samples that lack the field.
  Tensor default_value{};
  /// Of an image or a clip.
  Layout layout = Layout::none;
  /// How many ops the field has been through. It keys their random draws.
  std::uint32_t ops_applied = 0;
  /// A sample is float64 (None, 2), a column and a value in each row. A batch is the CSR triple of
  /// float32 values, int64 columns and int64 row starts, as a list.
  bool sparse = false;
  /// Of boxes, and of the vertices of polygons.
  BoxFormat box_format = BoxFormat::none;
  /// Has a row for each object, which leaves when the object is cropped away.
  bool per_object = false;
  /// Each row starts with the number of the object that it belongs to.
  bool refers_to_objects = false;
  /// Of decoded audio, in hertz; 0 if it differs between samples.
  int sample_rate = 0;
  /// Where the values lie.
  Device device{};

  /// Has no row for each object, however many rows it has.
  bool per_image = false;
  /// A field with a `box_format` need not say it.
  Annotation annotation = Annotation::none;
  /// The field that an annotation lies on and moves with. None if that has not been said, and
  /// empty if it was left behind.
  std::optional<std::string> image{};
  /// Of keypoints; none if they are not known.
  std::optional<FlipPairs> flip_pairs{};
  /// Of an image: the value that stands for white. 0 if its type decides.
  double white = 0;
  /// Of decoded audio: the field that gives each sample's rate.
  std::string rate_field{};
  /// Of labels: the name that each stands for.
  std::shared_ptr<const Classes> classes{};
  /// The step, if any, after which the values no longer are what the members above say.
  std::string changed_by{};
  /// Of a spectrogram: the axis of its frames.
  std::optional<std::size_t> time_axis{};

  /// The feature of a file's contents.
  static Feature bytes() { return {DType::uint8, {kVariable}}; }
  /// The feature of one string.
  static Feature text() { return {DType::text, {}}; }
  /// The feature of one JSON value.
  static Feature json() { return {DType::json, {}}; }

  /// Returns whether all samples have one type and shape. Such fields are stacked in a batch, and
  /// the others are lists.
  bool is_fixed() const { return item_size(dtype) != 0 && shape.is_fixed(); }
};

/// Returns the type and shape, as in "uint8 (None, None, 3)".
FEEDLINE_API std::string to_string(const Feature& feature);

/// The fields of a dataset, in their order.
using Schema = Named<Feature>;
/// A value for each field.
using Sample = Named<Tensor>;

/// One field of many samples: stacked along a new first axis, or a list.
using Column = std::variant<Tensor, std::vector<Tensor>>;

}  // namespace feedline
