#include "transforms/annotations/annotations.h"

#include <feedline/cuda.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/error.h"
#include "transforms/annotations/masks.h"
#include "transforms/annotations/points.h"
#include "transforms/image/feature.h"

namespace feedline {
namespace {

constexpr std::int64_t kMostMaskChannels = 4;

std::int64_t last_extent(const Feature& feature) {
  return feature.shape.rank() == 0 ? 0 : feature.shape[feature.shape.rank() - 1];
}

std::size_t mask_height_axis(const Feature& mask) {
  const std::size_t rank = mask.shape.rank();
  require(rank != 1, "a mask must be pixels: map decode(mode='unchanged') over it first");
  require(rank >= 2 && rank <= 4 && !is_string(mask.dtype), "{} is not a mask", to_string(mask));
  const bool has_channels =
      mask.layout == Layout::hwc || (!mask.per_object && last_extent(mask) != kVariable &&
                                     last_extent(mask) <= kMostMaskChannels);
  return rank == 2 || (rank == 3 && has_channels) ? 0 : 1;
}

Tensor take_rows(const Tensor& value, const std::vector<std::int64_t>& rows) {
  if (std::ssize(rows) == value.shape()[0]) return value;
  if (is_string(value.dtype())) {
    std::vector<std::string_view> items(rows.size());
    std::ranges::transform(rows, items.begin(), [&](auto row) { return value.string(row); });
    return Tensor::strings(value.dtype(), items);
  }
  Tensor result =
      Tensor::empty(value.dtype(), value.shape().without_front().with_front(std::ssize(rows)));
  for (std::byte* out = result.data(); const std::int64_t row : rows)
    out = std::ranges::copy(value.row(row).bytes(), out).out;
  return result;
}

/// The rows that belong to `kept` objects, with those objects' new numbers.
Tensor renumbered(const Tensor& value, const std::vector<std::int64_t>& kept) {
  const Tensor table = value.to(DType::int64).clone();
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < table.shape()[0]; ++row) {
    std::int64_t& object = table.row(row).span<std::int64_t>()[0];
    const auto found = std::ranges::lower_bound(kept, object);
    if (found == kept.end() || *found != object) continue;
    object = found - kept.begin();
    rows.push_back(row);
  }
  return take_rows(table, rows).to(value.dtype());
}

/// Lets `change` alter a float64 copy of coordinates. The result has their own type.
template <class Change>
Tensor changed(const Tensor& coordinates, const Change& change) {
  const Tensor copy = coordinates.to(DType::float64).clone();
  change(copy);
  if (!is_float(coordinates.dtype())) {
    for (double& value : copy.span<double>()) value = std::rint(value);
  }
  return copy.to(coordinates.dtype());
}

void check_pairs(const std::vector<std::pair<int, int>>& pairs, std::int64_t points) {
  std::set<int> seen;
  for (const auto& [one, other] : pairs) {
    for (const int point : {one, other}) {
      require(point >= 0 && (points == kVariable || point < points) && seen.insert(point).second,
              "flip_pairs names keypoint {} twice, or there is no such keypoint", point);
    }
  }
}

}  // namespace

bool moves_annotations(const MapOptions& options) {
  return !options.boxes.empty() || !options.masks.empty() || !options.keypoints.empty();
}

Annotations::Annotations(const Schema& schema, std::size_t picture, MapOptions options)
    : options_(std::move(options)) {
  if (has_boxes()) add(schema, options_.boxes, Role::boxes);
  for (const std::string& name : options_.masks) add(schema, name, Role::mask);
  for (const std::string& name : options_.keypoints) add(schema, name, Role::keypoints);
  for (const auto& [name, feature] : has_boxes() ? schema : Schema()) {
    if (std::ranges::count(fields_, schema.position(name), &Field::position) > 0) continue;
    if (feature.box_format != BoxFormat::none && last_extent(feature) == 2) {
      add(schema, name, Role::vertices);
    } else if (feature.per_object || feature.refers_to_objects) {
      add(schema, name, Role::other);
    }
  }
  require(std::ranges::count(fields_, picture, &Field::position) == 0,
          "field '{}' cannot be both the picture and an annotation", schema.at(picture).name);
}

