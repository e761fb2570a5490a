#pragma once

#include <feedline/loader.h>

#include <memory>
#include <string>
#include <vector>

#include "ops/batch/op.h"

namespace feedline {

/// A loader's batch ops, each with the fields that it will find. Thread-safe.
class BatchOps {
 public:
  /// Throws an OptionError if an op does not fit the fields or the other options.
  BatchOps(const Schema& schema, const LoaderOptions& options);

  bool empty() const { return bound_.empty(); }
  void run(const BatchOp::Rows& rows, const Random& random) const;
  /// A line for each.
  std::string explain() const;

 private:
  struct Bound {
    std::shared_ptr<const BatchOp> op;
    Schema fields;
  };

  std::vector<Bound> bound_;
};

}  // namespace feedline
