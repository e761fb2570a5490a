#include <feedline/json.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "containers/table/array_writer.h"
#include "containers/table/json.h"
#include "containers/table/json_writer.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline::json {
namespace {

struct GetOptions {
  std::string path;
  DType dtype;
  Shape shape;
};

/// A pointer spells "/" as "~1", and "~" as "~0".
std::string unescaped(std::string step) {
  for (std::size_t at = 0; (at = step.find('~', at)) != std::string::npos; ++at) {
    if (step[at + 1] == '1') step[at] = '/';
    step.erase(at + 1, 1);
  }
  return step;
}

std::vector<std::string> steps_of(std::string_view path) {
  const bool is_pointer = path.starts_with('/');
  if (is_pointer || path.starts_with("$.") || path.starts_with("$[")) path.remove_prefix(1);
  std::vector<std::string> steps;
  while (!path.empty()) {
    const std::string step(path.substr(0, path.find_first_of(is_pointer ? "/" : ".[]")));
    if (is_pointer || !step.empty()) steps.push_back(is_pointer ? unescaped(step) : step);
    path.remove_prefix(std::min(step.size() + 1, path.size()));
  }
  return steps;
}

class Get final : public Op {
 public:
  explicit Get(const GetOptions& options)
      : path_(options.path),
        steps_(steps_of(path_)),
        views_(steps_.begin(), steps_.end()),
        result_{options.dtype, options.shape} {
    const std::size_t most_axes = result_.dtype == DType::text ? 1 : 0;
    require(result_.dtype == DType::text || result_.dtype == DType::json
                ? result_.shape.rank() <= most_axes
                : result_.dtype <= DType::float64,
            "it cannot give {}", to_string(result_));
  }

  Feature output(const Feature& input) const override {
    const bool is_text = is_string(input.dtype) && input.shape.rank() == 0;
    require(is_text || (input.dtype == DType::uint8 && input.shape.rank() == 1),
            "it needs JSON, text or bytes, not {}", to_string(input));
    return result_;
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const table::JsonDocument document(without_byte_order_mark(as_text(input.bytes())));
    const auto write = [&](auto out) {
      if (!document.write(views_, out)) throw DataError("there is no such value");
    };
    with_context([&] { return fmt::format("'{}'", path_); },
                 [&] {
                   result_.dtype == DType::json ? write(table::JsonWriter(output))
                                                : write(table::ArrayWriter(output));
                 });
  }

 private:
  std::string path_;
  std::vector<std::string> steps_;
  std::vector<std::string_view> views_;
  Feature result_;
};

}  // namespace

OpDefinition get_op() {
  using O = GetOptions;
  return {
      .name = "json.get",
      .summary =
          "Takes one value out of JSON, text or bytes.\n\nA value that is missing or does not fit "
          "is a data error. "
          "A null is NaN in floats, and None in text, lists and JSON.",
      .options =
          {{"path", &O::path, kRequired,
            "Keys and positions, as in \"meta.boxes[0]\", or a JSON Pointer such as \"/a.b/0\"."},
           {"dtype", &O::dtype, kRequired, "A type of numbers, str or \"json\"."},
           {"shape", &O::shape, Value::List{},
            "That of a list, with None for an extent that varies."}},
      .factory = constructor<Get, O>()};
}

OpPtr get(std::string path, DType dtype, const Shape& shape) {
  return get_op().create_from(GetOptions{std::move(path), dtype, shape});
}

}  // namespace feedline::json
