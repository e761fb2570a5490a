#include <algorithm>
#include <map>

#include "compat/dali/operators/draws.h"
#include "compat/dali/operators/families.h"
#include "core/choose.h"
#include "media/array/components.h"

// Operators that find a patch with an object in it.
namespace feedline::compat::dali {
namespace {

using media::Component;

enum class BoundsFormat : std::uint8_t { anchor_shape, start_end, box };

BoundsFormat bounds_format(const Arguments& arguments) {
  return choose<BoundsFormat>("format", arguments.word("format"),
                              {"anchor_shape", "start_end", "box"});
}

/// The labels that count as foreground. Empty if all but the background do.
Numbers foreground_classes(const Call& call) {
  Numbers classes = call.numbers("classes");
  for (double label = 1;
       !call.has("classes") && classes.size() < call.numbers("class_weights").size(); ++label) {
    if (label != call.number("background")) classes.push_back(label);
  }
  return classes;
}

std::int64_t background_label(const Call& call, const Numbers& classes) {
  const std::int64_t background = call.integer("background");
  if (std::ranges::count(classes, background) == 0) return background;
  require(!call.has("background"), "background must not be one of the classes");
  return whole(std::ranges::min(classes)) - 1;
}

/// Keeps the components of a class that is drawn among those that have any.
void keep_one_class(std::vector<Component>& found, const Numbers& classes, Call& call) {
  const Numbers given = call.numbers("class_weights");
  require(given.empty() || given.size() == classes.size(),
          "class_weights must be as long as classes");
  std::map<std::int64_t, double> present;
  for (const Component& component : found) {
    const std::size_t place = std::ranges::find(classes, component.label) - classes.begin();
    if (!classes.empty() && place == classes.size()) continue;
    if (given.empty() || given[place] > 0)
      present[component.label] = given.empty() ? 1 : given[place];
  }
  if (present.empty()) return found.clear();
  Numbers weights;
  for (const auto& [label, weight] : present) weights.push_back(weight);
  const std::int64_t chosen =
      std::next(present.begin(), draw_weighted(weights, call.random))->first;
  std::erase_if(found, [&](const Component& component) { return component.label != chosen; });
}

/// All of the array, as the background, if no object is drawn.
Component draw_object(Call& call) {
  const Tensor labels = call.input();
  const Numbers classes = foreground_classes(call);
  const Component everything{background_label(call, classes), media::Window::whole(labels.shape())};
  if (!call.random.chance(call.number("foreground_prob"))) return everything;

  std::vector<Component> found = media::connected_components(labels, everything.label);
  const Numbers least = call.numbers("threshold", labels.shape().rank());
  std::erase_if(found, [&](const Component& component) {
    return !least.empty() &&
           !std::ranges::equal(component.bounds.size, least, std::greater_equal());
  });
  if (!call.flag("ignore_class")) keep_one_class(found, classes, call);
  if (found.empty()) return everything;
  std::int64_t count = std::ssize(found);
  if (call.has("k_largest")) {
    std::ranges::stable_sort(found, std::greater(),
                             [](const Component& own) { return own.bounds.size.elements(); });
    count = std::min(count, call.integer("k_largest"));
  }
  return found[call.random.below(count)];
}

std::size_t count_object_outputs(const Arguments& arguments, std::size_t /*inputs*/) {
  return (bounds_format(arguments) == BoundsFormat::box ? 1 : 2) +
         (arguments.flag("output_class") ? 1 : 0);
}

Kernel bind_random_object_bbox(const Site& site) {
  const auto rank = static_cast<std::int64_t>(site.input().shape.rank());
  require(rank > 0 && !is_float(site.input().dtype), "it needs an array of integer labels");
  require(!site.has("k_largest") || site.number("k_largest") > 0, "k_largest must be positive");
  require(!site.flag("ignore_class") ||
              !(site.has("classes") || site.has("class_weights") || site.flag("output_class")),
          "ignore_class excludes classes, class_weights and output_class");
  const BoundsFormat format = bounds_format(site);
  const bool is_one = format == BoundsFormat::box;
  std::vector<Type> outputs(is_one ? 1 : 2, {DType::int32, {is_one ? 2 * rank : rank}});
  if (site.flag("output_class")) outputs.push_back({DType::int32});

  return {outputs, [=](Call& call) {
            const auto [label, bounds] = draw_object(call);
            std::vector<std::int64_t> first(bounds.start.begin(), bounds.start.end());
            std::vector<std::int64_t> second(bounds.size.begin(), bounds.size.end());
            if (format != BoundsFormat::anchor_shape)
              std::ranges::transform(first, second, second.begin(), std::plus());
            if (is_one) first.insert(first.end(), second.begin(), second.end());
            call.give(Tensor::vector(first), 0);
            if (!is_one) call.give(Tensor::vector(second), 1);
            if (call.flag("output_class")) call.give(Tensor::scalar(label), is_one ? 1 : 2);
          }};
}

void draw_window_start(Call& call) {
  const Shape crop = shape_from(call.numbers("crop_shape"));
  const Numbers starts = call.numbers("roi_start", crop.rank());
  const Numbers others = call.numbers(call.has("roi_end") ? "roi_end" : "roi_shape", crop.rank());
  const Shape array =
      call.input_count() == 1 ? call.input().shape() : shape_from(call.numbers("in_shape"));
  require(!starts.empty() && !others.empty() && (array.rank() == 0 || array.rank() == crop.rank()),
          "the region and the input must have as many axes as crop_shape");
  std::vector<std::int64_t> anchor;
  for (std::size_t axis = 0; axis < crop.rank(); ++axis) {
    const std::int64_t start = whole(starts[axis]);
    const std::int64_t end = whole(others[axis]) + (call.has("roi_end") ? 0 : start);
    std::int64_t lowest = std::min(start, end - crop[axis]);
    std::int64_t highest = std::max(start, end - crop[axis]);
    if (end < start) fail<DataError>("the region ends before it starts, on axis {}", axis);
    if (array.rank() > 0) {
      if (start < 0 || end > array[axis] || crop[axis] > array[axis])
        fail<DataError>("the region or the window reaches outside the shape {}", to_string(array));
      lowest = std::max<std::int64_t>(lowest, 0);
      highest = std::min(highest, array[axis] - crop[axis]);
    }
    anchor.push_back(draw_between(lowest, highest, call.random));
  }
  call.give(Tensor::vector(anchor));
}

Kernel bind_roi_random_crop(const Site& site) {
  require(site.has("roi_end") != site.has("roi_shape"), "give either roi_end or roi_shape");
  require(site.inputs.empty() || !site.has("in_shape"), "give in_shape or an input, not both");
  return {{{DType::int64, {std::ssize(site.numbers("crop_shape"))}}}, draw_window_start};
}

}  // namespace

Operators object_operators() {
  return {
      {.name = "segmentation.random_object_bbox",
       .summary = "Gives the bounds of a random object in a mask.",
       .bind = bind_random_object_bbox,
       .parameters = {number("foreground_prob", 1).per_sample(),
                      integer("background", 0).per_sample(), integers("classes").per_sample(),
                      numbers("class_weights").per_sample(), flag("ignore_class"),
                      integers("threshold").per_sample(), integer("k_largest"),
                      word("format", "anchor_shape"), flag("output_class"),
                      flag("cache_objects").tuning()},
       .is_random = true,
       .count_outputs = count_object_outputs},
      {.name = "roi_random_crop",
       .summary = "Draws the start of a window that holds as much of a region as it can.",
       .bind = bind_roi_random_crop,
       .parameters = {integers("crop_shape").per_sample().required(),
                      integers("roi_start").per_sample().required(),
                      integers("roi_end").per_sample(), integers("roi_shape").per_sample(),
                      integers("in_shape").per_sample()},
       .inputs = {0, 1},
       .is_random = true},
  };
}

}  // namespace feedline::compat::dali
