#pragma once

#include "core/view.h"
#include "pipeline/crops.h"
#include "pipeline/plan.h"

namespace feedline {

/// A view that runs a plan on each sample of its base.
class Map : public View {
 public:
  /// `schema` is the plan's output.
  Map(const Dataset& base, std::vector<PlannedStep> steps, Schema schema);

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return plan_.is_random() || View::is_random(); }
  Metadata metadata() const override;
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override;
  void read(std::int64_t index, const Context& context, Row row) const override;
  void explain(Explanation& explanation, const Explanation::Demand& demand) const override;

 private:
  std::optional<Hash> difference() const override { return plan_.identity(); }
  /// Empty for a step that does not describe itself.
  std::string line_for(const Step& step, Row inputs, Row outputs) const;

  Schema schema_;
  Plan plan_;
  Crops crops_;
};

}  // namespace feedline
