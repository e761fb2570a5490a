#include <algorithm>

#include "containers/array/view.h"
#include "core/error.h"
#include "core/features.h"
#include "core/parallel.h"
#include "core/row.h"
#include "core/view.h"
#include "pipeline/crops.h"

namespace feedline {
namespace {

constexpr const char* kOriginField = "origin";
constexpr std::int64_t kMostPatches = std::int64_t{1} << 52;

/// Where the tiles of an array lie. The last on each axis is moved back to end at the edge.
class Tiling {
 public:
  Tiling(const Shape& shape, const Shape& stride) : shape_(shape), tile_(shape) {
    const bool is_one_for_all = stride.rank() == 1;
    require(stride.rank() <= 1 || stride.rank() == shape.rank(),
            "the stride {} does not fit the shape {}", to_string(stride), to_string(shape));
    for (std::size_t place = 0; place < shape.rank(); ++place) {
      if (shape[place] == kVariable) continue;
      const std::int64_t step = stride.rank() > 0 ? stride[is_one_for_all ? 0 : place] : kVariable;
      steps_.push_back(step == kVariable ? shape[place] : step);
      require(step == kVariable || step > 0, "the stride {} must be positive", to_string(stride));
    }
  }

  const arrays::TileShape& tile() const { return tile_; }
  std::string describe() const {
    return fmt::format("patches of {}, {} apart", to_string(shape_), to_string(steps_));
  }

  // `extents` are an array's on the axes that are cut.

  Shape counts(Shape extents) const {
    for (std::size_t nth = 0; nth < extents.rank(); ++nth) {
      const std::int64_t slack = extents[nth] - tile_.extents()[nth];
      extents[nth] = slack > 0 ? 2 + ((slack - 1) / steps_[nth]) : 1;
    }
    return extents;
  }

  Shape start(std::int64_t number, const Shape& extents) const {
    Shape start = counts(extents);
    for (std::size_t nth = start.rank(); nth-- > 0;) {
      const std::int64_t place = number % start[nth];
      const std::int64_t last = std::max<std::int64_t>(extents[nth] - tile_.extents()[nth], 0);
      const bool is_last = place + 1 == start[nth];
      number /= std::exchange(start[nth], is_last ? last : place * steps_[nth]);
    }
    return start;
  }

  /// `start`, with a 0 for each whole axis of the shape.
  Shape origin(const Shape& start) const {
    Shape origin = shape_;
    for (std::size_t place = 0, nth = 0; place < origin.rank(); ++place)
      origin[place] = shape_[place] == kVariable ? 0 : start[nth++];
    return origin;
  }
  Feature origin_feature() const {
    return {DType::int64, {static_cast<std::int64_t>(shape_.rank())}};
  }

