#include <algorithm>

#include "core/classes.h"
#include "core/error.h"
#include "formats/coco/mask.h"
#include "formats/detection/options.h"
#include "formats/detection/yolo_files.h"
#include "formats/registry/built_in.h"
#include "storage/path.h"

namespace feedline {
namespace detection {
namespace {

/// Ultralytics keeps it under labels/, and Darknet beside the image.
std::vector<std::string> yolo_label_files(const std::string& image) {
  constexpr std::string_view kImages = "/images/";
  const std::string beside = std::string(storage::without_extension(image)) + ".txt";
  const std::size_t at = beside.rfind(kImages);
  if (at == std::string::npos) return {beside};
  return {std::string(beside).replace(at, kImages.size(), "/labels/"), beside};
}

/// Each object's, in the units of `format`.
std::vector<std::vector<double>> outlines_of(Example& example, BoxFormat format) {
  std::vector<std::vector<double>> outlines;
  for (const Object& object : example.objects()) {
    if (object.outline.empty()) {
      fail<DataError>("{}: line {}: it is a box, and masks need a polygon", example.label_file(),
                      object.place);
    }
    const std::array scale = example.scale(format);
    for (std::size_t i = 0; double& number : outlines.emplace_back(object.outline))
      number *= scale[i++ % 2];
  }
  return outlines;
}

void write_polygons(Example& example, Slot& slot) {
  const auto outlines = outlines_of(example, BoxFormat::xyxy_ratio);
  auto* out = allocate<std::int32_t>(slot, {std::ssize(outlines), 3});
  for (std::int32_t number = 0, end = 0; number < std::ssize(outlines); ++number) {
    const std::int32_t begin =
        std::exchange(end, end + static_cast<std::int32_t>(outlines[number].size() / 2));
    out = std::ranges::copy(std::array{number, begin, end}, out).out;
  }
}

void write_vertices(Example& example, Slot& slot) {
  std::vector<float> numbers;
  for (const auto& outline : outlines_of(example, slot.feature().box_format))
    numbers.insert(numbers.end(), outline.begin(), outline.end());
  std::ranges::copy(numbers, allocate<float>(slot, {std::ssize(numbers) / 2, 2}));
}

template <class T>
void fill_outline(const std::vector<double>& outline, image::Size size, T value, T* pixels) {
  coco::fill_runs(coco::rasterize({{outline}, {}, {}}, size), size, value, pixels);
}

void write_class_mask(Example& example, Slot& slot) {
  const image::Size size = example.size();
  auto* out = allocate<std::int64_t>(slot, {size.height, size.width});
  std::fill_n(out, std::int64_t{size.height} * size.width, 0);
  for (std::size_t number = 0; const auto& outline : outlines_of(example, BoxFormat::xyxy))
    fill_outline(outline, size, example.objects()[number++].label + 1, out);
}

void write_object_masks(Example& example, Slot& slot) {
  const image::Size size = example.size();
  const std::int64_t pixels = std::int64_t{size.height} * size.width;
  const auto outlines = outlines_of(example, BoxFormat::xyxy);
  auto* out = allocate<std::uint8_t>(slot, {std::ssize(outlines), size.height, size.width});
  std::fill_n(out, std::ssize(outlines) * pixels, 0);
  for (std::int64_t number = 0; number < std::ssize(outlines); ++number)
    fill_outline(outlines[number], size, std::uint8_t{1}, out + (number * pixels));
}

void write_keypoints(Example& example, Slot& slot) {
  auto* out = allocate<float>(slot, {std::ssize(example.objects()), slot.feature().shape[1], 3});
  for (const Object& object : example.objects()) {
    const auto [across, down] = example.scale(BoxFormat::xyxy);
    for (std::size_t i = 0; i < object.keypoints.size(); ++i)
      *out++ = static_cast<float>(object.keypoints[i] * std::array{across, down, 1.0}[i % 3]);
  }
}

std::vector<Layout::Field> yolo_fields(const Options& options, const YoloDescription& description) {
  using enum DType;
  std::vector<Layout::Field> fields;
  if (options["polygon_masks"].boolean()) {
    fields.push_back({"polygons", polygons_feature(), write_polygons});
    fields.push_back({"vertices", vertices_feature(box_format_of(options)), write_vertices});
  }
  if (options["pixelwise_masks"].boolean()) {
    std::vector<std::string> names = description.names;
    if (!names.empty()) names.insert(names.begin(), "background");
    const Feature mask = on_image(Annotation::mask, {int64, {kVariable, kVariable}});
    fields.push_back({"mask", with_classes(mask, classes_metadata(names)), write_class_mask});
  }
  if (options["instance_masks"].boolean()) {
    fields.push_back({"instance_masks",
                      on_image(Annotation::mask, per_object(uint8, {kVariable, kVariable})),
                      write_object_masks});
  }
  if (options["keypoints"].boolean()) {
    require(description.lines.keypoints > 0, "keypoints need kpt_shape in data.yaml");
    Feature points =
        on_image(Annotation::keypoints, per_object(float32, {description.lines.keypoints, 3}));
    points.flip_pairs = description.flip_pairs;
    fields.push_back({"keypoints", points, write_keypoints});
  }
  return fields;
}

std::shared_ptr<const Reader> read_yolo(const OpenRequest& request) {
  auto [description, images] = find_yolo_files(request);
  YoloLines& lines = description.lines;
  if (const Value& given = request.options["classes"]; !given.is_null()) {
    description.names = given.strings();
  } else if (lines.classes > 0 && !description.names.empty() &&
             lines.classes != std::ssize(description.names)) {
    fail<DataError>("it states {} classes, and names {}", lines.classes, description.names.size());
  }
  if (!description.names.empty()) lines.classes = std::ssize(description.names);
  for (std::int64_t label = std::ssize(description.names); label < lines.classes; ++label)
    description.names.push_back(std::to_string(label));
  return make_reader(
      {.format = "yolo",
       .options = request.options,
       .images = std::move(images),
       .label_files = yolo_label_files,
       .parse = [form = lines](std::string_view text) { return parse_yolo(text, form); },
       .has_fractions = true,
       .metadata = classes_metadata(description.names),
       .fields = yolo_fields(request.options, description)});
}

}  // namespace
}  // namespace detection

Format yolo_format() {
  using enum OptionType;
  return {.name = "yolo",
          .summary =
              "Images with boxes, polygons or keypoints, in Ultralytics', Roboflow's or Darknet's "
              "layout.",
          .options = detection::joined(
              {detection::reader_options(),
               {{"polygon_masks", boolean, false, "Give the fields polygons and vertices."},
                {"keypoints", boolean, false, "Give the field keypoints."}}}),
          .open =
              [](const OpenRequest& request) {
                require(request.paths.size() == 1,
                        "the yolo reader takes one folder, data.yaml or obj.data");
                return with_context(request.paths[0],
                                    [&] { return detection::read_yolo(request); });
              },
          .claim = detection::claim_yolo,
          .other_names = {"darknet", "ultralytics"}};
}

}  // namespace feedline
