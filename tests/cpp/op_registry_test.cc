#include "support.h"

namespace feedline::testing {
namespace {

enum class Corner : std::uint8_t { left, right };

Conversion<Corner> conversion(Of<Corner> /*type*/) { return choice<Corner>({"left", "right"}); }

struct ShiftOptions {
  int amount = 0;
  std::vector<Corner> corners{};
  int unlisted = 0;
};

class Shift : public Op {
 public:
  explicit Shift(const ShiftOptions& options = {}) : amount_(options.amount + options.unlisted) {}

  Feature output(const Feature& input) const override { return input; }
  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    output.set_scalar(input.item<std::int64_t>() + amount_);
  }

 private:
  int amount_;
};

OpDefinition shift_op() {
  return {.name = "test.shift",
          .summary = "Adds.",
          .options = {{"amount", &ShiftOptions::amount, kRequired, "How much."},
                      {"corners", &ShiftOptions::corners, "left", "Nothing."}},
          .factory = constructor<Shift, ShiftOptions>()};
}

std::int64_t applied_to_one(const OpPtr& op) {
  return counting(2).map("value", {op})[1]["value"].item<std::int64_t>();
}

Arguments arguments_in(std::string_view json) {
  const Value given = parse_json(json);
  Arguments arguments;
  for (const auto& [name, value] : given.map()) arguments.append(name, value);
  return arguments;
}

TEST(OpRegistry, TakesAnOpFromOutside) {
  register_op(shift_op());
  const OpPtr op =
      make_op("test.shift", {{"amount", 4}, {"corners", Value::List{"right", "left"}}});
  EXPECT_EQ(op->describe(), "test.shift(4, corners=('right', 'left'))");
  EXPECT_EQ(applied_to_one(op), 5);
  EXPECT_EQ(op_names().back(), "test.shift");
  EXPECT_THAT([] { register_op(shift_op()); }, ThrowsWith<OptionError>("already"));
  OpDefinition reversed = shift_op();
  std::ranges::reverse(reversed.options);
  EXPECT_THAT([&] { register_op(reversed); }, ThrowsWith<OptionError>("must come first"));
}

TEST(OpRegistry, AMemberThatTheTableForgetsCannotChangeTheResult) {
  EXPECT_EQ(applied_to_one(shift_op().create_from(ShiftOptions{.amount = 1, .unlisted = 7})), 2);
}

TEST(OpRegistry, AnOpMadeByHandMustDescribeItself) {
  EXPECT_THAT([] { Shift().describe(); }, ThrowsWith<OptionError>("describe()"));
  EXPECT_EQ((OpDefinition{.name = "plain", .summary = "", .factory = constructor<Shift>()})
                .create({})
                ->describe(),
            "plain()");
}

TEST(OpRegistry, TheStructsHaveTheTablesDefaults) {
  const Tensor values = Tensor::vector<std::int64_t>({4, 5});
  const std::vector<std::pair<OpPtr, std::string>> typed = {
      {image::decode(), "{}"},
      {image::resize({.shorter = 8}), R"({"size": 8})"},
      {image::resize({.size = 8}), R"({"size": [8, 8]})"},
      {image::random_resize({8, 9}), R"({"min_size": 8, "max_size": 9})"},
      {image::center_crop({{8, 9}}), R"({"size": [8, 9]})"},
      {image::random_crop({.size = 8}), R"({"size": 8})"},
      {image::random_resized_crop({.size = 8}), R"({"size": 8})"},
      {image::random_flip(), "{}"},
      {image::pad({.padding = {1, 2, 1, 2}}), R"({"padding": [1, 2]})"},
      {image::color_jitter({}), "{}"},
      {image::random_grayscale(), "{}"},
      {image::gaussian_blur({.kernel_size = {3, 5}}), R"({"kernel_size": [5, 3]})"},
      {image::solarize(), "{}"},
      {image::rand_augment(), "{}"},
      {image::random_erasing(), "{}"},
      {image::normalize(), "{}"},
      {audio::decode(), "{}"},
      {audio::resample({.sample_rate = 8000}), R"({"sample_rate": 8000})"},
      {video::decode(), "{}"},
      {array::view(DType::int16), R"({"dtype": "int16"})"},
      {array::slice({}), "{}"},
      {array::cast(DType::int16), R"({"dtype": "int16"})"},
      {array::transpose(), "{}"},
      {array::add(1), R"({"value": 1})"},
      {array::lookup({.values = values}), R"({"table": [4, 5]})"},
      {array::decode_npy(), "{}"},
      {random_apply({array::add(1)}), R"({"ops": {"op": "array.add", "value": 1}})"},
  };
  for (const auto& [op, json] : typed) {
    const std::string text = op->describe();
    EXPECT_EQ(make_op(text.substr(0, text.find('(')), arguments_in(json))->describe(), text);
  }
}

TEST(OpRegistry, ATableMayBeGivenAsJson) {
  const auto lookup = [](const char* json) { return make_op("array.lookup", arguments_in(json)); };
  EXPECT_EQ(applied_to_one(lookup(R"({"table": {"keys": [1], "values": [6]}})")), 6);
  EXPECT_EQ(applied_to_one(lookup(R"({"table": [6], "default": 9})")), 9);
  const OpPtr by_text = lookup(R"({"table": {"keys": ["a", "b"], "values": [[1, 2], [3, 4.5]]}})");
  EXPECT_EQ(to_string(by_text->output(Feature::text())), "float64 (2,)");
  EXPECT_THAT([&] { lookup(R"({"table": [[1], [2, 3]]})"); },
              ThrowsWith<OptionError>("table must be a rectangular array"));
  EXPECT_THAT([&] { lookup(R"({"table": {"a": 1}})"); }, ThrowsWith<OptionError>("\"keys\""));
}

TEST(OpRegistry, ErrorsNameTheOption) {
  const auto fails = [](const char* name, const char* json, const char* message) {
    EXPECT_THAT([&] { make_op(name, arguments_in(json)); }, ThrowsWith<OptionError>(message));
  };
  fails("image.resise", "{}", "did you mean 'image.resize'");
  fails("image.resize", "{}", "option 'size' is required");
  fails("image.resize", R"({"sise": 8})", "did you mean 'size'");
  fails("image.resize", R"({"size": "8"})", "size must be an integer, not '8'");
  fails("image.random_flip", R"({"vertical": 2})", "vertical must be true or false, not 2");
  fails("random_apply", R"({"ops": [3]})", "ops must be ops");
  fails("random_apply", R"({"ops": [{"op": "array.add"}]})", "array.add: option 'value'");
  EXPECT_THAT([] { image::resize({}); }, ThrowsWith<OptionError>("either size or shorter"));
  EXPECT_THAT([] { image::normalize({.layout = Layout::none}); },
              ThrowsWith<OptionError>("layout"));
  EXPECT_THAT([] { random_apply({nullptr}); }, ThrowsWith<OptionError>("an op is null"));
}

}  // namespace
}  // namespace feedline::testing