 private:
  Shape shape_;
  arrays::TileShape tile_;
  Shape steps_;
};

bool holds_tiles(const Feature& feature, const arrays::TileShape& tile) {
  const std::optional<Shape> axes = tile.find_axes(feature.shape.rank());
  const bool is_file = feature.dtype == DType::uint8 && feature.shape == Feature::bytes().shape;
  const bool has_objects = feature.per_object && feature.annotation != Annotation::mask;
  if (!axes || is_string(feature.dtype) || is_file || has_objects || feature.sparse) return false;
  return std::ranges::equal(
      arrays::pick(feature.shape, *axes), tile.extents(),
      [](auto extent, auto length) { return extent == kVariable || extent >= length; });
}

/// By field, whether it is cut.
std::vector<bool> fields_to_cut(const Schema& schema, const arrays::TileShape& tile,
                                const std::vector<std::string>& named) {
  std::vector<bool> is_cut(schema.size());
  for (const std::string& name : named) {
    is_cut[schema.position(name)] = true;
    require(!is_string(schema[name].dtype), "field '{}' is no array", name);
  }
  for (std::size_t field = 0; named.empty() && field < schema.size(); ++field)
    is_cut[field] = holds_tiles(schema.at(field).value, tile);
  require(std::ranges::count(is_cut, true) > 0,
          "no field is as large as a tile on its last axes: write None for an axis that stays "
          "whole, or name the arrays with fields= to have them padded");
  for (std::size_t field = 0; field < schema.size(); ++field) {
    const auto& [name, feature] = schema.at(field);
    const std::optional<std::size_t> image = schema.find(feature.image.value_or(""));
    require(!image || is_cut[*image] == is_cut[field],
            "field '{}' lies on '{}', and only one of them would be cut: select the other fields",
            name, feature.image.value_or(""));
    require(!is_cut[field] || feature.annotation == Annotation::mask ||
                annotation_of(feature) == Annotation::none,
            "field '{}' holds coordinates, which cannot be cut: select the other fields", name);
  }
  return is_cut;
}

class Patches final : public View {
 public:
  Patches(const Dataset& base, const Tiling& tiling, const std::vector<std::string>& fields)
      : View(base), tiling_(tiling), is_cut_(fields_to_cut(base.schema(), tiling.tile(), fields)) {
    require(!base.schema().contains(kOriginField), "there already is a field '{}': rename it",
            kOriginField);
    for (const auto& [name, feature] : base.schema()) {
      const bool is_cut = is_cut_[schema_.size()];
      schema_.append(name, !is_cut
                               ? feature
                               : with_context(fmt::format("field '{}'", name), [&, &own = feature] {
                                   return tiling.tile().feature(own, "patches");
                                 }));
    }
    schema_.append(kOriginField, tiling.origin_feature());
    count_tiles();
  }

  std::int64_t size() const override { return first_of(base().size()); }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return tiling_.describe(); }
  std::uint64_t fingerprint() const override {
    return identity().add(base().fingerprint()).value();
  }

  std::vector<std::int64_t> chunk_starts() const override {
    std::vector<std::int64_t> starts = base().chunk_starts();
    for (std::int64_t& start : starts) start = first_of(start);
    if (!starts.empty()) return starts;
    for (std::int64_t sample = 0; sample < base().size(); ++sample)
      starts.push_back(first_of(sample));
    return starts;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const std::int64_t sample = sample_of(index);
    const Shape& extents = extents_[starts_.empty() ? 0 : sample];
    const std::size_t fields = base().schema().size();
    std::vector<Slot> whole(base().schema().begin(), base().schema().end());
    RowBuilder inner(fields);
    for (std::size_t field = 0; field < fields; ++field) {
      whole[field].accept_pending(arrays::pending_array_type());
      inner[field] = is_cut_[field] && row[field] != nullptr ? &whole[field] : row[field];
    }
    if (any_wanted(inner.row())) base().read(sample, context, inner.row());

    const Shape start = tiling_.start(index - first_of(sample), extents);
    for (std::size_t field = 0; field < fields; ++field) {
      if (!is_cut_[field] || row[field] == nullptr) continue;
      with_context([&] { return name_of(sample, field, context); },
                   [&] { return cut(whole[field], start, extents); })
          .defer(*row[field]);
    }
    if (row[fields] == nullptr) return;
    const Shape origin = tiling_.origin(start);
    row[fields]->set(Tensor::copy_of(DType::int64, row[fields]->feature().shape, origin.begin()));
  }

  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    // The origin is of the first array, and needs none of its bytes.
    const bool is_origin = field == base().schema().size();
    Location found = base().locate(sample_of(index), is_origin ? first_cut() : field, epoch);
    if (is_origin) {
      found.is_cached = true;
    } else if (is_cut_[field] && can_be_pending(found, arrays::pending_array_type())) {
      found.crop = {this, index, field};
    }
    return found;
  }

