#pragma once

#include <optional>
#include <string>
#include <vector>

#include "containers/index.h"
#include "containers/sharded.h"

namespace feedline {

/// A shard whose records are stretches of bytes. The first two columns of its index are their
/// offsets and sizes.
class IndexedShard : public Shard {
 public:
  struct Extent {
    std::int64_t offset;
    std::int64_t size;
  };

  /// If a compressed source is cut short or damaged, a last record is added that says so when it is
  /// read.
  IndexedShard(storage::Source source, std::string_view kind, storage::Index::Scan scan,
               int columns = 2);

  std::int64_t size() const override;
  std::string place(std::int64_t record) const override;
  void plan_reads(std::int64_t record, std::size_t field, ReadPlan& plan) const override;

  const storage::Source& source() const { return source_; }
  Extent extent(std::int64_t record) const;
  /// Throws a DataError for the record that stands for a broken stream.
  const std::int64_t* row(std::int64_t record) const;

  /// Keeps the records that another tool's index lists, in file order. Each of `offsets` must be a
  /// record's own, or with `inside` lie within one; otherwise that index is stale.
  void select(std::vector<std::int64_t> offsets, const std::string& index_path,
              bool inside = false);
  /// Keeps the records in [begin, end).
  void keep_range(std::int64_t begin, std::int64_t end);

 protected:
  const storage::Index& index() const { return index_; }

 private:
  std::int64_t row_number(std::int64_t record) const {
    return chosen_ ? (*chosen_)[record] : first_ + record;
  }

  storage::Source source_;
  storage::Index index_;
  std::int64_t first_ = 0;
  std::int64_t count_;
  std::optional<std::vector<std::int64_t>> chosen_;
};

}  // namespace feedline
