#pragma once

#include <feedline/step.h>

#include <optional>
#include <string>

namespace feedline::audio {

/// The usual name of the field for each sample's rate. An op puts it in `Feature::rate_field`, and
/// the map then chooses the real field.
inline constexpr const char* kRateField = "sample_rate";

/// The temporary that carries a sample's rate from op to op: float64, and 0 if it is not known.
const Schema::Entry& rate_field();

/// The fields from which a mapped field's rate is read, and to which it is written.
class RateFields {
 public:
  /// `input`, with its rate. A field `sample_rate` that describes no other is taken to describe it.
  Feature attach(Feature input, const Schema& base);
  /// Chooses a field for the rate of `schema[output]`, if it needs one, and may add that.
  void declare(Schema& schema, const std::string& output, const Schema& base, bool is_in_place);

  /// The step that fills the temporary for `input`.
  StepPtr load(const Feature& input) const;
  /// The step that fills the chosen field for `output`; null if there is none.
  StepPtr store(const Feature& output) const;

 private:
  std::optional<Schema::Entry> from_;
  std::optional<Schema::Entry> to_;
};

}  // namespace feedline::audio
