#include "formats/coco/record.h"

#include <algorithm>

#include "core/boxes.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/settings.h"

namespace feedline::coco {
namespace {

template <class T>
T* zeroed(Slot& slot, const Shape& shape) {
  const std::span<std::byte> memory = slot.allocate(shape);
  std::ranges::fill(memory, std::byte{0});
  return reinterpret_cast<T*>(memory.data());
}

}  // namespace

Record::Record(const Catalog& catalog, const Image& image)
    : catalog_(catalog), image_(image), bytes_(catalog.record(image)) {
  objects_.reserve(image.objects);
  for (std::int64_t i = 0; i < image.objects; ++i)
    objects_.push_back(load<Object>(bytes_, i * sizeof(Object)));
}

image::Size Record::size() const {
  with_context("the width and height in the file, which masks and ratios need",
               [&] { check_image_size(image_.height, image_.width); });
  return {static_cast<int>(image_.height), static_cast<int>(image_.width)};
}

std::array<double, 2> Record::units(const Slot& slot) const {
  if (!is_ratio(slot.feature().box_format)) return {1, 1};
  return {static_cast<double>(size().width), static_cast<double>(size().height)};
}

template <class Use>
void Record::for_each_shape(const Use& use) {
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    const Object& object = objects_[i];
    with_context(
        [&] {
          return name_element("annotations", object.position, object.id.in(bytes_)) +
                 ": segmentation";
        },
        [&] {
          if (i == shapes_.size())
            shapes_.push_back(parse_segmentation(catalog_.segmentation(object)));
          use(i, shapes_[i]);
        });
  }
}

void Record::boxes(Slot& slot) {
  const std::array unit = units(slot);
  auto* out = zeroed<float>(slot, {image_.objects, 4});
  for (const Object& object : objects_) {
    const Box box = converted(object.box, BoxFormat::xywh, slot.feature().box_format);
    for (std::size_t i = 0; i < box.size(); ++i) *out++ = static_cast<float>(box[i] / unit[i % 2]);
  }
}

void Record::labels(Slot& slot) {
  std::ranges::transform(objects_, zeroed<std::int64_t>(slot, {image_.objects}), &Object::label);
}

void Record::crowds(Slot& slot) {
  std::ranges::transform(objects_, zeroed<bool>(slot, {image_.objects}),
                         [](const Object& object) { return object.is_crowd != 0; });
}

void Record::polygons(Slot& slot) {
  std::vector<std::int32_t> rows;
  std::int32_t end = 0;
  for_each_shape([&](std::size_t number, const Segmentation& shape) {
    for (const std::vector<double>& polygon : shape.polygons) {
      const std::int32_t begin =
          std::exchange(end, end + static_cast<std::int32_t>(polygon.size() / 2));
      rows.insert(rows.end(), {static_cast<std::int32_t>(number), begin, end});
    }
  });
  std::ranges::copy(rows, zeroed<std::int32_t>(slot, {std::ssize(rows) / 3, 3}));
}

void Record::vertices(Slot& slot) {
  const std::array unit = units(slot);
  std::vector<float> values;
  for_each_shape([&](std::size_t /*number*/, const Segmentation& shape) {
    for (const std::vector<double>& polygon : shape.polygons) {
      for (std::size_t i = 0; i < polygon.size() / 2 * 2; ++i)
        values.push_back(static_cast<float>(polygon[i] / unit[i % 2]));
    }
  });
  std::ranges::copy(values, zeroed<float>(slot, {std::ssize(values) / 2, 2}));
}

void Record::mask(Slot& slot) {
  const image::Size size = this->size();
  auto* out = zeroed<std::int32_t>(slot, {size.height, size.width});
  for_each_shape([&](std::size_t number, const Segmentation& shape) {
    const std::int64_t label = objects_[number].label;
    if (!std::in_range<std::int32_t>(label))
      fail<DataError>("its label {} does not fit in a mask", label);
    fill_runs(rasterize(shape, size), size, static_cast<std::int32_t>(label), out);
  });
}

void Record::instance_masks(Slot& slot) {
  const image::Size size = this->size();
  auto* out = zeroed<std::uint8_t>(slot, {image_.objects, size.height, size.width});
  for_each_shape([&](std::size_t number, const Segmentation& shape) {
    fill_runs(rasterize(shape, size), size, std::uint8_t{1},
              out + (number * size.height * size.width));
  });
}

void Record::keypoints(Slot& slot) {
  const std::int64_t points = slot.feature().shape[1];
  auto* out = zeroed<char>(slot, {image_.objects, points, 3});
  for (const Object& object : objects_) {
    std::ranges::copy(object.keypoints.in(bytes_), out);
    out += points * 3 * sizeof(float);
  }
}

void Record::captions(Slot& slot) {
  std::vector<std::string_view> texts;
  texts.reserve(image_.captions);
  for (std::int64_t i = 0; i < image_.captions; ++i)
    texts.push_back(
        load<Extent>(bytes_, (objects_.size() * sizeof(Object)) + (i * sizeof(Extent))).in(bytes_));
  slot.set(Tensor::strings(DType::text, texts));
}

}  // namespace feedline::coco
