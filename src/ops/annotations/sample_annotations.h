#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/row.h"
#include "ops/map_plan.h"

namespace feedline {

/// One sample's annotations on their way through a map. It allocates nothing if none are wanted.
class SampleAnnotations {
 public:
  /// `plan` must outlive it.
  SampleAnnotations(const MapPlan& plan, std::int64_t index, const Context& context, Row row);

  bool are_wanted() const { return !calls_.empty(); }
  /// Points `inner` at slots of its own for the fields that it moves or needs.
  void intercept(RowBuilder& inner);
  /// For each op, where it notes its moves.
  std::span<Moves* const> trails() const { return trail_of_op_; }
  /// Moves what was intercepted into the wanted slots of `row`.
  void write(Row row);

 private:
  struct Call {
    const MapPlan::Call* planned;
    AnnotatedImage stated;
    Moves trail{};
  };

  const MapPlan& plan_;
  /// The last call comes first.
  std::vector<Call> calls_;
  std::vector<bool> needed_;
  std::vector<std::pair<std::size_t, Slot>> inputs_;
  std::vector<Moves*> trail_of_op_;
};

}  // namespace feedline
