#include "convert.h"

#include <feedline/error.h>

#include <array>

#include "core/boxes.h"
#include "interpreter.h"

namespace feedline::python {
namespace {

using Code = nb::dlpack::dtype_code;

nb::object checked(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

nb::dlpack::dtype dlpack_type(DType dtype) {
  Code code = Code::Complex;
  if (is_float(dtype)) code = dtype == DType::bfloat16 ? Code::Bfloat : Code::Float;
  if (dtype <= DType::uint64) code = dtype >= DType::uint8 ? Code::UInt : Code::Int;
  if (dtype == DType::boolean) code = Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(item_size(dtype) * 8), 1};
}

DType from_dlpack_type(nb::dlpack::dtype type) {
  for (int i = 0; i < static_cast<int>(DType::text); ++i) {
    if (dlpack_type(static_cast<DType>(i)) == type) return static_cast<DType>(i);
  }
  throw OptionError("arrays of this dtype are not supported");
}

template <class Framework>
nb::object share_array(const Tensor& tensor, DType dtype) {
  std::array<std::size_t, Shape::kMaxRank> shape{};
  std::ranges::copy(tensor.shape(), shape.begin());
  const nb::capsule owner(new std::shared_ptr<void>(tensor.owner()), [](void* held) noexcept {
    delete static_cast<std::shared_ptr<void>*>(held);
  });
  return nb::ndarray<Framework>(tensor.data(), tensor.shape().rank(), shape.data(), owner, nullptr,
                                dlpack_type(dtype),
                                tensor.device().kind == Device::Kind::cpu ? nb::device::cpu::value
                                                                          : nb::device::cuda::value,
                                tensor.device().id)
      .cast();
}

nb::object string_to_python(const Tensor& strings, std::int64_t position, Arrays arrays) {
  const std::string_view item = strings.string(position);
  if (strings.dtype() == DType::text) return to_python(item);
  if (strings.dtype() == DType::json)
    return nb::module_::import_("json").attr("loads")(to_python(item));
  const auto offset = reinterpret_cast<const std::byte*>(item.data()) - strings.data();
  return to_python(Tensor(DType::uint8, {std::ssize(item)},
                          strings.bytes().subspan(offset, item.size()), strings.owner()),
                   arrays);
}

Tensor list_to_tensor(const nb::list& list) {
  std::vector<std::string> items;
  for (const nb::handle item : list) items.push_back(to_text(item));
  const std::vector<std::string_view> views(items.begin(), items.end());
  return Tensor::strings(nb::isinstance<nb::str>(list[0]) ? DType::text : DType::bytes, views);
}

}  // namespace

nb::str to_python(std::string_view text) {
  return nb::borrow<nb::str>(
      checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape")));
}

std::string to_text(nb::handle text) {
  const auto bytes = nb::borrow<nb::bytes>(
      nb::isinstance<nb::bytes>(text)
          ? nb::borrow(text)
          : checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

nb::object to_python(const Value& value) {
  return value.visit([]<class T>(const T& held) -> nb::object {
    if constexpr (std::is_same_v<T, Value::List>) {
      nb::list list;
      for (const Value& item : held) list.append(to_python(item));
      return list;
    } else if constexpr (std::is_same_v<T, Value::Map>) {
      nb::dict dict;
      for (const auto& [name, item] : held)
        dict[to_python(std::string_view(name))] = to_python(item);
      return dict;
    } else if constexpr (std::is_same_v<T, std::string>) {
      return to_python(std::string_view(held));
    } else if constexpr (std::is_same_v<T, std::monostate>) {
      return nb::none();
    } else {
      return nb::cast(held);
    }
  });
}

Value to_value(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
  if (nb::isinstance<nb::int_>(object)) {
    std::int64_t integer = 0;
    if (!nb::try_cast(object, integer)) throw OptionError("an integer does not fit in 64 bits");
    return integer;
  }
  if (nb::isinstance<nb::list>(object)) {
    Value::List list;
    list.reserve(nb::len(object));
    for (const nb::handle item : object) list.push_back(to_value(item));
    return list;
  }
  if (nb::isinstance<nb::dict>(object)) {
    Value::Map map;
    for (const auto [name, item] : nb::borrow<nb::dict>(object))
      map.append(to_text(name), to_value(item));
    return map;
  }
  return to_text(object);
}

nb::object share_by_dlpack(const Tensor& tensor) {
  return share_array<nb::array_api>(tensor, tensor.dtype());
}

nb::object to_python(const Tensor& tensor, Arrays arrays) {
  if (tensor.device().kind != Device::Kind::cpu)
    return nb::module_::import_("feedline._device")
        .attr("DeviceArray")(nb::cast(tensor, nb::rv_policy::copy));
  if (tensor.dtype() == DType::none) return nb::none();
  if (is_string(tensor.dtype())) {
    if (tensor.shape().rank() == 0) return string_to_python(tensor, 0, arrays);
    nb::list list;
    for (std::int64_t i = 0; i < tensor.shape()[0]; ++i)
      list.append(string_to_python(tensor, i, arrays));
    return list;
  }
  if (arrays == Arrays::dlpack) return share_by_dlpack(tensor);
  if (tensor.dtype() != DType::bfloat16) return share_array<nb::numpy>(tensor, tensor.dtype());
  return nb::module_::import_("feedline._values")
      .attr("as_bfloat16")(share_array<nb::numpy>(tensor, DType::uint16));
}

nb::object to_python(const Column& column, Arrays arrays) {
  if (const auto* stacked = std::get_if<Tensor>(&column)) return to_python(*stacked, arrays);
  nb::list list;
  for (const Tensor& item : std::get<1>(column)) list.append(to_python(item, arrays));
  return list;
}

nb::dict to_python(const Sample& sample) {
  nb::dict dict;
  for (const auto& [name, tensor] : sample) {
    nb::object value = to_python(tensor);
    if (tensor.shape().rank() == 0 && item_size(tensor.dtype()) != 0 &&
        tensor.device().kind == Device::Kind::cpu)
      value = nb::object(value[nb::tuple()]);
    dict[to_python(std::string_view(name))] = value;
  }
  return dict;
}

Tensor to_tensor(nb::handle object, Memory memory) {
  if (object.is_none()) return Tensor::none();
  if (nb::isinstance<nb::str>(object)) return Tensor::text(to_text(object));
  if (nb::isinstance<nb::dict>(object)) return Tensor::json(to_text(object["json"]));
  if (nb::isinstance<nb::list>(object)) return list_to_tensor(nb::borrow<nb::list>(object));
  if (nb::isinstance<nb::bytes>(object)) {
    const auto bytes = nb::borrow<nb::bytes>(object);
    const Tensor copy =
        Tensor::copy_of(DType::uint8, {static_cast<std::int64_t>(bytes.size())}, bytes.data());
    return {DType::bytes, {}, copy.bytes(), copy.owner()};
  }
  // NumPy cannot export bfloat16, so that comes as a tuple around its bits.
  const bool is_bfloat16 = nb::isinstance<nb::tuple>(object);
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(
      is_bfloat16 ? nb::object(object[0]) : nb::borrow(object));
  const DType dtype = is_bfloat16 ? DType::bfloat16 : from_dlpack_type(array.dtype());
  const Shape shape(std::span(array.shape_ptr(), array.ndim()));
  if (memory == Memory::copied) return Tensor::copy_of(dtype, shape, array.data());
  auto* data = static_cast<std::byte*>(const_cast<void*>(array.data()));
  return {dtype, shape, {data, array.nbytes()}, share(object)};
}

Sample to_sample(nb::handle dict, Memory memory) {
  Sample sample;
  for (const auto [name, value] : nb::borrow<nb::dict>(dict))
    sample.append(to_text(name), to_tensor(value, memory));
  return sample;
}

nb::dict schema_to_python(const Schema& schema) {
  nb::dict dict;
  for (const auto& [name, feature] : schema) {
    nb::list shape;
    for (const std::int64_t extent : feature.shape)
      shape.append(extent == kVariable ? nb::none() : nb::cast(extent));
    dict[to_python(std::string_view(name))] = nb::make_tuple(
        to_python(to_string(feature.dtype)), shape,
        feature.default_value ? to_python(feature.default_value) : nb::none(),
        kBoxFormatNames[static_cast<std::size_t>(feature.box_format)], feature.per_object);
  }
  return dict;
}

Schema to_schema(nb::handle dict) {
  Schema schema;
  for (const auto [name, parts] : nb::borrow<nb::dict>(dict)) {
    Feature feature{parse_dtype(to_text(parts[0]))};
    for (const nb::handle extent : parts[1])
      feature.shape.push_back(extent.is_none() ? kVariable : nb::cast<std::int64_t>(extent));
    if (!parts[2].is_none()) feature.default_value = to_tensor(parts[2]);
    feature.box_format = choose<BoxFormat>("box_format", to_text(parts[3]), kBoxFormatNames);
    feature.per_object = parts[4].is(nb::bool_(true));
    feature.per_image = parts[4].is(nb::bool_(false));
    schema.append(to_text(name), feature);
  }
  return schema;
}

}  // namespace feedline::python
