#include "formats/hdf5/dataset.h"

#include <algorithm>

#include "containers/array/contiguous.h"
#include "core/bytes.h"
#include "formats/hdf5/chunks.h"
#include "formats/hdf5/heaps.h"

namespace feedline::hdf5 {
namespace {

using arrays::NumberArrayPtr;

// References on a server up to this size are fetched at once, and not with a request for each row.
constexpr std::int64_t kMostFetchedReferenceBytes = std::int64_t{64} << 20;
constexpr std::int64_t kMostPlannedReferences = 1024;

enum class Layout : std::uint8_t { compact, contiguous, chunked, mapped };

/// Strings and vectors of any length.
class HeapStrings final : public arrays::CellArray {
 public:
  HeapStrings(FilePtr file, const Datatype& type, NumberArrayPtr references)
      : CellArray(type.dtype, std::move(references)),
        file_(std::move(file)),
        items_{.dtype = type.dtype == DType::text ? DType::uint8 : type.dtype,
               .big_endian = type.big_endian} {}

  void plan(arrays::RowNumber row, ReadPlan& reads) const override {
    const arrays::Region box = cells().region_of(row);
    const std::int64_t width = box.shape[shape().rank()];
    if (box.shape.elements() > kMostPlannedReferences * width) return;
    const Tensor references = cells().read(box);
    for (Cursor rest = file_->cursor(as_text(references.bytes())); !rest.rest().empty();
         rest.skip(width))
      HeapReference::parse(rest).plan(*file_, item_size(items_.dtype), reads);
  }

 private:
  std::string decode(std::string_view cell, const storage::Gatherer* /*gatherer*/) const override {
    std::string items =
        HeapReference::parse(file_->cursor(cell)).read(*file_, item_size(items_.dtype));
    media::make_native(items_, std::as_writable_bytes(std::span(items)));
    return items;
  }

  FilePtr file_;
  media::StoredArray items_;
};

/// Elements of any type as numbers: one that is no number is its bytes, on a further axis.
media::StoredArray as_numbers(const Datatype& type, Shape shape) {
  const bool is_number = type.kind == Datatype::Kind::number;
  for (const std::int64_t extent : is_number ? type.axes : Shape{type.bytes})
    shape.push_back(extent);
  return {is_number ? type.dtype : DType::uint8, shape, 0, is_number && type.big_endian};
}

Tensor native_copy(const media::StoredArray& numbers, std::string_view bytes) {
  if (numbers.bytes() > std::ssize(bytes)) fail<DataError>("its header lacks some of its elements");
  Tensor copy = Tensor::copy_of(numbers.dtype, numbers.shape, bytes.data());
  media::make_native(numbers, copy.bytes());
  return copy;
}

arrays::ArrayPtr with_type(const FilePtr& file, const Datatype& type, NumberArrayPtr numbers) {
  switch (type.kind) {
    case Datatype::Kind::padded_string:
      return arrays::padded_strings(std::move(numbers), type.padding);
    case Datatype::Kind::heap_reference:
      return std::make_shared<HeapStrings>(file, type, std::move(numbers));
    default: return numbers;
  }
}

class DatasetOpener {
 public:
  explicit DatasetOpener(const Object& dataset)
      : dataset_(dataset),
        file_(dataset.file()),
        identity_(file_->key("dataset", dataset.address())) {
    const std::string type = dataset.get(MessageType::datatype);
    Cursor body = file_->cursor(type);
    type_ = parse_datatype(body);
    space_ = parse_dataspace(file_->cursor(dataset.get(MessageType::dataspace)));
    numbers_ = as_numbers(type_, space_.shape);
  }

  arrays::ArrayPtr open() const {
    if (dataset_.has(MessageType::external_files))
      fail<DataError>("external storage, in files of raw bytes, is not supported");
    const std::string layout = dataset_.get(MessageType::layout);
    Cursor body = file_->cursor(layout);
    const int version = body.u8();
    if (version < 1 || version > 5)
      fail<DataError>("version {} of the layout is not supported", version);
    return with_type(file_, type_,
                     version < 3 ? open_oldest_layout(body) : open_layout(body, version));
  }

