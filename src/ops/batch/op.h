#pragma once

#include <feedline/op.h>

#include <span>
#include <vector>

namespace feedline {

/// An op on whole batches, for `LoaderOptions::batch_ops`. `Dataset::map` refuses it.
class BatchOp : public Op {
 public:
  /// A batch on the host, after collation.
  struct Rows {
    /// Nobody else sees their memory yet. An op may replace them.
    std::vector<Named<Column>::Entry>& columns;
    std::span<const std::int64_t> index;
    std::span<const bool> valid;

    Tensor& stacked(std::string_view field) const;
  };

  /// Returns the features of one row afterwards. Throws an OptionError if it cannot take `fields`.
  virtual Schema bind(Schema fields) const = 0;
  /// `fields` is what `bind` was given.
  virtual void run(const Schema& fields, const Rows& rows, Random random) const = 0;

  Feature output(const Feature& input) const final;
  void apply(const Tensor& input, Random random, Slot& output) const final;
};

}  // namespace feedline
