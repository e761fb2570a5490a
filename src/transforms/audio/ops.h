#pragma once

#include <feedline/audio.h>

#include "transforms/array/surveying.h"

namespace feedline::audio {

class Decode final : public Op {
 public:
  explicit Decode(const DecodeOptions& options);

  const DecodeOptions& options() const { return options_; }

  std::string describe() const override;
  Feature output(const Feature& input) const override;
  void apply(const Tensor& input, Random random, Slot& output) const override;

 private:
  DecodeOptions options_;
};

class Resample final : public SurveyingOp {
 public:
  explicit Resample(const ResampleOptions& options);

  const ResampleOptions& options() const { return options_; }

  std::string describe() const override;
  bool is_settled() const override { return options_.input_rate.has_value(); }
  OpPtr settled_on(const Dataset& input) const override;
  Feature output(const Feature& input) const override;
  void apply(const Tensor& input, Random random, Slot& output) const override;

  /// The same two, for a rate that is known only with each sample.
  Feature output_at_any_rate(const Feature& input) const;
  void apply_at(int input_rate, const Tensor& input, Slot& output) const;

 private:
  ResampleOptions options_;
};

}  // namespace feedline::audio
