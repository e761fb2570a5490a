#include <vector>

#include "core/table.h"
#include "loader/batch/collator.h"

namespace feedline {
namespace {

/// Each sample is float64 (None, 2), with a column and a value in each row.
std::vector<Tensor> to_csr(const std::vector<Tensor>& samples, BufferPool& pool) {
  const Tensor starts = allocate_stacked(DType::int64, {std::ssize(samples) + 1}, pool);
  std::int64_t* start = starts.span<std::int64_t>().data();
  std::int64_t total = *start = 0;
  for (const Tensor& sample : samples) *++start = total += sample.shape()[0];

  const Tensor values = allocate_stacked(DType::float32, {total}, pool);
  const Tensor columns = allocate_stacked(DType::int64, {total}, pool);
  float* value = values.span<float>().data();
  std::int64_t* column = columns.span<std::int64_t>().data();
  for (const Tensor& sample : samples) {
    const std::span<const double> pairs = sample.span<const double>();
    for (std::size_t at = 0; at < pairs.size(); at += 2) {
      *column++ = static_cast<std::int64_t>(pairs[at]);
      *value++ = static_cast<float>(pairs[at + 1]);
    }
  }
  return {values, columns, starts};
}

class SparseCollator final : public Collator {
 public:
  void collate(const std::string& name, Column samples, Collation& batch) const override {
    batch.columns.push_back({name, to_csr(std::get<std::vector<Tensor>>(samples), batch.pool)});
  }
  std::string describe() const override { return "sparse, as values, columns and row starts"; }
};

}  // namespace

std::unique_ptr<const Collator> sparse_collator() { return std::make_unique<SparseCollator>(); }

}  // namespace feedline
