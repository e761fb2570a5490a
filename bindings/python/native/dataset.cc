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

std::string detect(const nb::list& paths, const nb::dict& options) {
  const Paths patterns = to_value(paths).strings();
  const Value given = to_value(options);
  return without_gil([&] { return detect_format(patterns, given.map()); });
}

Dataset rename_fields(const Dataset& self, const nb::dict& names) {
  Named<std::string> changes;
  for (const auto [from, to] : names) changes.append(to_text(from), to_text(to));
  return self.rename(changes);
}

std::vector<Dataset> split(const Dataset& self, const std::vector<double>& fractions,
                           std::uint64_t seed, const std::string& stratify,
                           const nb::object& group) {
  SplitOptions options{seed, stratify};
  if (nb::isinstance<nb::bool_>(group)) {
    options.group = nb::cast<bool>(group);
  } else if (nb::isinstance<nb::str>(group)) {
    options.group = to_text(group);
  } else {
    options.group = to_vector(nb::cast<Vector<std::int64_t>>(group));
  }
  return without_gil([&] { return self.split(fractions, options); });
}

/// In `moved`, False leaves the annotations of a kind behind, and None says nothing of them.
Dataset map_ops(const Dataset& self, Name field, const std::vector<OpHandle>& ops,
                const std::string& to, const nb::dict& moved) {
  const auto names = [&](const char* kind, bool& leaves) {
    leaves = moved[kind].is(nb::bool_(false));
    if (leaves || moved[kind].is_none()) return Names();
    const Value given = to_value(moved[kind]);
    return given.is<std::string>() ? Names{given.string()} : given.strings();
  };
  MapOptions options{.to = to, .mask_fill = nb::cast<double>(moved["mask_fill"])};
  for (const std::string& name : names("boxes", options.leave_boxes)) options.boxes = name;
  options.masks = names("masks", options.leave_masks);
  options.keypoints = names("keypoints", options.leave_keypoints);
  if (!moved["flip_pairs"].is_none()) {
    options.flip_pairs = nb::cast<FlipPairs>(moved["flip_pairs"]);
    options.no_flip_pairs = options.flip_pairs.empty();
  }
  return without_gil([&] { return self.map(field, unwrap(ops), options); });
}

nb::list read_samples(const Dataset& self, const Vector<std::int64_t>& indices, std::uint64_t seed,
                      std::int64_t epoch) {
  const std::vector<std::int64_t> chosen = to_vector(indices);
  nb::list samples;
  for (const Sample& sample : without_gil([&] { return self.samples(chosen, seed, epoch); }))
    samples.append(to_python(sample));
  return samples;
}

Dataset mosaic(const Dataset& self, std::pair<int, int> size, double p, std::pair<int, int> tile,
               image::Fill fill, double mask_fill, std::string field) {
  return self.mosaic({{size.first, size.second},
                      p,
                      image::Size(tile.first, tile.second),
                      std::move(fill),
                      mask_fill,
                      std::move(field)});
}

using TileExtents = std::vector<std::optional<std::int64_t>>;

Dataset patches(const Dataset& self, const TileExtents& shape, const TileExtents& stride,
                const Names& fields) {
  const auto to_shape = [](const TileExtents& extents) {
    Shape result;
    for (const auto& extent : extents) result.push_back(extent.value_or(kVariable));
    return result;
  };
  return self.patches(to_shape(shape), to_shape(stride), fields);
}

void bind_views(nb::class_<Dataset>& dataset) {
  dataset.def("slice", &Dataset::slice)
      .def("take",
           [](const Dataset& self, const Vector<std::int64_t>& indices) {
             return self.take(to_vector(indices));
           })
      .def("shard", &Dataset::shard)
      .def("split", split)
      .def("repeat", &Dataset::repeat)
      .def("patches", patches, Released())
      .def("select", &Dataset::select)
      .def("rename", rename_fields)
      .def(
          "cache",
          [](const Dataset& self, Name where, Name key) {
            return self.cache(choose<Cache>("cache", where, {"memory", "disk", "cuda"}), key);
          },
          Released())
      .def("mosaic", mosaic, Released())
      .def("map_ops", map_ops);
}

}  // namespace

void bind_dataset(nb::module_& module) {
  nb::class_<Dataset> dataset(module, "Dataset");
  dataset.def("size", &Dataset::size)
      .def("schema", [](const Dataset& self) { return schema_to_python(self.schema()); })
      .def("metadata", [](const Dataset& self) { return to_python(Value(self.metadata())); })
      .def("source",
           [](const Dataset& self, std::int64_t index) {
             return to_python(Name(without_gil([&] { return self.source(index); })));
           })
      .def("name",
           [](const Dataset& self, std::int64_t index) {
             if (index < 0 || index >= self.size()) throw IndexError("there is no such sample");
             const Reader::Location found = self.reader()->locate(index, 0, 0);
             return to_python(Name(found.reader->name(found.index)));
           })
      .def("explain",
           [](const Dataset& self) { return to_python(std::string_view(self.explain())); })
      .def("is_random", [](const Dataset& self) { return self.reader()->is_random(); })
      .def(
          "fingerprint", [](const Dataset& self) { return self.reader()->fingerprint(); },
          Released())
      .def("sample",
           [](const Dataset& self, std::int64_t index, std::uint64_t seed, std::int64_t epoch) {
             return to_python(without_gil([&] { return self.sample(index, seed, epoch); }));
           })
      .def("samples", read_samples)
      .def("column", [](const Dataset& self, Name field) {
        return to_python(without_gil([&] { return self.column(field); }));
      });
  bind_views(dataset);

  module.def("open", open_dataset);
  module.def("detect_format", detect);
  module.def("concat", concat, Released());
  module.def(
      "zip",
      [](const std::vector<Dataset>& parts, std::optional<Name> match,
         std::vector<std::string> strip, Name missing) {
        return zip(parts,
                   match ? choose<Match>("match", *match, {"position", "stem"}) : Match::automatic,
                   {std::move(strip), choose<int>("missing", missing, {"error", "drop"}) == 1});
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), Released());
  module.def("mix", mix, nb::arg(), nb::arg(), nb::arg().none(), Released());
}

}  // namespace feedline::python
