#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/op.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// Ops on arrays of any kind, which follow NumPy. A negative axis counts from the last.
///
/// Each function returns a new op for `Dataset::map`, or throws an OptionError if an option is out
/// of range. An op is immutable, and any number of datasets and threads may share it. `map` throws
/// an OptionError if the op cannot take the field.
namespace feedline::array {

/// Takes an array's bytes as `dtype` and `shape`. One extent may be kVariable, and takes what is
/// left. A sample whose bytes do not fill such an array exactly is a DataError.
FEEDLINE_API OpPtr view(DType dtype, const Shape& shape = {kVariable});

struct SliceOptions {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
  int axis = 0;
};
/// Takes Python's `start:stop:step` along one axis. Bounds beyond the axis are clipped, and `step`
/// must not be 0.
FEEDLINE_API OpPtr slice(const SliceOptions& options);

struct RandomCropOptions {
  /// The extents on the last axes. kVariable takes a whole axis.
  Shape shape;
  /// Other fields that are cut at the same place.
  std::vector<std::string> also{};
  /// With probability `foreground_p`, the crop is centred on an element of this field that is not
  /// 0.
  std::optional<std::string> foreground{};
  double foreground_p = 0;
  /// Pads an array that is smaller than the crop with `fill`, and the fields of `also` with 0.
  /// Otherwise such an array is a DataError.
  bool pad_if_needed = false;
  double fill = 0;
};
/// Cuts a box out at a random place. Of a stored array, only that box is read.
FEEDLINE_API OpPtr random_crop(const RandomCropOptions& options);

struct RandomFlipOptions {
  /// Each of these is reversed with probability `p`, whatever becomes of the others.
  std::vector<int> axis;
  double p = 0.5;
  /// Other fields that are reversed alike.
  std::vector<std::string> also{};
};
FEEDLINE_API OpPtr random_flip(const RandomFlipOptions& options);

/// Converts real numbers or booleans to `dtype`. Floats are cut towards zero on the way to an
/// integer type, and a value that it cannot hold is a DataError.
FEEDLINE_API OpPtr cast(DType dtype);

/// Makes the input's axis `axes[i]` the result's axis i. `axes` must name each axis once, or be
/// empty, which reverses them.
FEEDLINE_API OpPtr transpose(const std::vector<int>& axes = {});

/// Removes `axis`, whose extent must be 1, or without it every axis that is known to be 1.
FEEDLINE_API OpPtr squeeze(std::optional<int> axis = std::nullopt);

/// Gives the elements another shape. One extent may be kVariable, and takes what is left.
FEEDLINE_API OpPtr reshape(const Shape& shape);

/// Adds `value` to each element and keeps the type, so for integers it must be whole. A sum that an
/// integer type cannot hold is a DataError.
FEEDLINE_API OpPtr add(double value);

/// As `add`, with a factor.
FEEDLINE_API OpPtr multiply(double value);

/// At least one of the two must be given.
struct ClipOptions {
  std::optional<double> min{};
  std::optional<double> max{};
};
/// Brings each element within the bounds, and keeps the type.
FEEDLINE_API OpPtr clip(const ClipOptions& options);

struct StandardizeOptions {
  /// The axes over which the mean and the deviation are taken. By default, all.
  std::vector<int> axes{};
  /// Added to the variance.
  double eps = 0;
};
/// Takes the sample's own mean off its floats, and divides them by their deviation.
FEEDLINE_API OpPtr standardize(const StandardizeOptions& options = {});

/// Adds a last axis of `num_classes`, with a 1 at each integer. One that is not from 0 to
/// `num_classes` - 1 is a DataError.
FEEDLINE_API OpPtr one_hot(std::int64_t num_classes, DType dtype = DType::float32);

struct LookupOptions {
  /// Distinct integers, or a list of distinct text. If this is null, the keys are 0, 1, 2 and so
  /// on.
  Tensor keys{};
  /// An array with a row for each key.
  Tensor values;
  /// A number or a row, for keys that are not there. If this is null, such a key is a DataError.
  Tensor fallback{};
};
/// Replaces each integer or text by its row of a table. The op keeps its own copy of the tensors.
FEEDLINE_API OpPtr lookup(const LookupOptions& options);

/// Decodes the bytes of a .npy file, and converts the array to the type of `feature`. Without
/// `feature`, `map` reads the first 100 samples to find the type and the shape.
FEEDLINE_API OpPtr decode_npy(const std::optional<Feature>& feature = std::nullopt);

/// The same for the bytes that `tf.io.serialize_tensor` writes.
FEEDLINE_API OpPtr decode_tensor_proto(const std::optional<Feature>& feature = std::nullopt);

}  // namespace feedline::array
