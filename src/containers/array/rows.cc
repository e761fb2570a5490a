#include "containers/array/rows.h"

#include <algorithm>

#include "containers/array/contiguous.h"
#include "containers/features.h"

namespace feedline {
namespace {

class RowReader final : public Sharded<RowShard> {
 public:
  RowReader(std::string_view format, const OpenRequest& request, std::vector<std::string> files,
            OpenRows open, Roi roi, Device device)
      : Sharded(format, request, std::move(files),
                [open = std::move(open)](const FileSystem& fs, const std::string& path,
                                         std::size_t /*position*/) {
                  std::unique_ptr<RowShard> shard = open(fs, path);
                  shard->set_path(path);
                  return shard;
                }),
        roi_(std::move(roi)) {
    metadata_ = own_shard(0).metadata();
    for (const RowArray& rows : own_shard(0).arrays()) schema_.append(rows.field, feature_of(rows));
    for (std::size_t position = 1; position < shard_count() && !is_lazy(); ++position) {
      with_context(path(position), [&] { widen_for(own_shard(position)); });
    }
    schema_ = on_device(schema_, device);
  }

 private:
  Feature feature_of(const RowArray& rows) const {
    return {rows.array.dtype, roi_.resolve(rows.array.shape.without_front()).shape};
  }

  void require_fields(const RowShard& shard) const {
    if (!std::ranges::equal(shard.arrays(), schema_, {}, &RowArray::field, &Schema::Entry::name)) {
      fail<DataError>("its arrays have other names than the first file's");
    }
  }

  void widen_for(const RowShard& shard) {
    require_fields(shard);
    for (const RowArray& rows : shard.arrays()) {
      const std::optional<Feature> united = unite(schema_[rows.field], feature_of(rows));
      if (!united)
        fail<DataError>("its rows are {}, but those before it are {}", to_string(feature_of(rows)),
                        to_string(schema_[rows.field]));
      schema_.set(rows.field, *united);
    }
  }

  void read_record(const RowShard& shard, std::int64_t record, const Context& context,
                   Row row) const override {
    if (is_lazy()) require_fields(shard);
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr) continue;
      if (arrays::accepts_pending_array(*row[field]) && pending_type(field) != nullptr) {
        arrays::ArrayView view = roi_.view_of(shard.array_with(field, record), record);
        view.set_source([&shard, record] { return shard.source(record); });
        view.defer(*row[field]);
      } else {
        shard.read(field, record, roi_, context.gatherer, *row[field]);
      }
    }
  }

  PendingType pending_type(std::size_t field) const override {
    const bool is_dense = own_shard(0).arrays()[field].hop == 0;
    return is_dense ? arrays::pending_type_for(schema_.at(field).value) : nullptr;
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    if (roi_.is_everything()) Sharded::plan_reads(index, field, plan);
  }

  Roi roi_;
};

}  // namespace

RowShard::RowShard(std::vector<RowArray> arrays, Metadata metadata)
    : arrays_(std::move(arrays)), metadata_(std::move(metadata)) {
  if (arrays_.empty()) fail<DataError>("it holds no array");
  for (const RowArray& rows : arrays_) {
    const media::StoredArray& array = rows.array;
    if (array.shape.rank() == 0) fail<DataError>("'{}' has no axis to count rows by", rows.field);
    const std::int64_t declared = array.shape[0];
    if (declared != arrays_[0].array.shape[0])
      fail<DataError>("'{}' has {} rows, but '{}' has {}", rows.field, declared, arrays_[0].field,
                      arrays_[0].array.shape[0]);

    Layout layout{array.shape.without_front(), 0, 0, declared};
    layout.bytes = media::StoredArray{array.dtype, layout.shape}.bytes();
    layout.hop = rows.hop > 0 ? rows.hop : layout.bytes;
    const std::int64_t room = rows.source.size() - array.offset;
    if (layout.bytes == 0 && declared > INT32_MAX)
      fail<DataError>("it claims {} rows that hold nothing", declared);
    if (layout.bytes > 0)
      layout.whole_rows =
          std::min(declared, room < layout.bytes ? 0 : ((room - layout.bytes) / layout.hop) + 1);
    // In Fortran order every row reaches to the end.
    if (array.fortran_order && layout.whole_rows < declared) layout.whole_rows = 0;
    const bool is_cut =
        layout.whole_rows < declared || rows.source.end() != storage::StreamEnd::complete;
    size_ = std::max(size_, layout.whole_rows + (is_cut ? 1 : 0));
    if (layout.hop == layout.bytes && layout.whole_rows > 0) {
      media::StoredArray whole = array;
      whole.shape[0] = layout.whole_rows;
      layout.array = arrays::contiguous_array(rows.source, whole);
    }
    layouts_.push_back(layout);
  }
}

std::string RowShard::place(std::int64_t record) const {
  if (arrays_.size() > 1 || arrays_[0].array.fortran_order) return fmt::format("record {}", record);
  return fmt::format("record {} at byte {}", record,
                     arrays_[0].array.offset + (record * layouts_[0].hop));
}

std::string RowShard::source(std::int64_t record) const {
  return fmt::format("{}: {}", path_, place(record));
}

void RowShard::plan_reads(std::int64_t record, std::size_t field, ReadPlan& plan) const {
  if (field >= arrays_.size() || arrays_[field].array.fortran_order) return;
  const RowArray& rows = arrays_[field];
  rows.source.plan(rows.array.offset + (record * layouts_[field].hop), layouts_[field].bytes, plan);
}

void RowShard::require_whole(std::size_t field, std::int64_t record) const {
  const RowArray& rows = arrays_[field];
  if (record < layouts_[field].whole_rows) return;
  if (rows.source.end() != storage::StreamEnd::complete)
    fail<DataError>("{}", describe(rows.source.end()));
  fail<DataError>("the file is cut short: it has {} of its {} records", layouts_[field].whole_rows,
                  rows.array.shape[0]);
}

const arrays::NumberArrayPtr& RowShard::array_with(std::size_t field, std::int64_t record) const {
  require_whole(field, record);
  return layouts_[field].array;
}

void RowShard::read(std::size_t field, std::int64_t record, const Roi& roi,
                    const storage::Gatherer* gatherer, Slot& slot) const {
  const RowArray& rows = arrays_[field];
  const Layout& layout = layouts_[field];
  require_whole(field, record);
  if (roi.is_everything() && !rows.array.fortran_order) {
    const std::span<std::byte> out = slot.allocate(rows.array.dtype, layout.shape);
    rows.source.read(rows.array.offset + (record * layout.hop), out, gatherer);
    return media::make_native(rows.array, out);
  }
  const media::Region region = roi.resolve(layout.shape);
  media::read_region(rows.array, {region.start.with_front(record), region.shape.with_front(1)},
                     reading_from(rows.source), roi.allocate(rows.array.dtype, region, slot));
}

std::shared_ptr<const Reader> make_row_reader(std::string_view format, const OpenRequest& request,
                                              std::vector<std::string> files, OpenRows open,
                                              const Roi& roi, Device device) {
  return std::make_shared<RowReader>(format, request, std::move(files), std::move(open), roi,
                                     device);
}

}  // namespace feedline
