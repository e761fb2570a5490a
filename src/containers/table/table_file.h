#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "containers/table/fields.h"
#include "containers/table/shard.h"
#include "containers/table/spill.h"

namespace feedline::table {

/// A shard as the reader sees it: with the place of each field in it, or with the error that kept
/// it from opening. Thread-safe.
class TableFile final : public Shard {
 public:
  struct BoundColumn {
    /// Empty if the file lacks the column.
    std::vector<const Type*> path;
    /// One for each run of `Spill::kRows` rows.
    std::unique_ptr<Spill[]> spills;
  };

  TableFile(std::size_t position, std::unique_ptr<TableShard> shard)
      : position_(position), shard_(std::move(shard)) {}
  TableFile(std::size_t position, std::string error)
      : position_(position), error_(std::move(error)) {}
  ~TableFile() override { delete columns_.load(); }

  std::int64_t size() const override { return shard_ ? shard_->size() : 1; }
  std::string place(std::int64_t row) const override {
    return shard_ ? shard_->place(row) : "the whole file";
  }
  std::vector<std::int64_t> chunk_starts() const override {
    return shard_ ? shard_->chunk_starts() : Shard::chunk_starts();
  }

  std::size_t position() const { return position_; }
  bool is_open() const { return shard_ != nullptr; }
  /// Throws the DataError of a file that did not open.
  const TableShard& shard() const;
  /// Empty if the file lacks the column.
  std::vector<const Type*> path_to(const Field& field) const;
  /// One for each of `fields`, which are the same in every call.
  const std::vector<BoundColumn>& columns(const std::vector<Field>& fields) const;

 private:
  std::size_t position_;
  std::unique_ptr<TableShard> shard_;
  std::string error_;
  mutable std::atomic<const std::vector<BoundColumn>*> columns_ = nullptr;
};

}  // namespace feedline::table
