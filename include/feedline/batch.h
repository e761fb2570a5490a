#pragma once

#include <feedline/export.h>
#include <feedline/schema.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace feedline {

/// The fields of several samples. Copies share the same data, and any number of threads may read
/// one. The tensors' memory is the caller's to write: Feedline does not touch it while a handle to
/// it lives, and it stays valid after the loader is gone. The references that the methods return
/// live as long as any copy of the batch.
class FEEDLINE_API Batch {
 public:
  /// `index` and `valid` have an element for each row, or are scalars for a single sample.
  Batch(Named<Column> columns, Tensor index, Tensor valid);

  /// Returns a stacked or padded field. Throws an OptionError if it is unknown or a list.
  const Tensor& operator[](std::string_view field) const;
  /// Returns a field that is a list: a tensor for each row if the shape varies or it is text, or
  /// the three arrays of a sparse field. Throws an OptionError if it is unknown or stacked.
  const std::vector<Tensor>& list(std::string_view field) const;
  /// Returns all fields, in the schema's order.
  const Named<Column>& columns() const { return data_->columns; }

  /// Returns the number of rows.
  std::int64_t size() const { return data_->index.shape().elements(); }
  /// Returns each row's position in the dataset, as int64 on the host.
  const Tensor& index() const { return data_->index; }
  /// Returns a bool for each row, on the host. It is false for a filler row, and for a row in which
  /// another sample replaces a bad one.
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
