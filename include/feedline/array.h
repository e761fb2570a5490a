#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/op.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// Ops on arrays of any kind, which follow NumPy. An axis counts from the end if it is negative.
namespace feedline::array {

/// Takes an array's bytes as `dtype` and `shape`, in which one extent may be kVariable.
FEEDLINE_API OpPtr view(DType dtype, const Shape& shape = {kVariable});

struct SliceOptions {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
  int axis = 0;
};
/// Python's `start:stop:step`, along one axis.
FEEDLINE_API OpPtr slice(const SliceOptions& options);

/// Floats are cut towards zero on the way to an integer type. A value that it cannot hold is a
/// DataError.
FEEDLINE_API OpPtr cast(DType dtype);

/// Without `axes`, reverses them.
FEEDLINE_API OpPtr transpose(const std::vector<int>& axes = {});

/// Keeps the type. A sum that an integer type cannot hold is a DataError.
FEEDLINE_API OpPtr add(double value);

struct LookupOptions {
  /// Integers, or a list of text. Without them, the values' positions.
  Tensor keys{};
  /// A row for each key.
  Tensor values;
  /// For keys that are not there, which otherwise are a DataError.
  Tensor fallback{};
};
/// Replaces each integer or text by its row of a table.
FEEDLINE_API OpPtr lookup(const LookupOptions& options);

/// The array in the bytes of a .npy file. What `feature` leaves open comes from the first 100
/// samples.
FEEDLINE_API OpPtr decode_npy(const std::optional<Feature>& feature = std::nullopt);

}  // namespace feedline::array
