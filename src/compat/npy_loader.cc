#include <feedline/compat/npy_loader.h>

#include <algorithm>

#include "containers/array/npy.h"
#include "core/error.h"
#include "core/half.h"
#include "core/strided.h"
#include "storage/source.h"

namespace feedline::compat {
namespace {

using Failure = std::runtime_error;

constexpr std::size_t kAxes = 6;

/// With trailing 1s, up to `kAxes` axes.
Shape extended(Shape shape) {
  while (shape.rank() < kAxes) shape.push_back(1);
  return shape;
}

/// Without trailing 1s.
Shape trimmed(const Shape& shape) {
  std::size_t rank = kAxes;
  const Shape whole = extended(shape);
  while (rank > 1 && whole[rank - 1] == 1) --rank;
  return Shape(std::span(whole.begin(), rank));
}

/// Values for the axes of a file in `layout`, in the order of the other layout's axes.
Shape permuted(Shape values, DataLayout layout) {
  std::int64_t* const first = &values[0];
  std::rotate(first, first + (layout == DataLayout::NCHW ? 2 : 1), first + 3);
  return values;
}

Shape innermost_first_strides(const Shape& shape, std::size_t item_bytes) {
  return reversed(dense_strides(reversed(shape), item_bytes));
}

DType dtype_for(DataType type) {
  switch (type) {
    case DataType::QASYMM8: return DType::uint8;
    case DataType::S32: return DType::int32;
    case DataType::F16: return DType::float16;
    case DataType::F32: return DType::float32;
    default: throw Failure("The tensor's type must be QASYMM8, S32, F32 or F16");
  }
}

void check_shapes(const Shape& file, const Shape& tensor) {
  if (file == tensor) return;
  fail<Failure>("Tensor {} mismatch: the tensor is {}, but the file fills {}, innermost axis first",
                trimmed(file).rank() == trimmed(tensor).rank() ? "dimensions" : "ranks",
                to_string(trimmed(tensor)), to_string(trimmed(file)));
}

}  // namespace

struct NPYLoader::File {
  File(const std::string& name, DataLayout file_layout)
      : path(name),
        source(*make_file_system(), name),
        array(media::read_npy_header(source.size(), reading())),
        layout(file_layout) {
    if (array.shape.rank() > kAxes)
      fail<DataError>("it has {} axes, but a tensor has {} at most", array.shape.rank(), kAxes);
  }

  media::ReadBytes reading() const {
    return [this](std::int64_t offset, std::span<std::byte> out) { source.read(offset, out); };
  }

  void check_holds(std::int64_t count, DType dtype) const {
    const std::int64_t bytes_left = is_consumed ? 0 : source.size() - array.offset;
    if (is_consumed || count > bytes_left / static_cast<std::int64_t>(item_size(dtype))) {
      fail<Failure>("Not enough data in file: {} has {} bytes left for {} elements of {}", path,
                    bytes_left, count, to_string(dtype));
    }
    const bool narrows = array.dtype == DType::float32 && dtype == DType::float16;
    if ((array.dtype != dtype && !narrows) || (array.big_endian && dtype != DType::uint8)) {
      fail<Failure>("Typestrings mismatch: {} holds {}{}, and the tensor {}", path,
                    array.big_endian ? "big-endian " : "", to_string(array.dtype),
                    to_string(dtype));
    }
  }

  /// In C order.
  void read(std::byte* out) const {
    media::require_complete(array, source.size());
    media::read_region(array, media::Region::whole(array.shape), reading(),
                       {out, static_cast<std::size_t>(array.bytes())});
  }

  Tensor read_as(DType dtype) const {
    Tensor stored = Tensor::empty(array.dtype, array.shape);
    read(stored.data());
    if (dtype == array.dtype) return stored;
    Tensor halves = Tensor::empty(dtype, array.shape);
    std::ranges::transform(stored.span<float>(), reinterpret_cast<Float16*>(halves.data()),
                           [](float value) { return Float16(value); });
    return halves;
  }

  std::string path;
  storage::Source source;
  media::StoredArray array;
  DataLayout layout;
  bool is_consumed = false;
};

NPYLoader::NPYLoader() = default;
NPYLoader::NPYLoader(NPYLoader&&) noexcept = default;
NPYLoader& NPYLoader::operator=(NPYLoader&&) noexcept = default;
NPYLoader::~NPYLoader() = default;

void NPYLoader::open(const std::string& npy_filename, DataLayout file_layout) {
  if (is_open()) fail<Failure>("The loader already has {} open", file_->path);
  try {
    file_ = std::make_unique<File>(npy_filename, file_layout);
  } catch (const IoError& error) {
    fail<Failure>("Failed to load binary data from {}", error.what());
  } catch (const Error& error) {
    fail<Failure>("Accessing {}: {}", npy_filename, error.what());
  }
}

NPYLoader::File& NPYLoader::opened() const {
  if (!is_open()) throw Failure("No file is open: call open first");
  return *file_;
}

bool NPYLoader::is_fortran() const { return is_open() && file_->array.fortran_order; }

void NPYLoader::init_tensor(TensorView& tensor, DataType dt) const {
  const File& file = opened();
  if (dt != DataType::F32) throw Failure("init_tensor takes only the type F32");
  tensor = {trimmed(reversed(file.array.shape)), dt};
}

void NPYLoader::fill_tensor(const TensorView& tensor) {
  File& file = opened();
  const DType dtype = dtype_for(tensor.data_type);
  if (tensor.data == nullptr) throw Failure("The tensor is not allocated");
  if (tensor.shape.rank() > kAxes || !tensor.shape.is_fixed() ||
      (tensor.strides.rank() != 0 && tensor.strides.rank() != tensor.shape.rank())) {
    fail<Failure>("A tensor has up to {} extents and a stride for each, not {} and {}", kAxes,
                  to_string(tensor.shape), to_string(tensor.strides));
  }
  file.check_holds(tensor.shape.elements(), dtype);

  const Shape shape = extended(tensor.shape);
  const Shape stored = extended(reversed(file.array.shape));
  const bool permutes = tensor.data_layout != file.layout &&
                        std::max(trimmed(shape).rank(), trimmed(stored).rank()) > 2;
  check_shapes(permutes ? permuted(stored, file.layout) : stored, shape);
  const Shape dense = innermost_first_strides(stored, item_size(dtype));
  const Shape from = permutes ? permuted(dense, file.layout) : dense;
  Shape into = innermost_first_strides(shape, item_size(dtype));
  for (std::size_t axis = 0; axis < tensor.strides.rank(); ++axis) {
    if (shape[axis] > 1) into[axis] = tensor.strides[axis];
  }

  auto* const out = static_cast<std::byte*>(tensor.data);
  try {
    if (!permutes && into == dense && dtype == file.array.dtype) {
      file.read(out);
    } else {
      copy_strided(reversed(shape), item_size(dtype), file.read_as(dtype).data(), reversed(from),
                   out, reversed(into));
    }
  } catch (const Error& error) {
    fail<Failure>("Loading NPY file: {}: {}", file.path, error.what());
  }
  file.is_consumed = true;
}

}  // namespace feedline::compat
