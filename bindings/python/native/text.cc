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

/// From a list of integers, or from an array of int64. `last` is appended unless it is there.
Tensor to_ids(nb::handle given, std::optional<std::int64_t> last = std::nullopt) {
  std::vector<std::int64_t> ids;
  if (nb::isinstance<nb::list>(given)) {
    ids.reserve(nb::len(given) + 1);
    for (const nb::handle id : nb::borrow<nb::list>(given))
      ids.push_back(nb::cast<std::int64_t>(id));
  } else {
    ids = to_vector(nb::cast<Vector<std::int64_t>>(given));
  }
  if (last && (ids.empty() || ids.back() != *last)) ids.push_back(*last);
  return Tensor::vector(ids);
}

OpHandle tokenize(const std::string& description, const nb::callable& encode,
                  std::optional<std::int64_t> eos) {
  return {text::tokenize(description,
                         [eos, encode = share(encode)](std::span<const std::string_view> texts) {
                           const AcquireGil gil;
                           nb::list given;
                           for (const std::string_view one : texts) given.append(to_python(one));
                           std::vector<Tensor> ids;
                           ids.reserve(texts.size());
                           for (const nb::handle own : call(encode, nb::make_tuple(given)))
                             ids.push_back(to_ids(own, eos));
                           return ids;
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
