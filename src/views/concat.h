#pragma once

#include "core/view.h"

namespace feedline {

/// Stretches of datasets, one after another.
class Concat final : public Combination {
 public:
  Concat(const Dataset& rope, Description description)
      : Combination({rope}, std::move(description)) {}

  /// The rope behind a concat, or one that holds all of another dataset.
  static Dataset rope_of(const Dataset& dataset);
  /// The samples [begin, end), as a concat that is no deeper than this one.
  Dataset cut(std::int64_t begin, std::int64_t end, std::uint64_t fingerprint) const;

  void explain(Explanation& explanation, const Explanation::Demand& demand) const override {
    explanation.add_line("concat:");
    explanation.add_reader(part(0), demand);
  }

  std::int64_t size() const override { return part(0).size(); }
  void read(std::int64_t index, const Context& context, Row row) const override {
    part(0).read(index, context, row);
  }
  std::vector<std::int64_t> chunk_starts() const override { return part(0).chunk_starts(); }
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return part(0).locate(index, field, epoch);
  }
};

}  // namespace feedline
