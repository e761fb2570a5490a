#include "ops/annotations/annotations.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/boxes.h"
#include "core/error.h"
#include "core/features.h"
#include "media/image/feature.h"
#include "ops/annotations/masks.h"
#include "ops/annotations/points.h"

namespace feedline {
namespace {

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

/// `kept` gets the rows of which something is left.
Tensor moved_boxes(const Tensor& boxes, BoxFormat format, const Moves& moves,
                   std::vector<std::int64_t>& kept) {
  return changed(boxes, [&](const Tensor& copy) { kept = move_boxes(copy, format, moves); });
}

}  // namespace

Annotations::Annotations(const Dataset& dataset, const std::string& image,
                         const MapOptions& options, Motion motion, std::string ops)
    : image_(image),
      options_(options),
      motion_(motion),
      ops_(std::move(ops)),
      are_named_(names_annotations(options)),
      fields_(find_followers(dataset, image, options, motion)) {
  require(!are_named_ || !motion.untracked, "annotations cannot follow {}", ops_);
  const std::string own_image = dataset.schema()[image].image.value_or("");
  require(!motion.moves || !options.to.empty() || !dataset.schema().contains(own_image),
          "field '{}' moves with '{}', so it would move twice: leave out this map, or first give "
          "masks=False to a map that decodes or moves '{}'",
          image, own_image, own_image);
}

void Annotations::show_boxes_to_ops() {
  require(!empty() && fields_[0].kind == Annotation::boxes,
          "{} needs boxes, and none move with '{}': name them with boxes=", ops_, image_);
  are_boxes_read_ = true;
}

void Annotations::leave_to_ops(const Schema& fields) {
  std::erase_if(fields_, [&](const Follower& field) { return fields.contains(field.name); });
}

void Annotations::declare_left_behind(Schema& schema) const {
  for (const std::string& name : schema.names()) {
    Feature feature = schema[name];
    if (!leaves(options_, annotation_of(feature)) || feature.image.value_or(image_) != image_)
      continue;
    feature.image = "";
    schema.set(name, feature);
  }
}

void Annotations::declare(const Feature& image, Schema& schema) const {
  if (motion_ != Motion() && options_.to.empty()) declare_left_behind(schema);
  const auto size = image.shape.rank() >= 2 ? size_of(image) : std::nullopt;
  for (const Follower& field : fields_) {
    Feature feature = field.feature;
    feature.default_value = {};
    if (motion_.untracked) feature.image = "";
    const bool has_objects =
        feature.per_object || feature.refers_to_objects || field.kind == Annotation::boxes;
    if (has_objects && (drops_objects() || !options_.boxes.empty())) feature.shape[0] = kVariable;
    if (field.kind == Annotation::mask && feature.changed_by.empty() &&
        (are_named_ || motion_ != Motion())) {
      feature.shape[field.height_axis] = size ? size->height : kVariable;
      feature.shape[field.height_axis + 1] = size ? size->width : kVariable;
    }
    schema.set(field.name, feature);
  }
}

std::string Annotations::describe() const {
  static constexpr std::array kKinds = {"rows", "boxes", "vertices", "mask", "keypoints"};
  std::vector<std::string> kinds;
  for (const Follower& field : fields_) {
    const Feature& feature = field.feature;
    std::string& kind = kinds.emplace_back(kKinds.at(static_cast<std::size_t>(field.kind)));
    if (feature.per_object && field.kind != Annotation::none) kind += " per object";
    if (field.kind == Annotation::mask) kind += fmt::format(" filled with {}", options_.mask_fill);
    for (const auto& [one, other] : feature.flip_pairs.value_or(FlipPairs()))
      kind += fmt::format(" {}<>{}", one, other);
  }
  return fmt::format("follow the image{}, as {}", are_named_ ? " by name" : "",
                     fmt::join(kinds, ", "));
}

AnnotatedImage Annotations::annotated_image(const Reader& reader, std::int64_t index,
                                            const Context& context) const {
  if (!motion_.orients) return {};
  const Reader::Location found = reader.locate(index, fields_[0].position, context.pass_or_epoch());
  return found.reader->annotated_image(found.index);
}

const Follower* Annotations::first_mask() const {
  const auto found = std::ranges::find_if(fields_, [](const Follower& field) {
    return field.kind == Annotation::mask && field.feature.changed_by.empty();
  });
  return found != fields_.end() ? &*found : nullptr;
}

void Annotations::require_tracked(std::size_t field) const {
  require(!motion_.untracked,
          "field '{}' cannot follow '{}' through {}: select the other fields, or leave it behind "
          "with boxes=False, masks=False or keypoints=False",
          fields_[field].name, image_, ops_);
}

OrientationClues Annotations::clues(std::span<const Tensor> values,
                                    const AnnotatedImage& stated) const {
  const auto size = [](std::int64_t height, std::int64_t width) {
    return image::Size(std::min<std::int64_t>(height, INT32_MAX),
                       std::min<std::int64_t>(width, INT32_MAX));
  };
  OrientationClues clues{{}, false, stated.is_upright, are_named_};
  if (stated.height > 0) {
    clues.size = size(stated.height, stated.width);
    clues.are_fractions = std::ranges::all_of(fields_, [](const Follower& field) {
      return field.kind == Annotation::none || is_ratio(field.feature.box_format);
    });
  } else if (const Follower* mask = first_mask()) {
    const Shape& shape = values[mask - fields_.data()].shape();
    clues.size = size(shape[mask->height_axis], shape[mask->height_axis + 1]);
  }
  return clues;
}

Tensor Annotations::moved(const Follower& field, const Tensor& value, const Moves& moves) const {
  const Feature& feature = field.feature;
  if (field.kind == Annotation::mask && feature.changed_by.empty()) {
    const Tensor fill = with_context(
        "mask_fill", [&] { return Tensor::scalar(options_.mask_fill).to(value.dtype()); });
    return move_masks(value, field.height_axis, fill, moves);
  }
  if (field.kind == Annotation::none || moves.list.empty()) return value;
  require_movable(field);
  if (field.kind == Annotation::boxes) {
    std::vector<std::int64_t> kept;
    const Tensor boxes = moved_boxes(value, feature.box_format, moves, kept);
    return feature.per_object ? boxes : take_rows(boxes, kept);
  }
  return changed(value, [&](const Tensor& copy) {
    if (field.kind == Annotation::vertices) return move_vertices(copy, feature.box_format, moves);
    move_keypoints(copy, feature.flip_pairs.value_or(FlipPairs()), moves);
  });
}

void Annotations::move(std::span<Tensor> values, Moves moves, const AnnotatedImage& stated) const {
  if (moves.decoding && (stated.height > 0 || moves.decoding->orientation != 1))
    moves = from_annotated_image(std::move(moves), clues(values, stated));
  std::vector<std::int64_t> kept;
  std::int64_t objects = 0;
  for (const Follower& field : fields_) {
    Tensor& value = values[&field - fields_.data()];
    if (!value) continue;
    with_context([&] { return fmt::format("field '{}'", field.name); },
                 [&] {
                   if (drops_objects() && &field == fields_.data()) {
                     objects = value.shape()[0];
                     const Tensor boxes = moved_boxes(value, field.feature.box_format, moves, kept);
                     value = take_rows(boxes, kept);
                     return;
                   }
                   if (drops_objects() && field.feature.per_object) {
                     if (value.shape()[0] != objects)
                       fail<DataError>("it has {} rows for {} boxes", value.shape()[0], objects);
                     value = take_rows(value, kept);
                   }
                   if (drops_objects() && field.feature.refers_to_objects)
                     value = renumbered(value, kept);
                   value = moved(field, value, moves);
                 });
  }
}

}  // namespace feedline
