// YOLO's descriptions and label files, and VOC's XML.

#include "support.h"

namespace feedline::fuzz {
namespace {

/// The input is one file of a dataset whose other files are sound.
Way as_file(const char* name, std::string_view format, std::string_view options,
            std::string_view description = "") {
  return [=, open = opener(format, options)](std::string_view input) {
    save("a.pgm", "P5 3 2 255 abcdef");
    save("a.txt", "0 0.5 0.5 1 1");
    save("obj.data", "");
    std::string path = save("data.yaml", description);
    const std::string saved = save(name, input);
    if (format == "voc") path.resize(path.rfind('/'));
    read_some(open(format == "yolo" && description.empty() ? saved : path));
  };
}

}  // namespace

std::vector<Way> ways() {
  return {
      as_file("data.yaml", "yolo", "{}"),
      as_file("obj.data", "yolo", "{}"),
      as_file("a.txt", "yolo", R"({"keypoints": true})", "kpt_shape: [1, 3]"),
      as_file("a.txt", "yolo",
              R"({"polygon_masks": true, "pixelwise_masks": true, "instance_masks": true})",
              "nc: 3"),
      as_file("a.xml", "voc", R"({"ratio": true, "size_threshold": 1})"),
  };
}

}  // namespace feedline::fuzz
