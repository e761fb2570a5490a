#include "formats/nifti/header.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"

namespace feedline::nifti {
namespace {

/// Where a version keeps each part of its header.
struct Version {
  std::int32_t size;
  char digit;
  std::size_t magic, dim, datatype, pixdim, vox_offset, slope, qform_code, quaternion, srow;
};

constexpr auto kVersions =
    std::to_array<Version>({{348, '1', 344, 40, 70, 76, 108, 112, 252, 256, 280},
                            {540, '2', 4, 16, 12, 104, 168, 176, 344, 352, 400}});

struct VoxelType {
  int code;
  DType dtype;
  int colors = 0;
};

constexpr auto kVoxelTypes = std::to_array<VoxelType>({{2, DType::uint8},
                                                       {4, DType::int16},
                                                       {8, DType::int32},
                                                       {16, DType::float32},
                                                       {32, DType::complex64},
                                                       {64, DType::float64},
                                                       {128, DType::uint8, 3},
                                                       {256, DType::int8},
                                                       {512, DType::uint16},
                                                       {768, DType::uint32},
                                                       {1024, DType::int64},
                                                       {1280, DType::uint64},
                                                       {1792, DType::complex128},
                                                       {2304, DType::uint8, 4}});

const Version* version_of(std::string_view head) {
  const auto* found = std::ranges::find_if(kVersions, [&](const Version& version) {
    if (std::ssize(head) < version.size) return false;
    const auto size = load<std::uint32_t>(head);
    const std::string_view magic = head.substr(version.magic, 4);
    return (std::cmp_equal(size, version.size) ||
            std::cmp_equal(__builtin_bswap32(size), version.size)) &&
           magic[0] == 'n' && (magic[1] == '+' || magic[1] == 'i') && magic[2] == version.digit &&
           magic[3] == '\0';
  });
  return found != kVersions.end() ? found : nullptr;
}

/// The numbers of a header, which version 2 has made wider.
class Numbers {
 public:
  Numbers(std::string_view head, const Version& version)
      : head_(head),
        is_wide_(version.digit == '2'),
        is_swapped_(load<std::int32_t>(head) != version.size) {}

  bool is_swapped() const { return is_swapped_; }

  /// The nth of those that start at `offset`.
  template <class Narrow, class Wide>
  Wide get(std::size_t offset, std::size_t nth = 0) const {
    return is_wide_ ? at<Wide>(offset, nth) : at<Narrow>(offset, nth);
  }
  double real(std::size_t offset, std::size_t nth = 0) const {
    return get<float, double>(offset, nth);
  }

