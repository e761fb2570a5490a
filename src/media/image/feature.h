#pragma once

#include <feedline/image.h>
#include <feedline/schema.h>

#include <optional>
#include <span>

// What the schema knows of images.

namespace feedline {

/// Where a layout has each of its axes.
struct ImageAxes {
  std::optional<std::size_t> frames;
  std::size_t height;
  std::size_t width;
  std::optional<std::size_t> channels;
};

/// An array of rank 2 is one channel without an axis for it.
ImageAxes axes_of(Layout layout, std::size_t rank);

/// Whether `axis` may be an image's height or width. Without a layout, channels are told by their
/// small number.
bool may_be_spatial(const Feature& feature, std::size_t axis);

/// `layout` with an axis for the frames in front, if it is for a clip and has none.
Layout layout_of(Layout layout, bool is_clip);

/// `input` with its layout filled in. Throws an OptionError unless it is pixels.
Feature require_image(const Feature& input);
/// The same, with the channels last.
Feature require_interleaved(const Feature& input);
/// The same, in uint8 and with 1 or 3 channels, as the colour ops need.
Feature require_color(const Feature& input);

/// Whether an image of the shape `before` has kept its size, wherever its channels went.
bool keeps_size(const Shape& before, Layout layout, const Shape& after);

/// None unless both sides are fixed.
std::optional<image::Size> size_of(const Feature& image);
Feature with_size(Feature image, std::optional<image::Size> size);

/// Whether the type or the channels of a field that could be stacked are known only to its files,
/// as after decode(mode="unchanged").
bool depends_on_files(const Feature& feature);
/// Fixes those where all of `seen` agree.
Feature narrowed_to(Feature image, std::span<const Feature> seen);

}  // namespace feedline
