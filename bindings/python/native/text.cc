#include <feedline/dataset.h>
#include <feedline/text.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"
#include "op.h"

namespace feedline::python {
namespace {

using Ids = std::vector<std::int64_t>;

/// From a list of integers, or from an array of int64.
void append_ids(nb::handle given, Ids& ids) {
  if (!nb::isinstance<nb::list>(given)) {
    const auto array = nb::cast<Vector<std::int64_t>>(given);
    ids.insert(ids.end(), array.data(), array.data() + array.size());
    return;
  }
  for (const nb::handle id : nb::borrow<nb::list>(given))
    ids.push_back(PyLong_AsLongLong(id.ptr()));
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

Tensor to_ids(nb::handle given) {
  Ids ids;
  append_ids(given, ids);
  return Tensor::vector(ids);
}

/// The results share one block, since all that is done under the GIL holds up the other threads.
std::vector<Tensor> encode_all(const SharedObject& encode, std::span<const std::string_view> texts,
                               std::optional<std::int64_t> eos) {
  const auto ids = std::make_shared<Ids>();
  std::vector<std::int64_t> counts;
  {
    const AcquireGil gil;
    nb::list given;
    for (const std::string_view one : texts) given.append(to_python(one));
    for (const nb::handle own : call(encode, nb::make_tuple(given))) {
      const std::int64_t start = std::ssize(*ids);
      append_ids(own, *ids);
      if (eos && (std::ssize(*ids) == start || ids->back() != *eos)) ids->push_back(*eos);
      counts.push_back(std::ssize(*ids) - start);
    }
  }
  ids->shrink_to_fit();
  std::vector<Tensor> results;
  results.reserve(counts.size());
  for (std::span rest(*ids); const std::int64_t count : counts) {
    results.emplace_back(DType::int64, Shape{count}, std::as_writable_bytes(rest.first(count)),
                         ids);
    rest = rest.subspan(count);
  }
  return results;
}

OpHandle tokenize(const std::string& description, const nb::callable& encode,
                  std::optional<std::int64_t> eos) {
  return {text::tokenize(description,
                         [eos, encode = share(encode)](std::span<const std::string_view> texts) {
                           return encode_all(encode, texts, eos);
                         })};
}

Dataset map_chat(const Dataset& dataset, const std::string& field, const std::string& description,
                 const nb::callable& encode) {
  const StepPtr step =
      text::chat(field, description, [encode = share(encode)](const Tensor& messages) {
        const AcquireGil gil;
        const nb::object both = call(encode, nb::make_tuple(to_python(messages)));
        return std::pair(to_ids(both[0]), to_ids(both[1]));
      });
  return without_gil([&] { return dataset.map(step); });
}

Dataset pack(const Dataset& dataset, const std::vector<std::string>& fields, std::int64_t length,
             std::string_view method, const std::map<std::string, double>& pad) {
  PackOptions options{length, choose<Packing>("method", method, {"best_fit", "concat"})};
  for (const auto& [name, value] : pad) options.pad.append(name, value);
  return without_gil([&] { return dataset.pack(fields, options); });
}

}  // namespace

void bind_text(nb::module_& module) {
  module.def("tokenize", tokenize, nb::arg(), nb::arg(), nb::arg().none());
  module.def("map_chat", map_chat);
  module.def("pack", pack);
}

}  // namespace feedline::python
