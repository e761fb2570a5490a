#include <feedline/compat/dali.h>

#include "core/error.h"

namespace feedline::compat::dali {
namespace {

class InMemory final : public Reader {
 public:
  InMemory(Schema schema, std::vector<std::vector<Tensor>> columns, std::int64_t first)
      : schema_(std::move(schema)), columns_(std::move(columns)), first_(first) {}

  std::int64_t size() const override {
    return columns_.empty() ? kEndless : first_ + std::ssize(columns_[0]);
  }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return "in memory"; }

  std::string source(std::int64_t index) const override {
    return fmt::format("sample {}{}", index - first_, columns_.empty() ? "" : " of the batch");
  }

  void read(std::int64_t index, const Context& /*context*/, Row row) const override {
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] != nullptr) row[field]->set(columns_[field].at(index - first_));
    }
  }

 private:
  Schema schema_;
  std::vector<std::vector<Tensor>> columns_;
  std::int64_t first_;
};

}  // namespace

Dataset in_memory(Schema schema, std::vector<std::vector<Tensor>> columns, std::int64_t first) {
  require(columns.size() == schema.size(), "each field needs a column");
  for (const std::vector<Tensor>& column : columns) {
    require(column.size() == columns[0].size(),
            "one input has {} samples in this batch, and another {}", columns[0].size(),
            column.size());
  }
  return Dataset(std::make_shared<InMemory>(std::move(schema), std::move(columns), first));
}

}  // namespace feedline::compat::dali
