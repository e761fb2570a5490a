#include "ops/annotations/followers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/features.h"
#include "ops/annotations/inference.h"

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

void check_pairs(const FlipPairs& pairs, std::int64_t points) {
  std::set<int> seen;
  for (const auto& [one, other] : pairs) {
    for (const int point : {one, other}) {
      require(point >= 0 && (points == kVariable || point < points) && seen.insert(point).second,
              "flip_pairs names keypoint {} twice, or there is no such keypoint", point);
    }
  }
}

std::string_view argument_for(Annotation kind) {
  return kind == Annotation::mask ? "masks" : kind == Annotation::keypoints ? "keypoints" : "boxes";
}

class FollowerSearch {
 public:
  FollowerSearch(const Dataset& dataset, const std::string& image, const MapOptions& options,
                 Motion motion)
      : dataset_(dataset),
        schema_(dataset.schema()),
        image_(image),
        target_(options.to.empty() ? image : options.to),
        options_(options),
        motion_(motion) {}

  std::vector<Follower> run() && {
    if (!options_.boxes.empty()) add_named(options_.boxes, Annotation::boxes);
    for (const std::string& name : options_.masks) add_named(name, Annotation::mask);
    for (const std::string& name : options_.keypoints) add_named(name, Annotation::keypoints);
    for (const auto& [name, feature] : schema_) {
      if (name != image_ && !has(name)) add_unasked(name, feature);
    }
    std::ranges::stable_partition(
        found_, [](const Follower& field) { return field.kind == Annotation::boxes; });
    const bool has_boxes = !found_.empty() && found_[0].kind == Annotation::boxes;
    if (has_boxes && !motion_.untracked && (motion_.crops || !options_.boxes.empty()))
      add_objects();
    return std::move(found_);
  }

 private:
  bool has(const std::string& name) const {
    return std::ranges::count(found_, name, &Follower::name) > 0;
  }

  void add_named(const std::string& name, Annotation kind) {
    require(name != image_, "field '{}' cannot be both the image and an annotation", name);
    require(!has(name), "field '{}': it is named twice", name);
    Feature feature = schema_[name];
    feature.image = target_;
    // Naming a field is the user's word that it fits the image.
    feature.changed_by.clear();
    add(name, feature, kind, true);
    if (kind == Annotation::mask) require_class_values(dataset_, name);
  }

  void add_unasked(const std::string& name, Feature feature) {
    const Annotation kind = annotation_of(feature);
    if (kind == Annotation::none || leaves(options_, kind)) return;
    const bool is_with_named_boxes = kind == Annotation::vertices && !options_.boxes.empty() &&
                                     feature.image == schema_[options_.boxes].image;
    if (is_with_named_boxes) {
      feature.image = target_;
    } else if (target_ != image_ || !may_lie_on_image(name, feature, kind)) {
      return;
    }
    add(name, feature, kind, motion_.moves && !motion_.untracked);
  }

  /// An annotation of which nobody has said where it lies is on the only image that there is.
  bool may_lie_on_image(const std::string& name, Feature& feature, Annotation kind) const {
    if (feature.image || motion_ == Motion()) return feature.image == image_;
    std::vector<std::string> images = image_fields(dataset_, image_);
    std::erase_if(images, [&](const std::string& other) { return has(other); });
    if (std::ranges::count(images, image_) == 0) return false;
    if (images.size() == 1) feature.image = image_;
    require(images.size() == 1 || !(motion_.moves || motion_.untracked),
            "field '{}' could lie on any of {}: give {}='{}' to move it with '{}', or {}=False",
            name, fmt::join(images, ", "), argument_for(kind), name, image_, argument_for(kind));
    return true;
  }

  void add(const std::string& name, const Feature& feature, Annotation kind, bool will_move) {
    Follower field{name, schema_.position(name), feature, kind};
    field.feature.annotation = kind;
    with_context(fmt::format("field '{}'", name), [&] {
      if (will_move) require_movable(field);
      if (!feature.changed_by.empty()) return;
      if (kind == Annotation::mask) field.height_axis = mask_height_axis(feature);
      if (kind == Annotation::keypoints) choose_flip_pairs(field.feature);
    });
    found_.push_back(std::move(field));
  }