void Annotations::add(const Schema& schema, const std::string& name, Role role) {
  Field field{name, schema.position(name), role, schema[name]};
  Feature& feature = field.feature;
  const std::size_t rank = feature.shape.rank();
  with_context(fmt::format("field '{}'", name), [&] {
    require(std::ranges::count(fields_, field.position, &Field::position) == 0,
            "it is named twice");
    require(rank > 0, "a single value has no row for each object");
    if (role == Role::boxes) {
      require(rank == 2 && feature.shape[1] == 4 && !is_string(feature.dtype),
              "boxes are (None, 4), not {}", to_string(feature));
      require(feature.box_format != BoxFormat::none,
              "its format is not known: declare it as Feature(..., box_format='xyxy'), and labels "
              "and the like as Feature(..., per_object=True)");
    }
    if (role == Role::keypoints) {
      require(rank >= 2 && (last_extent(feature) == 2 || last_extent(feature) == 3),
              "keypoints are x, y and perhaps a visibility, not {}", to_string(feature));
      check_pairs(options_.flip_pairs, feature.shape[rank - 2]);
    }
    if (role == Role::mask) field.height_axis = mask_height_axis(feature);
  });
  const bool has_object_axis = rank == 3 && (role == Role::keypoints || field.height_axis == 1);
  feature.per_object |= role == Role::boxes || (has_boxes() && has_object_axis);
  fields_.push_back(std::move(field));
}

void Annotations::declare(const Feature& picture, Schema& schema) const {
  const auto size = picture.shape.rank() >= 2 ? size_of(picture) : std::nullopt;
  for (const Field& field : fields_) {
    Feature feature = field.feature;
    feature.default_value = {};
    if (has_boxes() && (feature.per_object || feature.refers_to_objects))
      feature.shape[0] = kVariable;
    if (field.role == Role::mask) {
      feature.shape[field.height_axis] = size ? size->height : kVariable;
      feature.shape[field.height_axis + 1] = size ? size->width : kVariable;
    }
    schema.set(field.name, feature);
  }
}

void Annotations::add_to(Hash& hash) const {
  for (const Field& field : fields_) hash.add(field.position).add(static_cast<int>(field.role));
  for (const auto& [one, other] : options_.flip_pairs) hash.add(one).add(other);
  hash.add(std::bit_cast<std::uint64_t>(options_.mask_fill));
}

bool Annotations::any_wanted(Row row) const {
  return std::ranges::any_of(fields_,
                             [&](const Field& field) { return row[field.position] != nullptr; });
}

std::vector<Slot> Annotations::intercept(const Schema& schema, RowBuilder& row) const {
  std::vector<Slot> slots;
  slots.reserve(fields_.size());
  for (const Field& field : fields_) {
    slots.emplace_back(schema.at(field.position));
    if (field.role == Role::boxes || row[field.position] != nullptr)
      row[field.position] = &slots.back();
  }
  return slots;
}

Tensor Annotations::moved(const Field& field, const Tensor& value, const Trail& trail) const {
  switch (field.role) {
    case Role::mask: {
      const Tensor fill = with_context(
          "mask_fill", [&] { return Tensor::scalar(options_.mask_fill).to(value.dtype()); });
      return move_masks(value, field.height_axis, fill, trail);
    }
    case Role::keypoints:
      return changed(value,
                     [&](const Tensor& copy) { move_keypoints(copy, options_.flip_pairs, trail); });
    case Role::vertices:
      return changed(
          value, [&](const Tensor& copy) { move_vertices(copy, field.feature.box_format, trail); });
    default: return value;
  }
}

void Annotations::move(std::span<const Slot> inputs, const Trail& trail, Row row) const {
  std::vector<std::int64_t> kept;
  Tensor boxes;
  if (has_boxes()) {
    boxes = changed(cuda::to_host(inputs[0].view()), [&](const Tensor& copy) {
      kept = move_boxes(copy, fields_[0].feature.box_format, trail);
    });
  }
  for (std::size_t which = 0; which < fields_.size(); ++which) {
    const Field& field = fields_[which];
    if (row[field.position] == nullptr) continue;
    Tensor value = field.role == Role::boxes ? boxes : cuda::to_host(inputs[which].view());
    with_context([&] { return fmt::format("field '{}'", field.name); },
                 [&] {
                   if (boxes && field.feature.per_object) {
                     if (value.shape()[0] != boxes.shape()[0])
                       fail<DataError>("it has {} rows for {} boxes", value.shape()[0],
                                       boxes.shape()[0]);
                     value = take_rows(value, kept);
                   }
                   if (boxes && field.feature.refers_to_objects) value = renumbered(value, kept);
                   value = moved(field, value, trail);
                 });
    row[field.position]->set(std::move(value));
  }
}

}  // namespace feedline
