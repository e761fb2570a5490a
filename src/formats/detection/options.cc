#include "formats/detection/options.h"

#include "core/boxes.h"
#include "core/choose.h"
#include "core/error.h"

namespace feedline::detection {

OptionTable box_options() {
  using enum OptionType;
  return {{"ltrb", boolean, false, "Boxes are two corners, not a corner and a size."},
          {"ratio", boolean, false, "Boxes and vertices are fractions of the image's size."},
          {"box_format",
           string,
           {},
           "In place of those two: xywh, xyxy or cxcywh, or one of them with _ratio."}};
}

BoxFormat box_format_of(const Options& options) {
  using enum BoxFormat;
  const bool corners = options["ltrb"].boolean();
  const bool fractions = options["ratio"].boolean();
  if (options["box_format"].is_null()) {
    if (corners) return fractions ? xyxy_ratio : xyxy;
    return fractions ? xywh_ratio : xywh;
  }
  require(!corners && !fractions, "give box_format, or ltrb and ratio, not both");
  const std::vector<std::string> names(kBoxFormatNames.begin() + 1, kBoxFormatNames.end());
  return static_cast<BoxFormat>(1 +
                                choose<int>("box_format", options["box_format"].string(), names));
}

Feature on_image(Annotation kind, Feature feature) {
  feature.annotation = kind;
  feature.image = "image";
  return feature;
}

Feature per_object(DType dtype, const Shape& shape, BoxFormat format) {
  return {.dtype = dtype,
          .shape = shape.with_front(kVariable),
          .box_format = format,
          .per_object = true};
}

Feature polygons_feature() {
  return {.dtype = DType::int32, .shape = {kVariable, 3}, .refers_to_objects = true};
}

Feature vertices_feature(BoxFormat boxes) {
  return on_image(Annotation::vertices,
                  {.dtype = DType::float32,
                   .shape = {kVariable, 2},
                   .box_format = is_ratio(boxes) ? BoxFormat::xyxy_ratio : BoxFormat::xyxy});
}

OptionTable joined(std::initializer_list<OptionTable> tables) {
  OptionTable all;
  for (const OptionTable& table : tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

}  // namespace feedline::detection
