#pragma once

#include <memory>
#include <utility>

#include "containers/table/shard.h"
#include "containers/text/lines.h"

namespace feedline::table {

/// A table in a file of text, whose rows are read whole.
template <class Lines = LineShard>
class TextShard : public TableShard {
 public:
  TextShard(std::unique_ptr<const Lines> lines, Type type)
      : lines_(std::move(lines)), type_(std::move(type)) {}

  std::int64_t size() const final { return lines_->size(); }
  std::string place(std::int64_t row) const final { return lines_->place(row); }
  const Type& type() const final { return type_; }
  Hash identity() const final { return lines_->source().identity(); }
  void plan_cell(std::int64_t row, ColumnPath /*column*/, ReadPlan& plan) const final {
    lines_->plan_reads(row, 0, plan);
  }

 protected:
  const Lines& lines() const { return *lines_; }

 private:
  std::unique_ptr<const Lines> lines_;
  Type type_;
};

}  // namespace feedline::table
