#include <feedline/cuda.h>

#include "handles.h"
#include "options.h"

using namespace feedline;
using namespace feedline::c;

namespace {

std::size_t checked_position(std::int64_t position, std::size_t count, const std::string& kind) {
  if (position >= 0 && std::cmp_less(position, count)) return position;
  throw IndexError("no " + kind + " " + std::to_string(position) + " of " + std::to_string(count));
}

const Column& column_of(const fl_batch* batch, const char* field) {
  return of(batch).columns()[given(field, "the field")];
}

}  // namespace

fl_status fl_batch_size(const fl_batch* batch, int64_t* rows) {
  return result(rows, [&] { return of(batch).size(); });
}

fl_status fl_batch_field_count(const fl_batch* batch, int64_t* count) {
  return result(count, [&] { return std::ssize(of(batch).columns()); });
}

fl_status fl_batch_field(const fl_batch* batch, int64_t position, const char** name,
                         int64_t* items) {
  return guarded([&] {
    const Named<Column>& columns = of(batch).columns();
    const auto& field = columns.at(checked_position(position, columns.size(), "field"));
    const auto* list = std::get_if<std::vector<Tensor>>(&field.value);
    store(name, field.name.c_str(), items, list != nullptr ? std::ssize(*list) : -1);
  });
}

fl_status fl_batch_tensor(const fl_batch* batch, const char* field, fl_tensor** tensor) {
  return result(tensor, [&] {
    if (const auto* single = std::get_if<Tensor>(&column_of(batch, field)))
      return new fl_tensor{*single};
    throw OptionError(std::string("field '") + field +
                      "' is a list: use fl_batch_item, or the loader's option pad");
  });
}

fl_status fl_batch_item(const fl_batch* batch, const char* field, int64_t position,
                        fl_tensor** tensor) {
  return result(tensor, [&] {
    const Column& column = column_of(batch, field);
    if (const auto* list = std::get_if<std::vector<Tensor>>(&column))
      return new fl_tensor{(*list)[checked_position(position, list->size(), "item")]};
    return new fl_tensor{std::get<Tensor>(column).row(position)};
  });
}

fl_status fl_batch_index(const fl_batch* batch, fl_tensor** tensor) {
  return result(tensor, [&] { return new fl_tensor{of(batch).index()}; });
}

fl_status fl_batch_valid(const fl_batch* batch, fl_tensor** tensor) {
  return result(tensor, [&] { return new fl_tensor{of(batch).valid()}; });
}

void fl_batch_free(fl_batch* batch) { delete batch; }

fl_status fl_tensor_dtype(const fl_tensor* tensor, const char** dtype) {
  // The names are literals, so a NUL follows each.
  return result(dtype, [&] { return to_string(of(tensor).dtype()).data(); });
}

fl_status fl_tensor_shape(const fl_tensor* tensor, int* rank, const int64_t** extents) {
  return guarded([&] {
    const Shape& shape = of(tensor).shape();
    store(rank, static_cast<int>(shape.rank()), extents, shape.begin());
  });
}

fl_status fl_tensor_device(const fl_tensor* tensor, const char** kind, int* id) {
  return guarded([&] {
    const Device device = of(tensor).device();
    store(kind, device.kind == Device::Kind::cpu ? "cpu" : "cuda", id, device.id);
  });
}

fl_status fl_tensor_data(const fl_tensor* tensor, void** data, int64_t* bytes) {
  return guarded([&] {
    if (is_string(of(tensor).dtype()))
      throw OptionError("the tensor holds strings: use fl_tensor_string");
    store(data, of(tensor).data(), bytes, std::ssize(of(tensor).bytes()));
  });
}

fl_status fl_tensor_string(const fl_tensor* tensor, int64_t position, const char** data,
                           int64_t* bytes) {
  return guarded([&] {
    const std::string_view string = of(tensor).string(position);
    store(data, string.data(), bytes, std::ssize(string));
  });
}

fl_status fl_tensor_to_dlpack(const fl_tensor* tensor, fl_options options,
                              DLManagedTensor** managed) {
  return result(managed, [&] {
    std::int64_t stream = 0;
    OptionReader(options).read("stream", stream).finish();
    cuda::use_on(of(tensor), std::max<std::int64_t>(stream, 0));
    return of(tensor).to_dlpack();
  });
}

void fl_tensor_free(fl_tensor* tensor) { delete tensor; }
