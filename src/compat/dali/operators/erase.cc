#include <algorithm>

#include "compat/dali/operators/families.h"
#include "compat/dali/operators/windows.h"
#include "core/error.h"

namespace feedline::compat::dali {
namespace {

void erase_regions(const Call& call, const Axes& axes, const std::string& layout) {
  const Numbers anchors = call.numbers("anchor");
  const Numbers sizes = call.numbers("shape");
  require(anchors.size() == sizes.size() && anchors.size() % axes.size() == 0,
          "anchor and shape must both have {} numbers for each region", axes.size());
  Tensor array = call.input().clone();
  const Shape shape = array.shape();
  const Tensor fill = for_channels(call.numbers("fill_value"), array.dtype(), shape, layout);

  for (std::size_t first = 0; first < anchors.size(); first += axes.size()) {
    Window region = Window::whole(shape);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const auto in_pixels = [&](double value, const char* is_fraction) {
        const bool scales = call.flag("normalized") || call.flag(is_fraction);
        return static_cast<float>(value) * static_cast<float>(scales ? shape[axes[i]] : 1);
      };
      const float size = in_pixels(sizes[first + i], "normalized_shape");
      const float anchor = in_pixels(anchors[first + i], "normalized_anchor") -
                           (call.flag("centered_anchor") ? size / 2 : 0);
      if (size < 0) fail<DataError>("a region's extent of {} is negative", size);
      region.start[axes[i]] = whole(anchor);
      region.size[axes[i]] = whole(anchor + size) - whole(anchor);
    }
    media::assign(array, region.clipped(shape), fill);
  }
  call.give(std::move(array));
}

Kernel bind_erase(const Site& site) {
  const Type& input = site.input();
  std::optional<Axes> axes = chosen_axes(site, input);
  if (!axes) {
    // All but the channels.
    axes = all_axes(input);
    std::erase(*axes, input.layout.find('C'));
  }
  require(!axes->empty(), "it needs at least one axis");
  const std::size_t channels = std::min(input.layout.find('C'), input.shape.rank() - 1);
  require(site.numbers("fill_value").size() == 1 || std::ranges::count(*axes, channels) == 0,
          "a region on the channels' axis takes one fill_value");
  return {{input}, [axes = *axes, layout = input.layout](const Call& call) {
            erase_regions(call, axes, layout);
          }};
}

}  // namespace

Operators erase_operators() {
  return {
      {"erase", "Fills regions with a value.", bind_erase,
       axis_parameters() + Parameters{numbers("anchor").per_sample(), numbers("shape").per_sample(),
                                      numbers("fill_value", {0}).per_sample(), flag("normalized"),
                                      flag("normalized_anchor"), flag("normalized_shape"),
                                      flag("centered_anchor")}}};
}

}  // namespace feedline::compat::dali