  template <class T>
  T at(std::size_t offset, std::size_t nth = 0) const {
    auto bytes = load<std::array<char, sizeof(T)>>(head_, offset + (nth * sizeof(T)));
    if (is_swapped_) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

 private:
  std::string_view head_;
  bool is_wide_;
  bool is_swapped_;
};

void parse_voxels(const Numbers& numbers, const Version& version, Header& header) {
  const int code = numbers.at<std::int16_t>(version.datatype);
  const auto* type = std::ranges::find(kVoxelTypes, code, &VoxelType::code);
  if (type == kVoxelTypes.end()) {
    fail<DataError>("its datatype {}{} is not supported", code,
                    code == 1      ? " (bits)"
                    : code == 1536 ? " (float128)"
                    : code == 2048 ? " (complex256)"
                                   : "");
  }
  const auto dim = [&](std::size_t nth) {
    return numbers.get<std::int16_t, std::int64_t>(version.dim, nth);
  };
  if (dim(0) < 1 || dim(0) > 7) fail<DataError>("the header is damaged: it has {} axes", dim(0));
  header.has_colors = type->colors > 0;
  header.voxels = {type->dtype, header.has_colors ? Shape{type->colors} : Shape(), 0,
                   numbers.is_swapped(), true};
  for (std::int64_t axis = 1; axis <= dim(0); ++axis) header.voxels.shape.push_back(dim(axis));

  const double offset = version.digit == '1'
                            ? numbers.at<float>(version.vox_offset)
                            : static_cast<double>(numbers.at<std::int64_t>(version.vox_offset));
  // Four bytes after the header tell of extensions. Some writers leave the offset at 0.
  const int earliest = header.is_pair ? 0 : version.size + 4;
  if (offset != 0 && !(offset >= earliest && offset < 0x1p53))
    fail<DataError>("the header is damaged: the voxels cannot start at byte {}", offset);
  header.voxels.offset = std::max<std::int64_t>(static_cast<std::int64_t>(offset), earliest);
}

using Affine = std::array<std::array<double, 4>, 4>;

void rotate_by_quaternion(const Numbers& numbers, const Version& version, Affine& affine) {
  const double b = numbers.real(version.quaternion, 0);
  const double c = numbers.real(version.quaternion, 1);
  const double d = numbers.real(version.quaternion, 2);
  // What is left for the first part is only rounding if it is this small.
  const double rest = 1 - ((b * b) + (c * c) + (d * d));
  const double a = rest > (version.digit == '1' ? 0x3p-23 : 0x3p-52) ? std::sqrt(rest) : 0;
  const double s = 2 / ((a * a) + (b * b) + (c * c) + (d * d));
  const std::array<std::array<double, 3>, 3> rotation = {
      {{1 - (s * ((c * c) + (d * d))), s * ((b * c) - (a * d)), s * ((b * d) + (a * c))},
       {s * ((b * c) + (a * d)), 1 - (s * ((b * b) + (d * d))), s * ((c * d) - (a * b))},
       {s * ((b * d) - (a * c)), s * ((c * d) + (a * b)), 1 - (s * ((b * b) + (c * c)))}}};
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t axis = 0; axis < 3; ++axis) affine[row][axis] = rotation[row][axis];
    affine[row][2] *= numbers.real(version.pixdim) == -1 ? -1 : 1;
    affine[row][3] = numbers.real(version.quaternion, 3 + row);
  }
}

/// As nibabel chooses it.
Tensor parse_affine(const Numbers& numbers, const Version& version) {
  const auto code = [&](std::size_t nth) {
    return numbers.get<std::int16_t, std::int32_t>(version.qform_code, nth);
  };
  const auto dim = [&](std::size_t nth) {
    return numbers.get<std::int16_t, std::int64_t>(version.dim, nth);
  };
  const auto spacing = [&](std::size_t axis) {
    const double stated = std::abs(numbers.real(version.pixdim, axis + 1));
    return stated != 0 ? stated : 1;
  };
  Affine affine{};
  affine[3][3] = 1;
  if (code(1) > 0) {
    for (std::size_t nth = 0; nth < 12; ++nth)
      affine[nth / 4][nth % 4] = numbers.real(version.srow, nth);
  } else if (code(0) > 0) {
    rotate_by_quaternion(numbers, version, affine);
    for (std::size_t nth = 0; nth < 9; ++nth) affine[nth / 3][nth % 3] *= spacing(nth % 3);
  } else {
    // Analyze's rule: the middle is the origin, and the first axis runs to the left.
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const bool exists = std::cmp_less(axis, dim(0));
      affine[axis][axis] = (axis == 0 ? -1 : 1) * (exists ? spacing(axis) : 1);
      affine[axis][3] =
          exists ? affine[axis][axis] * (1 - static_cast<double>(dim(axis + 1))) / 2 : 0;
    }
  }
  return Tensor::copy_of(DType::float64, {4, 4}, affine.data());
}

}  // namespace

bool is_nifti(std::string_view head) { return version_of(head) != nullptr; }

Header parse_header(std::string_view head) {
  const Version* version = version_of(head);
  if (version == nullptr) {
    const std::uint32_t size = head.size() >= 4 ? load<std::uint32_t>(head) : 0;
    const bool has_size = size == 348 || __builtin_bswap32(size) == 348;
    if (has_size && head.size() < 348) fail<DataError>("the header is cut short");
    fail<DataError>("not a NIfTI file: it is {}",
                    has_size ? "an Analyze header" : media::describe_content(head));
  }
  const Numbers numbers(head, *version);
  Header header;
  header.is_pair = head[version->magic + 1] == 'i';
  parse_voxels(numbers, *version, header);
  header.affine = parse_affine(numbers, *version);
  if (const double slope = numbers.real(version->slope);
      std::isfinite(slope) && slope != 0 && !header.has_colors) {
    header.slope = slope;
    header.intercept = numbers.real(version->slope, 1);
    if (!std::isfinite(header.intercept))
      fail<DataError>("the header is damaged: its intercept is {}", header.intercept);
  }
  return header;
}

}  // namespace feedline::nifti
