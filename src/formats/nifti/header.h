#pragma once

#include <feedline/tensor.h>

#include <string_view>

#include "containers/array/stored.h"

namespace feedline::nifti {

/// The longer of the two versions' headers.
inline constexpr std::int64_t kMostHeaderBytes = 540;

struct Header {
  /// In Fortran order. With colours, those are its first axis.
  media::StoredArray voxels;
  bool has_colors = false;
  /// The voxels are in an .img file beside the header.
  bool is_pair = false;
  double slope = 1;
  double intercept = 0;
  /// float64 (4, 4), from a voxel's indices to its place in the scanner.
  Tensor affine;
};

bool is_nifti(std::string_view head);

/// Version 1 or 2, in either byte order. Throws a DataError.
Header parse_header(std::string_view head);

}  // namespace feedline::nifti
