#include "containers/array/tree_reader.h"

#include <feedline/config.h>

#include <algorithm>
#include <atomic>

#include "containers/array/bounded_map.h"
#include "containers/array/fields.h"
#include "containers/array/roi.h"
#include "containers/array/tree_catalog.h"
#include "containers/chunked/bands.h"
#include "containers/features.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/schema.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::arrays {
namespace {

constexpr std::int64_t kMostChunkStarts = std::int64_t{1} << 26;

using NamedArrays = std::vector<NamedArray>;

/// An entry whose arrays are open.
struct OpenEntry {
  /// Null where it lacks a field.
  std::vector<ArrayPtr> by_field;
  /// The name of an array that is no field, if it has one.
  std::string unseen;
};

std::int64_t count_rows(const NamedArrays& arrays) {
  if (arrays.empty()) fail<DataError>("it holds none of the arrays");
  for (const auto& [name, array] : arrays) {
    if (array->shape().rank() == 0)
      fail<DataError>("'{}' has no axis to count rows by: choose the others with keys=", name);
    if (array->shape()[0] != arrays[0].array->shape()[0]) {
      fail<DataError>("'{}' has {} rows, but '{}' has {}: choose among them with keys=", name,
                      array->shape()[0], arrays[0].name, arrays[0].array->shape()[0]);
    }
  }
  return arrays[0].array->shape()[0];
}

double stored_bytes(const Array& array) {
  const auto* numbers = dynamic_cast<const NumberArray*>(&array);
  return static_cast<double>(array.shape().elements()) *
         static_cast<double>(numbers != nullptr ? item_size(numbers->dtype()) : 1);
}

class TreeReader final : public Reader {
 public:
  TreeReader(std::string format, const OpenRequest& request, TreeCatalog catalog)
      : format_(std::move(format)),
        catalog_(std::move(catalog)),
        by_rows_(request.options["rows"].boolean()),
        roi_(request.options),
        options_hash_(Hash().add(format_).add(to_json(request.options)).value()) {
    by_rows_ ? open_all(request.options) : infer_schema(request.options);
    catalog_.require_keys(schema_);
    if (schema_.empty()) fail<DataError>("{}: it holds no array", catalog_.source(0));
    if (Value::Map attributes = catalog_.attributes(); !attributes.empty())
      metadata_.append("attributes", std::move(attributes));
  }

  std::int64_t size() const override { return by_rows_ ? starts_.back() : catalog_.size(); }
  const Schema& schema() const override { return schema_; }
  Metadata metadata() const override { return metadata_; }
  std::string describe() const override { return format_; }
  bool is_scanned_folder() const override { return !by_rows_ && !catalog_.has_groups(); }
  std::string name(std::int64_t index) const override {
    return by_rows_ ? "" : catalog_.name(index);
  }
  std::string source(std::int64_t index) const override {
    const auto [entry, row] = find(index);
    return row ? fmt::format("{}: row {}", catalog_.source(entry), *row) : catalog_.source(entry);
  }

