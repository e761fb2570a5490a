#include <feedline/compat/dali.h>
#include <nanobind/stl/optional.h>

#include "bindings.h"
#include "convert.h"
#include "interpreter.h"

namespace feedline::python {
namespace {

namespace dali = compat::dali;

std::vector<std::string> to_strings(nb::handle list) { return to_value(list).strings(); }

dali::Node to_node(nb::handle given) {
  dali::Node node{.op = to_text(given["op"]),
                  .inputs = to_strings(given["inputs"]),
                  .outputs = to_strings(given["outputs"]),
                  .arguments = to_value(given["arguments"]).map(),
                  .guard = to_text(given["guard"]),
                  .guard_case = nb::cast<int>(given["guard_case"]),
                  .seed = nb::cast<std::uint64_t>(given["seed"])};
  for (const auto [name, value] : nb::cast<nb::dict>(given["argument_inputs"]))
    node.argument_inputs.append(to_text(name), to_text(value));
  if (!given["constant"].is_none()) node.constant = to_tensor(given["constant"]);
  return node;
}

/// `layouts` has a string for each field of `schema`.
void make_graph(dali::Graph* self, const nb::dict& schema, const nb::dict& layouts,
                const nb::list& nodes, const nb::list& outputs) {
  Named<dali::Type> inputs;
  for (const auto& [name, feature] : to_schema(schema))
    inputs.append(
        name, {feature.dtype, feature.shape, to_text(layouts[to_python(std::string_view(name))])});
  std::vector<dali::Node> all;
  for (const nb::handle node : nodes) all.push_back(to_node(node));
  new (self) dali::Graph(inputs, all, to_strings(outputs));
}

nb::object output_layouts(const dali::Graph& graph) {
  Value::Map layouts;
  for (const auto& [name, type] : graph.outputs()) layouts.append(name, type.layout);
  return to_python(Value(layouts));
}

Dataset make_stream(const Dataset& samples, const nb::dict& given) {
  using Seed = std::optional<std::uint64_t>;
  return dali::stream(samples, {.batch_size = nb::cast<std::int64_t>(given["batch_size"]),
                                .num_shards = nb::cast<std::int64_t>(given["num_shards"]),
                                .shard_id = nb::cast<std::int64_t>(given["shard_id"]),
                                .stick_to_shard = nb::cast<bool>(given["stick_to_shard"]),
                                .pad_last_batch = nb::cast<bool>(given["pad_last_batch"]),
                                .shard_seed = nb::cast<Seed>(given["shard_seed"]),
                                .list_seed = nb::cast<Seed>(given["list_seed"]),
                                .reshuffles_list = nb::cast<bool>(given["reshuffles_list"])});
}

Dataset copy_columns(const nb::dict& schema, const nb::list& columns, std::int64_t first) {
  std::vector<std::vector<Tensor>> all;
  for (const nb::handle column : columns) {
    all.emplace_back();
    for (const nb::handle sample : column) all.back().push_back(to_tensor(sample));
  }
  return dali::in_memory(to_schema(schema), std::move(all), first);
}

}  // namespace

void bind_dali(nb::module_& module) {
  module.def("dali_operators", [] { return to_python(dali::operator_table()); });
  module.def("dali_count_outputs",
             [](const nb::dict& node) { return dali::count_outputs(to_node(node)); });
  module.def("dali_stream", make_stream);
  module.def("dali_in_memory", copy_columns);
  nb::class_<dali::Graph>(module, "DaliGraph")
      .def("__init__", make_graph)
      .def("layouts", output_layouts)
      .def("over", &dali::Graph::over);
}

}  // namespace feedline::python
