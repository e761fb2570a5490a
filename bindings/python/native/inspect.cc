#include <feedline/inspect.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"

namespace feedline::python {

void bind_inspect(nb::module_& module) {
  nb::class_<Sheet>(module, "Sheet")
      .def("pixels", [](const Sheet& self) { return to_python(self.pixels); })
      .def("indices", [](const Sheet& self) { return self.indices; })
      .def("errors", [](const Sheet& self) { return to_python(Value(self.errors)); })
      .def("png",
           [](const Sheet& self) {
             const std::string file = without_gil([&] { return self.png(); });
             return nb::bytes(file.data(), file.size());
           })
      .def("save", [](const Sheet& self, const nb::str& path) {
        const std::string name = to_text(path);
        const ReleaseGil released;
        self.save(name);
      });
  module.def(
      "show",
      [](const Dataset& dataset, std::optional<std::vector<std::int64_t>> indices,
         std::optional<int> columns,
         int size) { return show(dataset, {std::move(indices), columns, size}); },
      nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::call_guard<ReleaseGil>());
}

}  // namespace feedline::python
