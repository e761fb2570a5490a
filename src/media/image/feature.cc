#include "media/image/feature.h"

#include <algorithm>

#include "core/error.h"

namespace feedline {
namespace {

constexpr std::int64_t kMostChannels = 4;

/// None if the channels have no axis, or fixing them would not make the field fixed.
std::optional<std::size_t> only_open_channel_axis(const Feature& image) {
  const auto axis = axes_of(image.layout, image.shape.rank()).channels;
  const bool only =
      axis && image.shape[*axis] == kVariable && std::ranges::count(image.shape, kVariable) == 1;
  return only ? axis : std::nullopt;
}

}  // namespace

ImageAxes axes_of(Layout layout, std::size_t rank) {
  if (rank == 2) return {std::nullopt, 0, 1, std::nullopt};
  switch (layout) {
    case Layout::chw: return {std::nullopt, 1, 2, 0};
    case Layout::thwc: return {0, 1, 2, 3};
    case Layout::tchw: return {0, 2, 3, 1};
    case Layout::cthw: return {1, 2, 3, 0};
    default: return {std::nullopt, 0, 1, 2};
  }
}

bool may_be_spatial(const Feature& feature, std::size_t axis) {
  const std::size_t rank = feature.shape.rank();
  if (rank <= 2) return rank == 2;
  if (feature.layout == Layout::none)
    return feature.shape[axis] == kVariable || feature.shape[axis] > kMostChannels;
  const ImageAxes axes = axes_of(feature.layout, rank);
  return axis == axes.height || axis == axes.width;
}

Layout layout_of(Layout layout, bool is_clip) {
  if (!is_clip) return layout;
  return layout == Layout::hwc ? Layout::thwc : layout == Layout::chw ? Layout::tchw : layout;
}

Feature require_image(const Feature& input) {
  const std::size_t rank = input.shape.rank();
  const bool encoded = input.dtype == DType::bytes || (input.dtype == DType::uint8 && rank == 1);
  require(!encoded, "it needs pixels, not encoded bytes: put decode() first");
  require(rank >= 2 && rank <= 4 && !is_string(input.dtype),
          "it needs pixels as HW, HWC or THWC, not {}", to_string(input));
  Feature image = input;
  if (image.layout == Layout::none) image.layout = layout_of(Layout::hwc, rank == 4);
  return image;
}

Feature require_interleaved(const Feature& input) {
  Feature image = require_image(input);
  require(image.layout == Layout::hwc || image.layout == Layout::thwc,
          "it needs the channels last: put it before normalize()");
  return image;
}

Feature require_color(const Feature& input) {
  Feature image = require_interleaved(input);
  const auto axis = axes_of(image.layout, image.shape.rank()).channels;
  const std::int64_t channels = axis ? image.shape[*axis] : 1;
  require((image.dtype == DType::uint8 || image.dtype == DType::any) &&
              (channels == 1 || channels == 3 || channels == kVariable),
          "it needs uint8 pixels with 1 or 3 channels, not {}", to_string(input));
  return image;
}

bool keeps_size(const Shape& before, Layout layout, const Shape& after) {
  if (before.rank() < 2) return true;
  const auto shows = [&](Layout assumed) {
    const std::span size(before.begin() + axes_of(assumed, before.rank()).height, 2);
    return !std::ranges::search(after, size).empty();
  };
  return shows(layout) || (layout == Layout::none && before.rank() > 2 && shows(Layout::chw) &&
                           std::min(before[1], before[2]) > kMostChannels);
}

std::optional<image::Size> size_of(const Feature& image) {
  const ImageAxes axes = axes_of(image.layout, image.shape.rank());
  const std::int64_t height = image.shape[axes.height];
  const std::int64_t width = image.shape[axes.width];
  if (std::min(height, width) <= 0 || std::max(height, width) > INT32_MAX) return std::nullopt;
  return image::Size(static_cast<int>(height), static_cast<int>(width));
}

Feature with_size(Feature image, std::optional<image::Size> size) {
  const ImageAxes axes = axes_of(image.layout, image.shape.rank());
  image.shape[axes.height] = size ? size->height : kVariable;
  image.shape[axes.width] = size ? size->width : kVariable;
  return image;
}

bool depends_on_files(const Feature& feature) {
  return feature.layout != Layout::none &&
         (feature.dtype == DType::any || only_open_channel_axis(feature));
}

Feature narrowed_to(Feature image, std::span<const Feature> seen) {
  const auto agree = [&](const auto& aspect) {
    return !seen.empty() && std::ranges::all_of(seen, [&](const Feature& one) {
      return aspect(one) == aspect(seen[0]);
    });
  };
  if (agree([](const Feature& one) { return one.dtype; })) image.dtype = seen[0].dtype;
  if (const auto axis = only_open_channel_axis(image)) {
    if (agree([&](const Feature& one) { return one.shape[*axis]; }))
      image.shape[*axis] = seen[0].shape[*axis];
  }
  return image;
}

}  // namespace feedline
