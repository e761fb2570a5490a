#pragma once

#include <optional>
#include <vector>

#include "core/view.h"
#include "pipeline/plan.h"

namespace feedline {

/// Whether a value can still be pending, of the class `type`, where `found` was asked for.
bool can_be_pending(const Reader::Location& found, PendingType type);

/// The steps of a plan that only pick elements of its inputs, as a view of their own. Reading it
/// draws the same crops and computes nothing, so a loader learns early which bytes they need.
class Crops final : public View {
 public:
  /// `output` is the plan's.
  Crops(const Dataset& base, const Plan& plan, const Schema& output);

  const Schema& schema() const override { return schema_; }
  void read(std::int64_t index, const Context& context, Row row) const override;

  /// Adds to `found` what the whole plan does on the way to one of its output fields.
  void note(std::int64_t index, std::size_t field, std::int64_t epoch, Location& found) const;

 private:
  struct Fate {
    /// Its position in this view, if a step here writes it or what it is made from.
    std::optional<std::size_t> cropped;
    bool is_computed = false;
  };

  Schema schema_;
  std::optional<Plan> plan_;
  PendingType type_ = nullptr;
  /// By field of the whole plan's output.
  std::vector<Fate> fates_;
};

}  // namespace feedline
