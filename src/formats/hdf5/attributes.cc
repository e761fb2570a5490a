#include "formats/hdf5/attributes.h"

#include <array>
#include <map>

#include "formats/hdf5/btree.h"
#include "formats/hdf5/dataset.h"
#include "formats/hdf5/heaps.h"

namespace feedline::hdf5 {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
Value to_value(const Tensor& values) {
  const bool is_text = values.dtype() == DType::text;
  if (values.shape().rank() > 0) {
    Value::List items;
    for (std::int64_t nth = 0; values.shape().elements() > 0 && nth < values.shape()[0]; ++nth)
      items.push_back(is_text ? std::string(values.string(nth)) : to_value(values.row(nth)));
    return items;
  }
  if (is_text) return std::string(values.string());
  if (values.dtype() == DType::boolean) return values.item<bool>();
  if (is_float(values.dtype())) return values.to(DType::float64).item<double>();
  return values.to(DType::int64).item<std::int64_t>();
}

void add_attribute(const Object& object, std::string_view message,
                   std::map<std::string, Value>& found) try {
  const File& file = *object.file();
  Cursor body = file.cursor(message);
  const int version = body.u8();
  const bool has_shared_parts = body.u8() != 0 && version > 1;
  const std::array<int, 3> sizes = {body.u16(), body.u16(), body.u16()};
  body.skip(version > 2 ? 1 : 0);
  const auto part = [&](std::size_t nth) {
    return file.cursor(body.take(version == 1 ? (sizes[nth] + 7) / 8 * 8 : sizes[nth]));
  };
  const std::string name(part(0).name());
  Cursor type_part = part(1);
  if (has_shared_parts) return;
  const Datatype type = parse_datatype(type_part);
  const Shape shape = parse_dataspace(part(2)).shape;
  const arrays::ArrayPtr array = array_of_bytes(object, type, shape, body.rest());

  const Schema::Entry field{name, array->feature(false)};
  if (field.value.dtype != DType::text && type.kind != Datatype::Kind::number) return;
  Slot slot(field);
  array->write({}, nullptr, slot);
  found[name] = to_value(slot.take());
} catch (const DataError&) {
  return;  // No sample depends on it.
}

}  // namespace

Value::Map read_attributes(const Object& object) {
  const FilePtr& file = object.file();
  std::map<std::string, Value> found;
  for (const std::string_view message : object.all(MessageType::attribute))
    add_attribute(object, message, found);
  if (const std::optional<std::string> message = object.find(MessageType::attribute_info)) {
    Cursor info = file->cursor(*message);
    const bool has_order = (info.skip(1).u8() & 1) != 0;
    if (const Address header = info.skip(has_order ? 2 : 0).address(); header != kUndefined) {
      const FractalHeap heap(file, header);
      for (const std::string& record : BTree(file, info.address()).records())
        add_attribute(object, heap.find(record).value_or(""), found);
    }
  }
  Value::Map attributes;
  for (auto& [name, value] : found) attributes.append(name, std::move(value));
  return attributes;
}

}  // namespace feedline::hdf5
