#pragma once

#include <feedline/loader.h>

#include <memory>
#include <string>
#include <vector>

#include "core/buffer_pool.h"
#include "gpu/work.h"

namespace feedline {

/// A batch while its fields are collated.
struct Collation {
  BufferPool& pool;
  /// Takes what is to be done on the GPU, and runs after all collators. Null without a GPU.
  gpu::Work* work;
  std::vector<Named<Column>::Entry> columns{};
};

/// Joins the samples of one field for a batch. Immutable, and called from many threads at once.
class Collator {
 public:
  virtual ~Collator() = default;

  /// Adds the field to `batch` under `name`, and after it any further fields that it makes.
  /// `samples` is stacked already if the field's shape is fixed, and otherwise a list.
  virtual void collate(const std::string& name, Column samples, Collation& batch) const = 0;
  /// Whether the samples' extents may differ from the schema's. On the host they are then a list.
  virtual bool admits_any_extents() const { return false; }
  /// What it does, for `Loader::explain`.
  virtual std::string describe() const = 0;
};

/// The collator that `options` ask for. Throws an OptionError if it does not fit the field.
std::unique_ptr<const Collator> collator_for(const Schema::Entry& field,
                                             const LoaderOptions& options);

/// Stacks the samples, filling each axis that is too short. Adds the field NAME_shape with each
/// sample's own shape, and the mask if one is asked for.
std::unique_ptr<const Collator> pad_collator(const Schema::Entry& field, const Pad& pad);

/// Makes a list of three arrays, the CSR form: values, columns and the rows' starts.
std::unique_ptr<const Collator> sparse_collator();

}  // namespace feedline