  void choose_flip_pairs(Feature& keypoints) const {
    const std::size_t rank = keypoints.shape.rank();
    const std::int64_t points = rank >= 2 ? keypoints.shape[rank - 2] : kVariable;
    if (options_.no_flip_pairs || !options_.flip_pairs.empty())
      keypoints.flip_pairs = options_.flip_pairs;
    check_pairs(keypoints.flip_pairs.value_or(FlipPairs()), points);
    require(keypoints.flip_pairs || !motion_.mirrors || points == 1,
            "a mirror swaps left and right, and the dataset does not say which keypoints those "
            "are: give flip_pairs=[(left, right), ...], or flip_pairs=[] if there are none");
  }

  /// Marks or adds the fields that have a row for each box.
  void add_objects() {
    found_[0].feature.per_object = true;
    for (Follower& field : found_) {
      const bool has_object_axis = field.kind == Annotation::keypoints || field.height_axis == 1;
      field.feature.per_object |=
          has_object_axis && field.feature.shape.rank() == 3 && !field.feature.per_image;
    }
    const std::vector<std::string> inferred =
        motion_.crops ? fields_following(dataset_, found_[0].name, undeclared_fields())
                      : std::vector<std::string>();
    for (const auto& [name, feature] : schema_) {
      const bool is_inferred = std::ranges::count(inferred, name) > 0;
      if (!is_inferred && !feature.per_object && !feature.refers_to_objects) continue;
      if (name == image_ || are_boxes_of_another_image(feature)) continue;
      if (!has(name)) add(name, feature, Annotation::none, motion_.crops);
      Feature& own = std::ranges::find(found_, name, &Follower::name)->feature;
      own.per_object |= is_inferred;
      if (own.annotation == Annotation::none) own.annotation = feature.annotation;
    }
  }

  bool are_boxes_of_another_image(const Feature& feature) const {
    return annotation_of(feature) == Annotation::boxes && feature.image != image_ &&
           schema_.contains(feature.image.value_or(""));
  }

  std::vector<std::string> undeclared_fields() const {
    std::vector<std::string> names;
    for (const auto& [name, feature] : schema_) {
      const bool is_declared = feature.per_object || feature.per_image || feature.refers_to_objects;
      const bool is_other = has(name) && annotation_of(feature) != Annotation::boxes;
      if (is_declared || is_other || feature.shape.rank() == 0 || feature.layout != Layout::none)
        continue;
      if (name != image_ && name != found_[0].name) names.push_back(name);
    }
    return names;
  }

  const Dataset& dataset_;
  const Schema& schema_;
  const std::string& image_;
  std::string target_;
  const MapOptions& options_;
  Motion motion_;
  std::vector<Follower> found_;
};

}  // namespace

bool names_annotations(const MapOptions& options) {
  return !options.boxes.empty() || !options.masks.empty() || !options.keypoints.empty();
}

bool leaves(const MapOptions& options, Annotation kind) {
  if (kind == Annotation::mask) return options.leave_masks;
  if (kind == Annotation::keypoints) return options.leave_keypoints;
  return kind != Annotation::none && options.leave_boxes;
}

std::vector<Follower> find_followers(const Dataset& dataset, const std::string& image,
                                     const MapOptions& options, Motion motion) {
  return FollowerSearch(dataset, image, options, motion).run();
}

void require_movable(const Follower& field) {
  const Feature& feature = field.feature;
  const std::size_t rank = feature.shape.rank();
  require(
      feature.changed_by.empty(),
      "it cannot follow its image after {}: move the image first, or leave it behind with {}=False",
      feature.changed_by, argument_for(field.kind));
  require(rank > 0, "a single value has no row for each object");
  if (field.kind == Annotation::boxes) {
    require(rank == 2 && feature.shape[1] == 4 && !is_string(feature.dtype),
            "boxes are (None, 4), not {}", to_string(feature));
  }
  if (field.kind == Annotation::boxes || field.kind == Annotation::vertices) {
    require(feature.box_format != BoxFormat::none,
            "its format is not known: declare it as Feature(..., box_format='xyxy'), again in "
            "schema= after a function that changes it, or leave it behind with boxes=False");
  }
  if (field.kind == Annotation::keypoints) {
    require(rank >= 2 && (last_extent(feature) == 2 || last_extent(feature) == 3),
            "keypoints are x, y and perhaps a visibility, not {}", to_string(feature));
  }
}

}  // namespace feedline