 private:
  NumberArrayPtr open_layout(Cursor body, int version) const {
    switch (static_cast<Layout>(body.u8())) {
      case Layout::compact: return compact(body.take(body.u16()));
      case Layout::contiguous: {
        const Address address = body.address();
        check(address == kUndefined || body.length() >= numbers_.bytes(), "layout",
              dataset_.address());
        return contiguous(address);
      }
      case Layout::chunked: break;
      case Layout::mapped:
        fail<DataError>("a virtual dataset is not supported: open the files that it maps");
      default: check(false, "layout", dataset_.address());
    }
    if (version == 3) {
      const std::size_t axes = body.u8();
      const Address root = body.address();
      const Grid grid = parse_grid(body, axes, 4);
      return chunked(grid, old_chunk_index(grid, root), false);
    }
    const int flags = body.u8();
    const std::size_t axes = body.u8();
    const std::size_t width = body.u8();
    const Grid grid = parse_grid(body, axes, width);
    return chunked(grid, parse_chunk_index(grid, body, (flags & 2) != 0), (flags & 1) != 0);
  }

  NumberArrayPtr open_oldest_layout(Cursor body) const {
    const std::size_t axes = body.u8();
    const auto layout = static_cast<Layout>(body.u8());
    body.skip(5);
    if (layout == Layout::compact) return compact(body.take(body.skip(4 * axes).u32()));
    const Address address = body.address();
    if (layout == Layout::contiguous) return contiguous(address);
    const Grid grid = parse_grid(body, axes, 4);
    return chunked(grid, old_chunk_index(grid, address), false);
  }

  /// A chunk's extents are followed by the size of an element.
  Grid parse_grid(Cursor& body, std::size_t axes, std::size_t width) const {
    check(axes == space_.shape.rank() + 1, "layout", dataset_.address());
    arrays::ChunkFormat format{.shape = space_.shape};
    while (format.chunk_shape.rank() + 1 < axes)
      format.chunk_shape.push_back(static_cast<std::int64_t>(body.number(width)));
    check(std::cmp_equal(body.number(width), type_.bytes), "layout", dataset_.address());
    format.check(type_.bytes);
    return {file_, space_, format.chunk_shape, format.chunk_shape.elements() * type_.bytes};
  }

  NumberArrayPtr compact(std::string_view bytes) const {
    return arrays::in_memory(native_copy(numbers_, bytes), identity_);
  }

  NumberArrayPtr contiguous(Address address) const {
    if (address == kUndefined) return arrays::constant_array(numbers_.shape, fill(), identity_);
    const storage::Source& source = file_->source();
    NumberArrayPtr array =
        arrays::contiguous_array(source.part(address, numbers_.bytes()), numbers_);
    const bool is_fetched = type_.kind == Datatype::Kind::heap_reference && source.is_remote() &&
                            numbers_.bytes() <= kMostFetchedReferenceBytes;
    return is_fetched ? arrays::in_memory(array->read(array->region_of({})), identity_) : array;
  }

  NumberArrayPtr chunked(const Grid& grid, ChunkIndex index, bool has_plain_edges) const {
    return std::make_shared<arrays::ChunkedArray>(
        arrays::ChunkFormat{.dtype = numbers_.dtype,
                            .shape = numbers_.shape,
                            .chunk_shape = as_numbers(type_, grid.chunk_shape).shape,
                            .big_endian = numbers_.big_endian,
                            .filters = read_filters(dataset_),
                            .fill = fill()},
        open_chunks(dataset_, grid, std::move(index), has_plain_edges));
  }

  /// Empty if the dataset has none.
  std::string fill_bytes() const {
    constexpr int kHasValue = 0x20;
    const std::optional<std::string> newer = dataset_.find(MessageType::fill_value);
    const std::string message =
        newer ? *newer : dataset_.find(MessageType::old_fill_value).value_or("");
    Cursor body = file_->cursor(message);
    if (message.empty() ||
        (newer && (body.u8() < 3 ? body.skip(2).u8() : body.u8() & kHasValue) == 0))
      return {};
    const std::int64_t size = body.size(4);
    return size > 0 ? std::string(body.take(size)) : "";
  }

  Tensor fill() const {
    const std::string bytes = fill_bytes();
    if (bytes.find_first_not_of('\0') == std::string::npos) return arrays::zero_of(numbers_.dtype);
    if (type_.axes.rank() > 1) fail<DataError>("a fill value with several axes is not supported");
    return native_copy(as_numbers(type_, {}), bytes);
  }

  const Object& dataset_;
  FilePtr file_;
  std::uint64_t identity_;
  Datatype type_;
  Dataspace space_;
  media::StoredArray numbers_;
};

}  // namespace

arrays::ArrayPtr open_dataset(const Object& dataset) { return DatasetOpener(dataset).open(); }

arrays::ArrayPtr array_of_bytes(const Object& object, const Datatype& type, const Shape& shape,
                                std::string_view bytes) {
  return with_type(object.file(), type,
                   arrays::in_memory(native_copy(as_numbers(type, shape), bytes)));
}

}  // namespace feedline::hdf5
