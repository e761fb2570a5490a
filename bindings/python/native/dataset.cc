#include <feedline/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"
#include "op.h"

namespace feedline::python {
namespace {

using Name = std::string_view;
using Names = std::vector<std::string>;
using Released = nb::call_guard<ReleaseGil>;

Dataset open_dataset(const nb::list& paths, Name format, const nb::dict& options) {
  const Paths patterns = to_value(paths).strings();
  const Value given = to_value(options);
  return without_gil([&] {
    return format.empty() ? open(patterns, given.map()) : open_as(format, patterns, given.map());
  });
}

Dataset from_function(std::int64_t size, const nb::callable& get, const nb::dict& features) {
  const auto read = [get = share(get)](std::int64_t index) {
    const AcquireGil gil;
    return to_sample(call(get, nb::make_tuple(index)));
  };
  const Schema schema = to_schema(features);
  return without_gil([&] { return readers::function(size, read, schema); });
}

Dataset map_function(const Dataset& self, const nb::callable& function, const nb::dict& declared,
                     bool is_random) {
  const auto apply = [function = share(function)](const Sample& sample, Random random) {
    const AcquireGil gil;
    return to_sample(call(function, nb::make_tuple(to_python(sample), random.bits())));
  };
  const Schema schema = to_schema(declared);
  return without_gil([&] {
    if (is_random) return self.map(apply, schema);
    return self.map([apply](const Sample& sample) { return apply(sample, Random(0)); }, schema);
  });
}

Dataset rename_fields(const Dataset& self, const nb::dict& names) {
  Named<std::string> changes;
  for (const auto [from, to] : names) changes.append(to_text(from), to_text(to));
  return self.rename(changes);
}

void bind_views(nb::class_<Dataset>& dataset) {
  dataset.def("slice", &Dataset::slice)
      .def("take",
           [](const Dataset& self, const Vector<std::int64_t>& indices) {
             return self.take(to_vector(indices));
           })
      .def("shard", &Dataset::shard)
      .def(
          "split",
          [](const Dataset& self, const std::vector<double>& fractions, std::uint64_t seed,
             const std::string& stratify) { return self.split(fractions, {seed, stratify}); },
          Released())
      .def("select", &Dataset::select)
      .def("rename", rename_fields)
      .def(
          "cache",
          [](const Dataset& self, Name where) {
            return self.cache(choose<Cache>("cache", where, {"memory", "disk", "cuda"}));
          },
          Released())
      .def(
          "map_ops",
          [](const Dataset& self, Name field, const std::vector<OpHandle>& ops,
             const std::string& to, const std::string& boxes, const Names& masks,
             const Names& keypoints, const std::vector<std::pair<int, int>>& flip_pairs,
             double mask_fill) {
            return self.map(field, unwrap(ops),
                            {to, boxes, masks, keypoints, flip_pairs, mask_fill});
          },
          Released())
      .def("map_function", map_function);
}

}  // namespace

void bind_dataset(nb::module_& module) {
  nb::class_<Dataset> dataset(module, "Dataset");
  dataset.def("size", &Dataset::size)
      .def("schema", [](const Dataset& self) { return schema_to_python(self.schema()); })
      .def("metadata", [](const Dataset& self) { return to_python(Value(self.metadata())); })
      .def("source", [](const Dataset& self,
                        std::int64_t index) { return to_python(Name(self.source(index))); })
      .def("read",
           [](const Dataset& self, std::int64_t index) {
             return to_python(without_gil([&] { return self[index]; }));
           })
      .def("column", [](const Dataset& self, Name field) {
        return to_python(without_gil([&] { return self.column(field); }));
      });
  bind_views(dataset);

  module.def("open", open_dataset);
  module.def("from_function", from_function);
  module.def("concat", concat);
  module.def(
      "zip",
      [](const std::vector<Dataset>& parts, Name match) {
        return zip(parts, choose<Match>("match", match, {"position", "stem"}));
      },
      Released());
  module.def("mix", mix, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace feedline::python
