#pragma once

#include <feedline/option.h>
#include <feedline/schema.h>

// What the readers of objects share: COCO, YOLO and VOC.

namespace feedline::detection {

/// `ltrb`, `ratio` and `box_format`.
OptionTable box_options();
/// What those ask for. Throws an OptionError if they contradict each other.
BoxFormat box_format_of(const Options& options);

/// The feature of an annotation of the field "image".
Feature on_image(Annotation kind, Feature feature);
/// The feature of a field with a row of `shape` for each object.
Feature per_object(DType dtype, const Shape& shape, BoxFormat format = {});
Feature polygons_feature();
/// In the units of the boxes.
Feature vertices_feature(BoxFormat boxes);

/// The tables, one after another.
OptionTable joined(std::initializer_list<OptionTable> tables);

}  // namespace feedline::detection
