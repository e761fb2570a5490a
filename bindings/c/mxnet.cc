#include <feedline/compat/data_iter.h>
#include <feedline/compat/mxnet.h>

#include <algorithm>
#include <array>

#include "boundary.h"

using namespace feedline;
using namespace feedline::c;
using compat::DataIter;
using compat::NDArray;

namespace {

/// MXNet's handles are all void*, so each knows its own kind.
struct Handle {
  virtual ~Handle() = default;
};

template <class T>
struct HandleTo final : Handle {
  explicit HandleTo(T held) : value(std::move(held)) {}

  T value;
};

template <class T>
void* new_handle(T value) {
  return static_cast<Handle*>(new HandleTo<T>(std::move(value)));
}

template <class T>
HandleTo<T>& checked(void* handle) {
  const std::string kind = std::is_same_v<T, DataIter> ? "DataIterHandle" : "NDArrayHandle";
  if (handle == nullptr) throw OptionError("the " + kind + " is NULL");
  auto* own = dynamic_cast<HandleTo<T>*>(static_cast<Handle*>(handle));
  if (own == nullptr) throw OptionError("the handle is no " + kind);
  return *own;
}

DataIter& iterator(DataIterHandle handle) { return checked<DataIter>(handle).value; }
const NDArray& array(NDArrayHandle handle) { return checked<NDArray>(handle).value; }

void* new_copy(const Tensor& tensor, const Shape& shape) {
  return new_handle(NDArray{shape, tensor.clone()});
}

struct Creator {
  const compat::DataIterInfo* info;
  std::vector<const char*> names{};
  std::vector<const char*> types{};
  std::vector<const char*> helps{};
};

std::vector<DataIterCreator>& creators() {
  static auto* const all = [] {
    auto* handles = new std::vector<DataIterCreator>;
    for (const compat::DataIterInfo& info : compat::data_iters()) {
      Creator creator{&info};
      for (const auto& parameter : info.parameters) {
        creator.names.push_back(parameter.name.c_str());
        creator.types.push_back(parameter.type.c_str());
        creator.helps.push_back(parameter.help.c_str());
      }
      handles->push_back(new_handle(std::move(creator)));
    }
    return handles;
  }();
  return *all;
}

Creator& creator_of(DataIterCreator handle) {
  if (std::ranges::find(creators(), handle) == creators().end())
    throw OptionError("the DataIterCreator is not one that MXListDataIters gave");
  return checked<Creator>(handle).value;
}

template <class Work>
int call(const Work& work) noexcept {
  return guarded(work) == FL_OK ? 0 : -1;
}

template <class T, class Make>
int result(T* place, const Make& make) noexcept {
  return call([&] { produce(place, make); });
}

template <class T>
int get_shape(NDArrayHandle handle, T* rank, const T** extents) {
  thread_local std::array<T, Shape::kMaxRank> scratch;
  return call([&] {
    const Shape& shape = array(handle).shape;
    if (std::ranges::any_of(shape, [](std::int64_t extent) { return !std::in_range<T>(extent); }))
      throw OptionError("the shape " + to_string(shape) + " does not fit 32 bits");
    std::ranges::copy(shape, scratch.begin());
    store(rank, static_cast<T>(shape.rank()), extents, scratch.data());
  });
}

template <class T>
int free_handle(void* handle) {
  return call([&] {
    if (handle != nullptr) delete &checked<T>(handle);
  });
}

}  // namespace

const char* MXGetLastError() { return last_error.c_str(); }

int MXListDataIters(uint32_t* out_size, DataIterCreator** out_array) {
  return call([&] { store(out_size, creators().size(), out_array, creators().data()); });
}

int MXDataIterGetIterInfo(DataIterCreator creator, const char** name, const char** description,
                          uint32_t* num_args, const char*** arg_names, const char*** arg_type_infos,
                          const char*** arg_descriptions) {
  return call([&] {
    Creator& own = creator_of(creator);
    store(name, own.info->name.c_str(), description, own.info->description.c_str());
    store(num_args, own.names.size(), arg_names, own.names.data());
    store(arg_type_infos, own.types.data(), arg_descriptions, own.helps.data());
  });
}

