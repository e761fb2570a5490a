#pragma once

#include <memory>
#include <vector>

#include "containers/array/array.h"
#include "containers/array/roi.h"
#include "containers/array/stored.h"
#include "containers/sharded.h"
#include "storage/source.h"

namespace feedline {

/// An array in a file, whose first axis counts samples.
struct RowArray {
  std::string field;
  storage::Source source;
  media::StoredArray array;
  /// From one row's start to the next, if that is not a row's size.
  std::int64_t hop = 0;
};

/// A shard of arrays with equally many rows. Of one that is cut short it has the whole rows, and
/// then one that fails.
class RowShard final : public Shard {
 public:
  explicit RowShard(std::vector<RowArray> arrays, Metadata metadata = {});

  std::int64_t size() const override { return size_; }
  std::string place(std::int64_t record) const override;
  bool has_overlaps() const override { return layouts_[0].hop < layouts_[0].bytes; }
  void plan_reads(std::int64_t record, std::size_t field, ReadPlan& plan) const override;

  /// For the errors of pending arrays, which come after the reader has returned.
  void set_path(std::string path) { path_ = std::move(path); }
  std::string source(std::int64_t record) const;

  const std::vector<RowArray>& arrays() const { return arrays_; }
  const Metadata& metadata() const { return metadata_; }
  /// The same array, of which any box can be read. Throws a DataError if it lacks the record.
  const arrays::NumberArrayPtr& array_with(std::size_t field, std::int64_t record) const;
  void read(std::size_t field, std::int64_t record, const Roi& roi,
            const storage::Gatherer* gatherer, Slot& slot) const;

 private:
  struct Layout {
    Shape shape;
    std::int64_t bytes;
    std::int64_t hop;
    std::int64_t whole_rows;
    /// Null if the rows overlap or lie apart.
    arrays::NumberArrayPtr array{};
  };

  void require_whole(std::size_t field, std::int64_t record) const;

  std::vector<RowArray> arrays_;
  std::vector<Layout> layouts_;
  Metadata metadata_;
  std::string path_;
  std::int64_t size_ = 0;
};

/// `source` must outlive the result.
inline media::ReadBytes reading_from(const storage::Source& source) {
  return [&source](std::int64_t offset, std::span<std::byte> out) { source.read(offset, out); };
}

using OpenRows =
    std::function<std::unique_ptr<RowShard>(const FileSystem& fs, const std::string& path)>;

/// The shards must agree on their fields and types. The metadata is the first one's.
std::shared_ptr<const Reader> make_row_reader(std::string_view format, const OpenRequest& request,
                                              std::vector<std::string> files, OpenRows open,
                                              const Roi& roi = {}, Device device = {});

}  // namespace feedline