  void explain(Explanation& explanation, const Explanation::Demand& demand) const override {
    Explanation::Demand inner = demand;
    const Explanation::Group group = explanation.new_group();
    for (std::size_t field = 0; field < is_cut_.size(); ++field) {
      const auto wanted = inner.find(schema_.at(field).name);
      if (is_cut_[field] && wanted != inner.end())
        wanted->second = {arrays::pending_array_type(), group};
    }
    explanation.add_reader(base(), inner);
    explanation.add_line(describe(), group);
  }

 private:
  std::size_t first_cut() const { return std::ranges::find(is_cut_, true) - is_cut_.begin(); }

  std::int64_t first_of(std::int64_t sample) const {
    return starts_.empty() ? sample * tiles_per_sample_ : starts_[sample];
  }
  std::int64_t sample_of(std::int64_t index) const {
    if (starts_.empty()) return index / tiles_per_sample_;
    return std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
  }

  std::string name_of(std::int64_t sample, std::size_t field, const Context& context) const {
    return fmt::format("{}: field '{}'", source_of(base(), sample, field, context.pass_or_epoch()),
                       schema_.at(field).name);
  }

  Shape extents_of(const Shape& array) const {
    return arrays::pick(array, tiling_.tile().axes<DataError>(array));
  }

  arrays::ArrayView cut(Slot& whole, const Shape& start, const Shape& extents) const {
    arrays::ArrayView view = arrays::ArrayView::of(whole);
    if (extents_of(view.shape()) != extents) {
      fail<DataError>(
          "it is {}, but the tiles were laid out for {}: choose arrays that are alike with "
          "fields=, "
          "and declare extents that vary with features=",
          to_string(view.shape()), to_string(extents));
    }
    view.crop(tiling_.tile().at(start, view.shape()));
    return view;
  }

  /// A bad sample has one tile, which fails when it is read.
  Shape measure(std::int64_t sample) const try {
    Slot slot(base().schema().at(first_cut()));
    slot.accept_pending(arrays::pending_array_type());
    RowBuilder row(base().schema().size());
    row[first_cut()] = &slot;
    base().read(sample, {.position = sample}, row.row());
    return extents_of(arrays::ArrayView::of(slot).shape());
  } catch (const DataError&) {
    return tiling_.tile().extents();
  }

  void count_tiles() {
    const std::int64_t samples = base().size();
    if (const Shape stated = extents_of(base().schema().at(first_cut()).value.shape);
        stated.is_fixed()) {
      extents_ = {stated};
      tiles_per_sample_ = tiling_.counts(stated).elements();
      require(Shape{samples, tiles_per_sample_}.elements() <= kMostPatches,
              "there are too many tiles");
      return;
    }
    extents_.resize(samples);
    Progress progress("Counting tiles", samples);
    parallel_runs(samples, storage_threads(), progress, [&](auto begin, auto end) {
      for (auto sample = begin; sample < end; ++sample) extents_[sample] = measure(sample);
      progress.advance(end - begin);
    });
    starts_ = {0};
    for (const Shape& extents : extents_) {
      const std::int64_t count = tiling_.counts(extents).elements();
      require(count <= kMostPatches - starts_.back(), "there are too many tiles");
      starts_.push_back(starts_.back() + count);
    }
  }

  Hash identity() const {
    return Hash().add(describe()).add(std::as_bytes(std::span(starts_))).add(size());
  }
  std::optional<Hash> difference() const override {
    Hash hash = identity();
    for (const bool is_cut : is_cut_) hash.add(is_cut);
    return hash;
  }

  Tiling tiling_;
  std::vector<bool> is_cut_;
  Schema schema_;
  /// By sample. Where the schema states them, there is just one of these, and no `starts_`.
  std::vector<Shape> extents_;
  std::vector<std::int64_t> starts_;
  std::int64_t tiles_per_sample_ = 0;
};

}  // namespace

Dataset Dataset::patches(const Shape& shape, const Shape& stride,
                         const std::vector<std::string>& fields) const {
  return Dataset(std::make_shared<Patches>(*this, Tiling(shape, stride), fields));
}

}  // namespace feedline