int MXDataIterCreateIter(DataIterCreator handle, uint32_t num_param, const char** keys,
                         const char** vals, DataIterHandle* out) {
  return result(out, [&] {
    Named<std::string> parameters;
    for (uint32_t i = 0; i < num_param; ++i) {
      const char* key = given(given(keys, "keys")[i], "a key");
      parameters.set(key, given(given(vals, "vals")[i], std::string("the value of ") + key));
    }
    return new_handle(DataIter(creator_of(handle).info->name, parameters));
  });
}

int MXDataIterFree(DataIterHandle handle) { return free_handle<DataIter>(handle); }

int MXDataIterNext(DataIterHandle handle, int* out) {
  return result(out, [&] { return iterator(handle).Next() ? 1 : 0; });
}

int MXDataIterBeforeFirst(DataIterHandle handle) {
  return call([&] { iterator(handle).BeforeFirst(); });
}

int MXDataIterGetData(DataIterHandle handle, NDArrayHandle* out) {
  return result(out, [&] { return new_handle(iterator(handle).Value().data); });
}

int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle* out) {
  return result(out, [&] { return new_handle(iterator(handle).Value().label); });
}

int MXDataIterGetIndex(DataIterHandle handle, uint64_t** out_index, uint64_t* out_size) {
  return call([&] {
    const std::vector<std::uint64_t>& index = iterator(handle).Value().index;
    store(out_index, const_cast<uint64_t*>(index.data()), out_size, index.size());
  });
}

int MXDataIterGetPadNum(DataIterHandle handle, int* pad) {
  return result(pad, [&] { return iterator(handle).Value().pad; });
}

int MXNDArrayGetShape(NDArrayHandle handle, uint32_t* out_dim, const uint32_t** out_pdata) {
  return get_shape(handle, out_dim, out_pdata);
}

int MXNDArrayGetShapeEx(NDArrayHandle handle, int* out_dim, const int** out_pdata) {
  return get_shape(handle, out_dim, out_pdata);
}

int MXNDArrayGetDType(NDArrayHandle handle, int* out_dtype) {
  using enum DType;
  static constexpr std::array kByCode = {float32, float64, float16, uint8, int32, int8, int64};
  return result(out_dtype, [&] {
    return static_cast<int>(std::ranges::find(kByCode, array(handle).values.dtype()) -
                            kByCode.begin());
  });
}

int MXNDArrayGetContext(NDArrayHandle handle, int* out_dev_type, int* out_dev_id) {
  return call([&] {
    array(handle);
    store(out_dev_type, 1, out_dev_id, 0);
  });
}

int MXNDArrayGetData(NDArrayHandle handle, void** out_pdata) {
  return result(out_pdata, [&] { return array(handle).values.data(); });
}

int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void* data, size_t size) {
  return call([&] {
    const NDArray& from = array(handle);
    if (from.columns)
      throw OptionError("the array is sparse: use MXNDArrayGetDataNDArray and GetAuxNDArray");
    if (std::cmp_not_equal(size, from.shape.elements())) {
      throw OptionError("size is " + std::to_string(size) + ", but the array has " +
                        std::to_string(from.shape.elements()) + " elements");
    }
    if (size > 0)
      std::ranges::copy(from.values.bytes(), static_cast<std::byte*>(given(data, "data")));
  });
}

int MXNDArrayWaitToRead(NDArrayHandle handle) {
  return call([&] { array(handle); });
}

int MXNDArrayFree(NDArrayHandle handle) { return free_handle<NDArray>(handle); }

int MXNDArrayGetStorageType(NDArrayHandle handle, int* out_storage_type) {
  return result(out_storage_type, [&] { return array(handle).columns ? 2 : 0; });
}

int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle* out) {
  return result(out, [&] {
    const NDArray& from = array(handle);
    return new_copy(from.values, from.columns ? from.values.shape() : from.shape);
  });
}

int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle* out) {
  return result(out, [&] {
    const NDArray& from = array(handle);
    if (!from.columns || i > 1)
      throw OptionError("only a CSR array has auxiliary arrays, numbers 0 and 1");
    const Tensor& part = i == 0 ? from.row_starts : from.columns;
    return new_copy(part, part.shape());
  });
}
