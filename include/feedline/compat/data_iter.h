#pragma once

#include <feedline/export.h>
#include <feedline/named.h>
#include <feedline/tensor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// MXNet's data iterators in C++. libfeedline_mxnet gives them MXNet's C interface.
namespace feedline::compat {

struct DataIterInfo {
  struct Parameter {
    std::string name;
    /// As in "boolean, optional, default=1".
    std::string type;
    std::string help;
  };

  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
};

/// Returns the iterators that `DataIter` can make. The result lives as long as the process.
FEEDLINE_API const std::vector<DataIterInfo>& data_iters();

/// A dense array, or a matrix in CSR form.
struct NDArray {
  Shape shape;
  Tensor values;
  /// int64. A dense array has neither.
  Tensor row_starts{};
  Tensor columns{};
};

struct DataBatch {
  NDArray data;
  NDArray label;
  std::vector<std::uint64_t> index;
  /// The rows at the end that are filler.
  int pad = 0;
};

/// For one thread at a time.
class FEEDLINE_API DataIter {
 public:
  /// `name` is one of `data_iters()`, and `parameters` are MXNet's. An unknown parameter is a
  /// warning on standard error. An unknown name or a wrong value is an OptionError.
  DataIter(std::string_view name, const Named<std::string>& parameters);
  DataIter(DataIter&&) noexcept;
  DataIter& operator=(DataIter&&) noexcept;
  ~DataIter();

  /// Moves to the next batch. Returns false from the epoch's end until `BeforeFirst`.
  bool Next();
  /// Starts an epoch, whose first batch the next `Next` gives.
  void BeforeFirst();
  /// Returns the present batch, which is valid until the iterator moves. Copies of its arrays stay
  /// valid, and are never refilled. Throws unless the last call was a `Next` that gave true.
  const DataBatch& Value() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace feedline::compat
