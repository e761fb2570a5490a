#include "function.h"

#include <nanobind/stl/shared_ptr.h>

#include <map>

#include "bindings.h"
#include "convert.h"
#include "worker_pool.h"

namespace feedline::python {
namespace {

using WorkerPools = std::map<const PythonFunction*, std::shared_ptr<WorkerPool>>;
using FunctionPtr = std::shared_ptr<PythonFunction>;

/// Those of the loader that this thread belongs to.
WorkerPools& own_pools() {
  thread_local WorkerPools pools;
  return pools;
}

/// Asks three callables, of which the first may be None.
class PythonFacts final : public SourceFacts {
 public:
  explicit PythonFacts(const nb::tuple& callables)
      : source_(callables[0].is_none() ? nullptr : share(callables[0])),
        metadata_(share(callables[1])),
        fingerprint_(share(callables[2])) {}

  std::optional<std::string> source(std::int64_t index) const override {
    if (!source_) return std::nullopt;
    const AcquireGil gil;
    return text_or_none(call(source_, nb::make_tuple(index)));
  }

  Metadata metadata() const override {
    const AcquireGil gil;
    return to_value(call(metadata_, nb::make_tuple())).map();
  }

  std::optional<std::string> fingerprint() const override {
    const AcquireGil gil;
    return text_or_none(call(fingerprint_, nb::make_tuple()));
  }

 private:
  static std::optional<std::string> text_or_none(nb::handle text) {
    return text.is_none() ? std::nullopt : std::optional(to_text(text));
  }

  SharedObject source_;
  SharedObject metadata_;
  SharedObject fingerprint_;
};

FunctionOptions to_function_options(const nb::dict& given) {
  return {to_schema(given["declared"]), to_value(given["inferred"]), to_text(given["field"]),
          to_text(given["to"])};
}

nb::tuple dataset_and_inferred(const FunctionDataset& made) {
  return nb::make_tuple(nb::cast(made.dataset, nb::rv_policy::copy), to_python(made.inferred));
}

nb::tuple read_python(std::int64_t size, const FunctionPtr& function, const nb::tuple& callables,
                      const nb::dict& given) {
  const FunctionOptions options = to_function_options(given);
  const auto facts = std::make_shared<PythonFacts>(callables);
  return dataset_and_inferred(
      without_gil([&] { return read_function(size, function, facts, options); }));
}

nb::tuple map_python(const Dataset& dataset, const FunctionPtr& function, const nb::dict& given) {
  const FunctionOptions options = to_function_options(given);
  return dataset_and_inferred(
      without_gil([&] { return map_function(dataset, function, options); }));
}

void bind_sample(nb::module_& module) {
  nb::class_<Sample>(module, "Sample")
      .def("__init__",
           [](Sample* self, const nb::dict& values) { new (self) Sample(to_sample(values)); })
      .def_static("viewing",
                  [](const nb::dict& values) { return to_sample(values, Memory::shared); })
      .def("values", [](const Sample& self) { return to_python(self); })
      .def("json_fields",
           [](const Sample& self) {
             nb::list names;
             for (const auto& [name, value] : self) {
               if (value.dtype() == DType::json) names.append(to_python(std::string_view(name)));
             }
             return names;
           })
      .def("bytes", [](const Sample& self) {
        std::size_t total = 0;
        for (const auto& [name, value] : self) total += value.bytes().size();
        return total;
      });
}

}  // namespace

Sample PythonFunction::call(std::int64_t index, Sample input, Random random) const {
  if (const auto pool = own_pools().find(this); pool != own_pools().end())
    return pool->second->call({std::move(input), index, random.bits()}).sample;
  const AcquireGil gil;
  return nb::cast<const Sample&>(
      python::call(call_, nb::make_tuple(index, std::move(input), random.bits())));
}

bool PythonFunction::is_random() const {
  const AcquireGil gil;
  return nb::cast<bool>(python::call(is_random_, nb::make_tuple()));
}

std::function<void()> use_worker_pools(const nb::list& pools) {
  WorkerPools by_function;
  for (const nb::handle pair : pools) {
    by_function[&nb::cast<const PythonFunction&>(pair[0])] =
        nb::cast<WorkerPool&>(pair[1]).shared_from_this();
  }
  return [by_function] { own_pools() = by_function; };
}

void bind_functions(nb::module_& module) {
  bind_sample(module);
  nb::class_<PythonFunction>(module, "Function")
      .def(nb::new_([](const nb::callable& call, const nb::callable& is_random,
                       nb::handle description, nb::handle name) {
        return std::make_shared<PythonFunction>(call, is_random, to_text(description),
                                                to_text(name));
      }));
  module.def("read_function", read_python);
  module.def("map_function", map_python);
}

}  // namespace feedline::python
