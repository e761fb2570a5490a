#pragma once

#include <feedline/schema.h>
#include <feedline/value.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// Values between C++ and Python. All of it needs the GIL, and takes only the forms that the
// package's Python code has already brought values into.

#include "core/choose.h"

namespace feedline::python {

namespace nb = nanobind;

/// Bytes that are not UTF-8, as in some file names, survive the round trip.
nb::str to_python(std::string_view text);
std::string to_text(nb::handle text);

nb::object to_python(const Value& value);
Value to_value(nb::handle object);

enum class Arrays : std::uint8_t { numpy, dlpack };

/// Shares the memory. Text becomes str, and a list of strings a list.
nb::object to_python(const Tensor& tensor, Arrays arrays = Arrays::numpy);
nb::object share_by_dlpack(const Tensor& tensor);
nb::object to_python(const Column& column, Arrays arrays = Arrays::numpy);
nb::dict to_python(const Sample& sample);

/// What becomes of an array's elements. Other values are always copied.
enum class Memory : std::uint8_t { copied, shared };

Tensor to_tensor(nb::handle object, Memory memory = Memory::copied);
Sample to_sample(nb::handle dict, Memory memory = Memory::copied);

/// A schema is a dict of (dtype, shape, default).
nb::dict schema_to_python(const Schema& schema);
Schema to_schema(nb::handle dict);

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> to_vector(const Vector<T>& array) {
  return {array.data(), array.data() + array.size()};
}

}  // namespace feedline::python
