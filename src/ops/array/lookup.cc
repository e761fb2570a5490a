#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>
#include <unordered_map>

#include "core/bytes.h"
#include "core/classes.h"
#include "core/error.h"
#include "core/features.h"
#include "core/strided.h"

namespace feedline::array {
namespace {

/// As Python has them, with the keys and the values in one.
struct LookupArguments {
  LookupTable table;
  Tensor fallback;
};

class Lookup final : public Op {
 public:
  explicit Lookup(const LookupArguments& options)
      : by_text_(is_string(options.table.keys.dtype())),
        keys_(!options.table.keys || by_text_ ? options.table.keys
                                              : options.table.keys.to(DType::int64)),
        values_(options.table.values) {
    require(item_size(values_.dtype()) > 0 && values_.shape().rank() > 0,
            "values must be an array with a row for each key");
    values_ = values_.clone();
    const std::int64_t count = values_.shape()[0];
    require(!keys_ || keys_.shape() == Shape{count},
            "there must be one key for each of the {} values", count);
    if (keys_) keys_ = keys_.clone();
    for (std::int64_t i = 0; keys_ && i < count; ++i) {
      require(rows_.emplace(by_text_ ? keys_.string(i) : as_text(keys_.row(i).bytes()), i).second,
              "key number {} is there twice", i);
    }
    if (!options.fallback) return;
    fallback_ = Tensor::empty(values_.dtype(), values_.shape().without_front());
    require(options.fallback.shape().rank() == 0 || options.fallback.shape() == fallback_.shape(),
            "the default must be a number, or like a row");
    fill_with(fallback_.bytes(), options.fallback.to(values_.dtype()).bytes());
  }

  Feature output(const Feature& input) const override {
    const bool fits = by_text_ ? is_string(input.dtype) || is_one_string(input.dtype, input.shape)
                               : input.dtype <= DType::float64;
    require(fits, "its keys are {}, but the field is {}", by_text_ ? "text" : "integers",
            to_string(input));
    Feature result =
        substituted(input, values_.dtype(), result_shape(input.dtype, input.shape), "lookup");
    if (input.classes && !by_text_ && values_.shape().rank() == 1 &&
        values_.dtype() <= DType::int64) {
      const Tensor labels = values_.to(DType::int64);
      result.classes = input.classes->renumbered([&](std::int64_t label) {
        const std::int64_t row = row_of(label);
        return row < 0 ? std::nullopt : std::optional(labels.span<std::int64_t>()[row]);
      });
    }
    return result;
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    std::byte* out =
        output.allocate(values_.dtype(), result_shape(input.dtype(), input.shape())).data();
    const auto put = [&](std::int64_t row, const auto& key) {
      if (row < 0 && !fallback_)
        fail<DataError>("the table has no key '{}': add it, or give a default", key);
      const Tensor value = row < 0 ? fallback_ : values_.row(row);
      out = std::ranges::copy(value.bytes(), out).out;
    };
    if (is_one_string(input.dtype(), input.shape()))
      return put(find(as_text(input.bytes())), as_text(input.bytes()));
    if (by_text_) {
      for (std::int64_t i = 0; i < input.shape().elements(); ++i)
        put(find(input.string(i)), input.string(i));
      return;
    }
    const Tensor keys = input.to(DType::int64);
    for (const std::int64_t key : keys.span<std::int64_t>()) put(row_of(key), key);
  }

 private:
  /// TFRecords hold their text as bytes.
  bool is_one_string(DType dtype, const Shape& shape) const {
    return by_text_ && dtype == DType::uint8 && shape.rank() == 1;
  }

  Shape result_shape(DType dtype, const Shape& input) const {
    Shape shape = is_one_string(dtype, input) ? Shape() : input;
    for (const std::int64_t extent : values_.shape().without_front()) shape.push_back(extent);
    return shape;
  }

  std::int64_t find(std::string_view key) const {
    const auto found = rows_.find(key);
    return found != rows_.end() ? found->second : -1;
  }

  /// Negative if there is none.
  std::int64_t row_of(std::int64_t key) const {
    if (keys_) return find(as_text(std::as_bytes(std::span(&key, 1))));
    return key < values_.shape()[0] ? key : -1;
  }

  bool by_text_;
  Tensor keys_;
  Tensor values_;
  Tensor fallback_;
  std::unordered_map<std::string_view, std::int64_t> rows_;  // Views `keys_`.
};

}  // namespace

OpDefinition lookup_op() {
  using O = LookupArguments;
  return {.name = "array.lookup",
          .summary = "Replaces each integer or text by its entry in a table.",
          .options =
              {{"table", &O::table, kRequired,
                "A dict whose keys are integers or text, or an array with a row for each integer "
                "from 0."},
               {"default", &O::fallback, Value(),
                "The value for a key that is not in the table, which otherwise is a data error."}},
          .factory = constructor<Lookup, O>()};
}

OpPtr lookup(const LookupOptions& options) {
  return lookup_op().create_from(LookupArguments{{options.keys, options.values}, options.fallback});
}

}  // namespace feedline::array
