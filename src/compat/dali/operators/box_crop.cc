#include <cmath>
#include <optional>

#include "compat/dali/operators/boxes.h"
#include "compat/dali/operators/draws.h"
#include "compat/dali/operators/families.h"
#include "core/choose.h"

namespace feedline::compat::dali {
namespace {

/// DALI would go on for ever.
constexpr std::int64_t kMostWindowAttempts = 1'000'000;

class BoxCrop {
 public:
  explicit BoxCrop(const Site& site)
      : thresholds_(site.numbers("thresholds")),
        scaling_(site.numbers("scaling", 2)),
        aspect_(site.numbers("aspect_ratio", 2)),
        by_overlap_(
            choose<bool>("threshold_type", site.word("threshold_type"), {"iou", "overlap"})),
        needs_all_(site.flag("all_boxes_above_threshold")),
        has_corners_(site.has("bbox_layout")
                         ? choose<bool>("bbox_layout", site.word("bbox_layout"), {"xyWH", "xyXY"})
                         : site.flag("ltrb")),
        is_height_first_(choose<bool>("shape_layout", site.word("shape_layout"), {"WH", "HW"})) {
    require(!thresholds_.empty() && std::ranges::min(thresholds_) >= 0 &&
                std::ranges::max(thresholds_) <= 1,
            "thresholds must be from 0 to 1");
    for (const Numbers& range : {scaling_, aspect_}) {
      require(!range.empty() && range[0] >= 0 && range[0] <= range[1] && range[1] > 0,
              "scaling and aspect_ratio must each be a range, lowest first");
    }
    require(site.number("num_attempts") > 0, "num_attempts must be positive");
    require(!site.has("crop_shape") ||
                (site.has("input_shape") && !site.has("scaling") && !site.has("aspect_ratio")),
            "crop_shape needs input_shape, and excludes scaling and aspect_ratio");
    if (site.has("bbox_prune_threshold")) least_share_ = site.number("bbox_prune_threshold");
  }

  void operator()(Call& call) const {
    const std::vector<Box> boxes = read_boxes(call.input(), has_corners_);
    const std::optional<Box> found = search(boxes, call);
    const Box window = found.value_or(Box{{0, 0}, {1, 1}});
    std::vector<std::int32_t> kept;
    std::vector<Box> moved;
    for (std::int32_t i = 0; i < std::ssize(boxes); ++i) {
      if (found && !keeps(window, boxes[i])) continue;
      kept.push_back(i);
      moved.push_back(seen_from(window, boxes[i]));
    }
    give_window(window, call);
    call.give(write_boxes(moved, has_corners_), 2);
    if (call.input_count() == 2) call.give(rows_of(call.input(1), boxes.size(), kept), 3);
    if (call.flag("output_bbox_indices")) call.give(Tensor::vector(kept), 2 + call.input_count());
  }

 private:
  using Sides = std::array<double, 2>;

  static Box seen_from(const Box& window, Box box) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (float* edge : {&box.low[axis], &box.high[axis]})
        *edge = std::clamp((*edge - window.low[axis]) / window.side(axis), 0.0F, 1.0F);
    }
    return box;
  }

  static Tensor rows_of(const Tensor& labels, std::size_t boxes,
                        const std::vector<std::int32_t>& kept) {
    require_label_rows(labels, boxes);
    Tensor result =
        Tensor::empty(labels.dtype(), labels.shape().without_front().with_front(std::ssize(kept)));
    std::byte* out = result.data();
    for (const std::int32_t row : kept) out = std::ranges::copy(labels.row(row).bytes(), out).out;
    return result;
  }

  /// The width and the height that an argument gives, or ones.
  Sides sides_of(const Call& call, const char* name) const {
    const Numbers given = call.numbers(name, 2);
    if (given.empty()) return {1, 1};
    if (given[0] < 1 || given[1] < 1) fail<DataError>("{} must be positive", name);
    return {given[is_height_first_ ? 1 : 0], given[is_height_first_ ? 0 : 1]};
  }

  /// In pixels with "crop_shape", and otherwise in fractions.
  void give_window(const Box& window, const Call& call) const {
    std::vector<float> anchor(window.low.begin(), window.low.end());
    std::vector<float> size = {window.side(0), window.side(1)};
    for (std::size_t axis = 0; call.has("crop_shape") && axis < 2; ++axis) {
      for (float* value : {&anchor[axis], &size[axis]})
        *value = static_cast<float>(std::round(*value * sides_of(call, "input_shape")[axis]));
    }
    call.give(Tensor::vector(anchor), 0);
    call.give(Tensor::vector(size), 1);
  }

  bool keeps(const Box& window, const Box& box) const {
    if (least_share_) {
      const float shared = window.shared_area(box);
      return shared > 0 && shared / box.area() >= *least_share_;
    }
    const auto holds = [&](std::size_t axis) {
      return box.center(axis) >= window.low[axis] && box.center(axis) < window.high[axis];
    };
    return holds(0) && holds(1);
  }

  /// What is compared with the threshold.
  float score(const Box& window, const std::vector<Box>& boxes) const {
    float result = needs_all_ || boxes.empty() ? 1 : 0;
    for (const Box& box : boxes) {
      const float own =
          by_overlap_ ? window.shared_area(box) / box.area() : window.intersection_over_union(box);
      result = needs_all_ ? std::min(result, own) : std::max(result, own);
    }
    return result;
  }

