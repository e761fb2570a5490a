#include "ops/array/stored_array_op.h"

#include <feedline/dataset.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/schema.h"

namespace feedline::array {
namespace {

void require_file(const Feature& input) {
  require(input.dtype == DType::uint8 && input.shape.rank() == 1, "it needs a file's bytes, not {}",
          to_string(input));
}

}  // namespace

Feature StoredArrayOp::output(const Feature& input) const {
  require_file(input);
  if (!feature_) fail<OptionError>("inside another op it needs a feature");
  return *feature_;
}

OpPtr StoredArrayOp::specialized(const std::function<Dataset()>& make_input) const {
  if (feature_) return nullptr;
  const Dataset input = make_input();
  require_file(input.schema().at(0).value);
  SchemaInference inference({});
  SchemaInference::probe(input.size(), [&](std::int64_t index) {
    const Tensor file = input[index].at(0).value;
    inference.observe({{"array", with_context(input.source(index),
                                              [&] { return outline(as_text(file.bytes())); })}});
  });
  return with_feature(input.size() > 0 ? inference.result()["array"] : Feature::bytes());
}

}  // namespace feedline::array
