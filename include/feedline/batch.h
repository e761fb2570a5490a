#pragma once

#include <feedline/export.h>
#include <feedline/schema.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace feedline {

/// A cheap shared handle. The memory is the user's own: Feedline never touches it again.
class FEEDLINE_API Batch {
 public:
  Batch(Named<Column> columns, Tensor index, Tensor valid);

  /// A stacked or padded field.
  const Tensor& operator[](std::string_view field) const;
  /// A field of variable shape, or text.
  const std::vector<Tensor>& list(std::string_view field) const;
  const Named<Column>& columns() const { return data_->columns; }

  std::int64_t size() const { return data_->index.shape().elements(); }
  /// int64: the sample in each row.
  const Tensor& index() const { return data_->index; }
  /// bool: false for filler rows and for the stand-ins of bad samples.
  const Tensor& valid() const { return data_->valid; }

 private:
  struct Data {
    Named<Column> columns;
    Tensor index;
    Tensor valid;
  };

  std::shared_ptr<const Data> data_;
};

}  // namespace feedline
