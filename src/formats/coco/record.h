#pragma once

#include <feedline/slot.h>

#include "formats/coco/catalog.h"
#include "formats/coco/mask.h"

namespace feedline::coco {

/// One image's annotations, written out in the forms of the reader's fields.
class Record {
 public:
  Record(const Catalog& catalog, const Image& image);

  void boxes(Slot& slot);
  void labels(Slot& slot);
  void crowds(Slot& slot);
  void polygons(Slot& slot);
  void vertices(Slot& slot);
  void mask(Slot& slot);
  void instance_masks(Slot& slot);
  void keypoints(Slot& slot);
  void captions(Slot& slot);

 private:
  /// The size that the file gives.
  image::Size size() const;
  /// What x and y are divided by in a field's format.
  std::array<double, 2> units(const Slot& slot) const;
  /// Calls `use(number, shape)` for each object.
  template <class Use>
  void for_each_shape(const Use& use);

  const Catalog& catalog_;
  const Image& image_;
  std::string bytes_;
  std::vector<Object> objects_;
  std::vector<Segmentation> shapes_;
};

}  // namespace feedline::coco
