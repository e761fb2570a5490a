#include "ops/audio/sample_rate.h"

#include <algorithm>

#include "core/error.h"
#include "core/features.h"

namespace feedline::audio {
namespace {

std::ptrdiff_t users_of_rate(const Schema& schema, const std::string& name) {
  return std::ranges::count_if(
      schema, [&](const Schema::Entry& field) { return field.value.rate_field == name; });
}

/// Copies a rate from one field to another, or writes a `fixed` one if there is no input.
class CopyRate final : public Step {
 public:
  CopyRate(const std::optional<Schema::Entry>& from, int fixed, const Schema::Entry& to)
      : Step(fixed == 0 && from ? Schema{*from} : Schema(), {to}), fixed_(fixed) {}

  std::string describe() const override { return {}; }

  void run(Row in, Row out, Random /*random*/, const Call& /*call*/) const override {
    out[0]->set(in.empty() ? Tensor::scalar(fixed_) : in[0]->view());
  }

 private:
  int fixed_;
};

}  // namespace

const Schema::Entry& rate_field() {
  // The null character keeps the name apart from those of users' fields.
  static const Schema::Entry field{std::string(1, '\0') + "rate", {DType::float64}};
  return field;
}

Feature RateFields::attach(Feature input, const Schema& base) {
  const bool is_offered = base.contains(kRateField) && base[kRateField].shape.rank() == 0 &&
                          !is_string(base[kRateField].dtype) &&
                          users_of_rate(base, kRateField) == 0;
  if (!has_rate(input) && is_offered) input.rate_field = kRateField;
  if (const auto found = base.find(input.rate_field)) from_ = base.at(*found);
  return input;
}

void RateFields::declare(Schema& schema, const std::string& output, const Schema& base,
                         bool is_in_place) {
  Feature result = schema[output];
  if (!to_ && from_ && is_in_place && users_of_rate(base, from_->name) <= 1) to_ = from_;
  if (!to_ && result.sample_rate == 0 && has_rate(result)) {
    const std::string name =
        schema.contains(kRateField) ? fmt::format("{}_{}", output, kRateField) : kRateField;
    require(!schema.contains(name), "there already is a field '{}', which its rate needs", name);
    to_ = {name, {DType::int64}};
    schema.append(name, to_->value);
  }
  result.rate_field = to_ ? to_->name : "";
  schema.set(output, result);
}

StepPtr RateFields::load(const Feature& input) const {
  return std::make_shared<CopyRate>(from_, input.sample_rate, rate_field());
}

StepPtr RateFields::store(const Feature& output) const {
  return to_ ? std::make_shared<CopyRate>(rate_field(), output.sample_rate, *to_) : nullptr;
}

}  // namespace feedline::audio