  PendingType pending_type(std::size_t field) const override {
    return has_numbers_[field] ? pending_type_for(schema_.at(field).value) : nullptr;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Place place = find(index);
    const auto opened =
        with_context([&] { return source(index); }, [&] { return open(place.entry); });
    if (!opened->unseen.empty())
      with_context(source(index), [&] { fields_.refuse_unseen(opened->unseen, row); });
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr) continue;
      const auto where = [this, index, field] {
        return fmt::format("{}: '{}'", source(index), schema_.at(field).name);
      };
      const ArrayPtr& array = opened->by_field[field];
      const bool defers = accepts_pending_array(*row[field]) && pending_type(field) != nullptr;
      if (const NumberArrayPtr numbers = as_view(array, defers)) {
        ArrayView view = with_context(where, [&] { return roi_.view_of(numbers, place.row); });
        view.set_source(where);
        view.defer(*row[field]);
        continue;
      }
      with_context(where, [&] {
        array ? array->write(place.row, context.gatherer, *row[field]) : write_default(*row[field]);
      });
    }
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    const Place place = find(index);
    if (!by_rows_ && catalog_.is_remote(index) && !samples_.find(index))
      return plan.postpone(Hash().add(options_hash_).add(source(index)).value(),
                           [this, index] { open(index); });
    if (field == ReadPlan::kNoField) return;
    const auto opened = open(place.entry);
    const ArrayPtr& array = opened->by_field[field];
    plan.hold(array);
    if (const NumberArrayPtr numbers = as_view(array, false)) {
      roi_.view_of(numbers, place.row).plan(plan);
    } else if (array) {
      array->plan(place.row, plan);
    }
  }

  std::vector<std::int64_t> chunk_starts() const override {
    std::vector<std::int64_t> starts;
    for (std::size_t entry = 0; entry < tables_.size(); ++entry) {
      const std::int64_t step = rows_together(*tables_[entry]);
      const std::int64_t count = (starts_[entry + 1] - starts_[entry]) / step;
      if (step == 1 || std::ssize(starts) + count > kMostChunkStarts) return {};
      for (std::int64_t start = starts_[entry]; start < starts_[entry + 1]; start += step)
        starts.push_back(start);
    }
    return starts;
  }

  std::uint64_t fingerprint() const override {
    if (fingerprint_ != 0) return fingerprint_;
    Hash hash;
    for (std::int64_t entry = 0; entry < catalog_.size(); ++entry) hash.add(catalog_.name(entry));
    return fingerprint_ = hash.add(std::as_bytes(std::span(starts_))).value();
  }

  std::optional<std::uint64_t> content_hash() const override {
    std::atomic<std::uint64_t> sum = options_hash_;
    std::atomic<bool> is_known = true;
    catalog_.for_each(catalog_.size(), [&](std::int64_t entry) {
      Hash hash = Hash().add(entry).add(catalog_.source(entry));
      try {
        for (const auto opened = open(entry); const ArrayPtr& array : opened->by_field) {
          const std::optional<std::uint64_t> own = array ? array->content_hash() : 0;
          if (!own) is_known = false;
          hash.add(own.value_or(0));
        }
      } catch (const DataError& error) {
        hash.add(error.what());
      }
      sum += hash.value();
    });
    return is_known ? std::optional(sum.load()) : std::nullopt;
  }

 private:
  struct Place {
    std::int64_t entry;
    RowNumber row;
  };

  Place find(std::int64_t index) const {
    if (!by_rows_) return {index, std::nullopt};
    const auto start = std::prev(std::ranges::upper_bound(starts_, index));
    return {start - starts_.begin(), index - *start};
  }

  /// Null unless the array has numbers, of which less than all may be wanted.
  NumberArrayPtr as_view(const ArrayPtr& array, bool defers) const {
    if (!defers && roi_.is_everything()) return nullptr;
    return std::dynamic_pointer_cast<const NumberArray>(array);
  }

  /// The largest array decides.
  static std::int64_t rows_together(const OpenEntry& entry) {
    const ArrayPtr largest = std::ranges::max(entry.by_field, {}, [](const ArrayPtr& array) {
      return array ? stored_bytes(*array) : -1;
    });
    return largest ? largest->chunk_rows() : 1;
  }

  void observe(const NamedArrays& arrays) {
    for (const auto& [name, array] : arrays) {
      with_context(fmt::format("'{}'", name), [&, &name = name, &array = array] {
        Feature feature = array->feature(by_rows_);
        const bool has_numbers = dynamic_cast<const NumberArray*>(array.get()) != nullptr;
        if (has_numbers) feature.shape = roi_.resolve(feature.shape).shape;
        fields_.observe(name, feature);
        if (fields_.find(name) == has_numbers_.size()) has_numbers_.push_back(has_numbers);
      });
    }
  }

  void finish_schema(const Options& options) {
    schema_ = fields_.finish(options);
    has_numbers_.resize(schema_.size());
  }

  void infer_schema(const Options& options) {
    std::vector<std::optional<NamedArrays>> first(std::min(size(), SchemaInference::kSamples));
    catalog_.for_each(std::ssize(first), [&](std::int64_t entry) {
      try {
        first[entry] = catalog_.arrays(entry);
      } catch (const DataError&) {
        return;  // It is met again below.
      }
    });
    SchemaInference::probe(size(), [&](std::int64_t entry) {
      with_context(catalog_.source(entry), [&] {
        const std::optional<NamedArrays>& opened = first[entry];
        observe(opened ? *opened : catalog_.arrays(entry));
      });
    });
    finish_schema(options);
  }

  void open_all(const Options& options) {
    std::vector<NamedArrays> all(catalog_.size());
    catalog_.for_each(catalog_.size(), [&](std::int64_t entry) {
      all[entry] = with_context(catalog_.source(entry), [&] { return catalog_.arrays(entry); });
    });
    if (all[0].empty()) catalog_.require_keys({});
    double bytes = 0;
    starts_ = {0};
    for (std::int64_t entry = 0; entry < catalog_.size(); ++entry) {
      with_context(catalog_.source(entry), [&] {
        starts_.push_back(starts_.back() + count_rows(all[entry]));
        if (starts_.back() > std::int64_t{1} << 48) fail<DataError>("it claims over 2^48 rows");
        observe(all[entry]);
      });
      for (const NamedArray& own : all[entry]) bytes += stored_bytes(*own.array);
    }
    finish_schema(options);
    // A copy that the cache cannot keep would be made over and over.
    const bool has_room = 2 * bytes <= configure()["cache_bytes"].number();
    for (NamedArrays& arrays : all) {
      for (NamedArray& own : arrays) own.array = with_bands(own.array, has_room);
      tables_.push_back(std::make_shared<OpenEntry>(by_field(arrays)));
    }
  }

  OpenEntry by_field(const NamedArrays& arrays) const {
    OpenEntry entry{std::vector<ArrayPtr>(schema_.size()), {}};
    for (const auto& [name, array] : arrays) {
      if (const std::optional<std::size_t> field = fields_.find(name)) {
        entry.by_field[*field] = array;
      } else {
        entry.unseen = name;
      }
    }
    return entry;
  }

  std::shared_ptr<const OpenEntry> open(std::int64_t entry) const {
    if (by_rows_) return tables_[entry];
    return samples_.get(entry, [&] { return by_field(catalog_.arrays(entry)); });
  }

  std::string format_;
  TreeCatalog catalog_;
  bool by_rows_;
  Roi roi_;
  std::uint64_t options_hash_;
  ArrayFields fields_;
  Schema schema_;
  std::vector<bool> has_numbers_;
  Metadata metadata_;
  /// By rows, all entries are open from the start.
  std::vector<std::shared_ptr<const OpenEntry>> tables_;
  std::vector<std::int64_t> starts_;
  BoundedMap<OpenEntry> samples_{kMostOpenSamples};
  mutable std::atomic<std::uint64_t> fingerprint_ = 0;
};

}  // namespace

std::shared_ptr<const Reader> make_tree_reader(std::string format, const OpenRequest& request,
                                               std::vector<std::string> files, OpenTree open) {
  return std::make_shared<TreeReader>(std::move(format), request,
                                      TreeCatalog(request, std::move(files), std::move(open)));
}

}  // namespace feedline::arrays
