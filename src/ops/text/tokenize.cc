#include <feedline/text.h>
#include <simdjson.h>

#include "core/batched.h"
#include "core/bytes.h"
#include "core/error.h"

namespace feedline::text {
namespace {

const Feature& ids_feature() {
  static const Feature feature{DType::int64, {kVariable}};
  return feature;
}

class Tokenize final : public Op {
 public:
  Tokenize(std::string description, Encode encode)
      : description_(std::move(description)),
        encode_([encode = std::move(encode)](std::span<const Tensor> inputs) {
          std::vector<std::string_view> texts;
          for (const Tensor& input : inputs) texts.push_back(as_text(input.bytes()));
          std::vector<Tensor> ids = encode(texts);
          require(ids.size() == texts.size(), "the tokenizer gave {} results for {} texts",
                  ids.size(), texts.size());
          for (const Tensor& own : ids)
            require(own.dtype() == DType::int64 && own.shape().rank() == 1,
                    "the tokenizer must give int64 vectors");
          return ids;
        }) {}

  std::string describe() const override { return fmt::format("text.tokenize({})", description_); }

  Feature output(const Feature& input) const override {
    require(input.dtype != DType::json, "it needs text: for messages, there is text.chat");
    require((input.dtype == DType::text && input.shape.rank() == 0) ||
                (input.dtype == DType::uint8 && input.shape == Shape{kVariable}),
            "it needs text, not {}", to_string(input));
    return ids_feature();
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    if (!simdjson::validate_utf8(as_text(input.bytes()))) throw DataError("the text is not UTF-8");
    output.defer(std::make_shared<BatchedValue>(encode_, input.owner() ? input : input.clone()));
  }

 private:
  std::string description_;
  BatchedValue::Function encode_;
};

class Chat final : public Step {
 public:
  Chat(std::string field, std::string description, EncodeChat encode)
      : Step({{std::move(field), Feature::json()}},
             {{"input_ids", ids_feature()}, {"labels", ids_feature()}}),
        description_(std::move(description)),
        encode_(std::move(encode)) {}

  std::string describe() const override { return fmt::format("text.chat({})", description_); }

  void run(Row inputs, Row outputs, Random /*random*/, const Call& /*call*/) const override {
    auto [ids, labels] = encode_(inputs[0]->view());
    if (outputs[0] != nullptr) outputs[0]->set(std::move(ids));
    if (outputs[1] != nullptr) outputs[1]->set(std::move(labels));
  }

 private:
  std::string description_;
  EncodeChat encode_;
};

}  // namespace

OpPtr tokenize(std::string description, Encode encode) {
  return std::make_shared<Tokenize>(std::move(description), std::move(encode));
}

StepPtr chat(std::string field, std::string description, EncodeChat encode) {
  return std::make_shared<Chat>(std::move(field), std::move(description), std::move(encode));
}

}  // namespace feedline::text
