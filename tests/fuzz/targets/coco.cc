// COCO's annotations, polygons and run lengths.

#include "support.h"

namespace feedline::fuzz {
namespace {

Way annotations(std::string_view options) {
  save("a.png", "");
  return [open = opener("coco", options)](std::string_view input) {
    const Dataset dataset = open(save("input", input));
    std::vector<std::string> fields = dataset.schema().names();
    std::erase(fields, "image");
    read_some(dataset.select(fields));
  };
}

}  // namespace

std::vector<Way> ways() {
  return {
      annotations(R"({"keypoints": true, "skip_empty": true, "skip_orphans": true})"),
      annotations(R"({"polygon_masks": true, "ratio": true, "ltrb": true})"),
      annotations(R"({"pixelwise_masks": true, "instance_masks": true})"),
  };
}

}  // namespace feedline::fuzz