  Box draw_window_of_pixels(Call& call) const {
    const Sides image = sides_of(call, "input_shape");
    const Sides crop = sides_of(call, "crop_shape");
    Box window{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::int64_t spare = whole(image[axis] - crop[axis]);
      const auto start = static_cast<double>(draw_between(
          std::min<std::int64_t>(0, spare), std::max<std::int64_t>(0, spare), call.random));
      window.low[axis] = static_cast<float>(start / image[axis]);
      window.high[axis] = static_cast<float>((start + crop[axis]) / image[axis]);
    }
    return window;
  }

  /// None if its aspect is not allowed.
  std::optional<Box> draw_window(Call& call) const {
    if (call.has("crop_shape")) return draw_window_of_pixels(call);
    const Sides image = sides_of(call, "input_shape");
    Sides sides{};
    for (double& side : sides) side = call.random.uniform(scaling_[0], scaling_[1]);
    const double aspect = sides[0] * image[0] / (sides[1] * image[1]);
    if (aspect_[0] == aspect_[1]) {
      // No draw would hit a single aspect, so the longer side is kept and the other follows.
      const double longer = std::max(sides[0], sides[1]);
      const double ratio = aspect_[0] * image[1] / image[0];
      sides = {longer * std::min(1.0, ratio), longer / std::max(1.0, ratio)};
    } else if (!(aspect >= aspect_[0] && aspect <= aspect_[1])) {
      return std::nullopt;
    }
    Box window{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      window.low[axis] = static_cast<float>(call.random.uniform(0, 1 - sides[axis]));
      window.high[axis] = static_cast<float>(window.low[axis] + sides[axis]);
    }
    return window;
  }

  /// None if nothing is to be cropped.
  std::optional<Box> search(const std::vector<Box>& boxes, Call& call) const {
    const std::int64_t limit = call.integer("total_num_attempts");
    const std::int64_t attempts = call.integer("num_attempts");
    const std::int64_t choices = std::ssize(thresholds_) + (call.flag("allow_no_crop") ? 1 : 0);
    std::optional<Box> best;
    float best_score = -1;
    std::int64_t choice = 0;
    for (std::int64_t attempt = 0, left = 0; attempt < kMostWindowAttempts; ++attempt, --left) {
      if (limit > 0 && attempt == limit) return best;
      if (left <= 0) {
        choice = call.random.below(choices);
        left = attempts;
      }
      if (choice == std::ssize(thresholds_)) return std::nullopt;
      const std::optional<Box> window = draw_window(call);
      if (!window) continue;
      const float own = score(*window, boxes);
      // A window that meets the threshold ends that threshold's attempts, even if it keeps no box.
      if (own >= thresholds_[choice]) left = 0;
      if (!boxes.empty() &&
          std::ranges::none_of(boxes, [&](const Box& box) { return keeps(*window, box); }))
        continue;
      if (left == 0) return window;
      if (own > best_score) best = window;
      best_score = std::max(best_score, own);
    }
    fail<DataError>(
        "none of {} windows meets the thresholds: give allow_no_crop or total_num_attempts",
        kMostWindowAttempts);
  }

  Numbers thresholds_;
  Numbers scaling_;
  Numbers aspect_;
  bool by_overlap_;
  bool needs_all_;
  bool has_corners_;
  bool is_height_first_;
  /// Of a box's area, which must lie in the window. Without it, the box's centre must.
  std::optional<double> least_share_;
};

Kernel bind_random_bbox_crop(const Site& site) {
  require_boxes(site.input());
  std::vector<Type> outputs = {
      {DType::float32, {2}}, {DType::float32, {2}}, {DType::float32, {kVariable, 4}}};
  if (site.inputs.size() == 2) {
    const Type& labels = site.input(1);
    require(labels.shape.rank() > 0, "the labels need a row for each box");
    outputs.push_back({labels.dtype, labels.shape.without_front().with_front(kVariable)});
  }
  if (site.flag("output_bbox_indices")) outputs.push_back({DType::int32, {kVariable}});
  return {outputs, BoxCrop(site)};
}

std::size_t count_box_crop_outputs(const Arguments& arguments, std::size_t inputs) {
  return 2 + inputs + (arguments.flag("output_bbox_indices") ? 1 : 0);
}

}  // namespace

Operators box_crop_operators() {
  return {
      {.name = "random_bbox_crop",
       .summary = "Draws a window that overlaps the boxes, and gives the boxes as seen from it.",
       .bind = bind_random_bbox_crop,
       .parameters = {numbers("thresholds", {0}), word("threshold_type", "iou"),
                      numbers("scaling", {1, 1}), numbers("aspect_ratio", {1, 1}),
                      flag("allow_no_crop", true), flag("all_boxes_above_threshold", true),
                      integer("num_attempts", 1), integer("total_num_attempts", -1),
                      word("bbox_layout"), flag("ltrb", true), number("bbox_prune_threshold"),
                      integers("crop_shape").per_sample(), integers("input_shape").per_sample(),
                      word("shape_layout", "WH"), flag("output_bbox_indices"),
                      flag("quiet").tuning()},
       .inputs = {1, 2},
       .is_random = true,
       .count_outputs = count_box_crop_outputs}};
}

}  // namespace feedline::compat::dali
