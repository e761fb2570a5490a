#include "formats/coco/catalog.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/bytes.h"
#include "core/error.h"
#include "formats/coco/classes.h"
#include "formats/coco/document.h"

namespace feedline::coco {
namespace {

using Annotation = Document::Annotation;

constexpr std::size_t kCacheLine = 64;
/// Boxes that stick out of their image pass 1 a little.
constexpr double kLargestFraction = 1.5;

template <class T>
std::string_view text_of(const std::vector<T>& items) {
  return as_text(std::as_bytes(std::span(items)));
}

Extent append(std::string& to, std::string_view bytes) {
  to += bytes;
  return {std::ssize(to) - std::ssize(bytes), std::ssize(bytes)};
}

/// Joins a document's annotations to their images, and writes the catalog.
class Writer {
 public:
  Writer(const Document& document, const Selection& selection, const storage::Sink& sink)
      : document_(document),
        selection_(selection),
        sink_(sink),
        classes_(document.categories, selection.remaps_classes, selection.sorts_classes),
        contents_(document.images.size()) {}

  void write() {
    list_images();
    refuse_fractions();
    for (const Annotation& annotation : document_.annotations) {
      with_context(
          [&] {
            return name_element("annotations", annotation.position, annotation.id.to_string());
          },
          [&] { assign(annotation); });
    }
    std::vector<Image> images;
    std::string names;
    for (const auto& [id, position] : positions_.in_order()) {
      const Contents& contents = contents_[position];
      const Document::Image& given = document_.images[position];
      summary_.ids_are_integers &= id.text.empty() ? 1 : 0;
      if (!selection_.empty_images && contents.objects.empty() && contents.captions.empty())
        continue;
      std::string file_name(given.file_name);
      std::ranges::replace(file_name, '\\', '/');
      images.push_back({append(names, id.to_string()), append(names, file_name), given.height,
                        given.width, emit(record_of(contents)), std::ssize(contents.objects),
                        std::ssize(contents.captions)});
    }
    summary_.images = emit(text_of(images));
    summary_.names = emit(names);
    summary_.metadata = emit(to_json(classes_.metadata()));
    sink_(std::as_bytes(std::span(&summary_, 1)));
  }

 private:
  struct Contents {
    /// With their labels.
    std::vector<std::pair<const Annotation*, std::int64_t>> objects;
    std::vector<std::string_view> captions;
  };

  void list_images() {
    for (std::int64_t position = 0; position < std::ssize(document_.images); ++position) {
      const Document::Image& image = document_.images[position];
      if (positions_.add(image.id, position)) continue;
      const Document::Image& earlier = document_.images[*positions_.find(image.id)];
      if (earlier.file_name != image.file_name) {
        fail<DataError>("{}: {} has the same id",
                        name_element("images", position, image.id.to_string()), earlier.file_name);
      }
    }
    for (const Document::Category& category : document_.categories)
      summary_.keypoints = std::max(summary_.keypoints, std::ssize(category.keypoints));
  }

  /// Some converters write YOLO's fractions into `bbox`. No real dataset has all its objects within
  /// a corner of a pixel or two.
  void refuse_fractions() const {
    bool any_fraction = false;
    for (const Annotation& annotation : document_.annotations) {
      for (const double value : annotation.box.value_or(std::array<double, 4>())) {
        if (std::abs(value) > kLargestFraction) return;
        any_fraction |= value != std::trunc(value);
      }
    }
    if (any_fraction) {
      fail<DataError>(
          "every bbox lies between 0 and 1, so they are fractions of the image, but COCO counts "
          "pixels: multiply them by each image's width and height");
    }
  }

  void assign(const Annotation& annotation) {
    const std::int64_t* position = positions_.find(annotation.image);
    if (position == nullptr && selection_.orphans_are_skipped) return;
    if (position == nullptr) {
      fail<DataError>("its image {} is not listed: add it to \"images\", or pass skip_orphans=True",
                      annotation.image.to_string());
    }
    if (annotation.caption) {
      summary_.has_captions = 1;
      contents_[*position].captions.push_back(*annotation.caption);
    }
    if (annotation.caption && !annotation.box) return;
    if (!annotation.box)
      fail<DataError>("it has no bbox, so it labels a whole image and not an object");
    if (annotation.is_panoptic && selection_.segmentations) {
      fail<DataError>(
          "it is panoptic, so its masks lie in PNG files: open their folder, and fl.zip it with "
          "this");
    }
    const std::int64_t label = classes_.label(annotation.category);
    summary_.keypoints = std::max(summary_.keypoints, std::ssize(annotation.keypoints) / 3);
    const bool is_large =
        std::min((*annotation.box)[2], (*annotation.box)[3]) >= selection_.size_threshold;
    if (is_large && (selection_.crowds || !annotation.is_crowd))
      contents_[*position].objects.emplace_back(&annotation, label);
  }

  static std::string record_of(const Contents& contents) {
    std::string record(
        (contents.objects.size() * sizeof(Object)) + (contents.captions.size() * sizeof(Extent)),
        '\0');
    std::size_t written = 0;
    const auto put = [&](const auto& item) {
      std::memcpy(&record[written], &item, sizeof item);
      written += sizeof item;
    };
    // They lie all over the file's list, so their cache misses had better overlap.
    for (const auto& object : contents.objects) {
      for (std::size_t at = 0; at < sizeof(Annotation); at += kCacheLine)
        __builtin_prefetch(reinterpret_cast<const char*>(object.first) + at);
    }
    for (const auto& [annotation, label] : contents.objects) {
      put(Object{.box = annotation->box.value_or(std::array<double, 4>()),
                 .label = label,
                 .is_crowd = annotation->is_crowd ? 1 : 0,
                 .position = annotation->position,
                 .id = append(record, annotation->id.to_string()),
                 .segmentation = {annotation->segmentation_offset, annotation->segmentation_size},
                 .keypoints = append(record, text_of(annotation->keypoints))});
    }
    for (const std::string_view caption : contents.captions) put(append(record, caption));
    return record;
  }

  Extent emit(std::string_view bytes) {
    sink_(as_bytes(bytes));
    return {std::exchange(emitted_, emitted_ + std::ssize(bytes)), std::ssize(bytes)};
  }

  const Document& document_;
  const Selection& selection_;
  const storage::Sink& sink_;
  Classes classes_;
  ById<std::int64_t> positions_;
  std::vector<Contents> contents_;
  Summary summary_;
  std::int64_t emitted_ = 0;
};

}  // namespace

Catalog::Catalog(const FileSystem& fs, const std::string& path, const Selection& selection)
    : file_(storage::Source(fs, path).unpacked()) {
  Hash key =
      file_.identity().add("coco 2").add(std::bit_cast<std::uint64_t>(selection.size_threshold));
  for (const bool choice : {selection.crowds, selection.empty_images, selection.orphans_are_skipped,
                            selection.remaps_classes, selection.sorts_classes,
                            selection.segmentations, selection.keypoints})
    key.add(choice);
  identity_ = key.value();
  blob_ = storage::derived_blob(identity_, [file = file_, selection](const storage::Sink& sink) {
    with_document(file, selection.keypoints,
                  [&](const Document& document) { Writer(document, selection, sink).write(); });
  });

  summary_ = load<Summary>(read({blob_->size() - std::int64_t{sizeof(Summary)}, sizeof(Summary)}));
  images_.resize(summary_.images.size / sizeof(Image));
  blob_->read(summary_.images.offset, std::as_writable_bytes(std::span(images_)));
  names_ = read(summary_.names);
  metadata_ = parse_json(read(summary_.metadata)).map();
}

std::string Catalog::read(Extent extent) const {
  std::string bytes(extent.size, '\0');
  if (extent.size > 0) blob_->read(extent.offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string name_element(std::string_view array, std::int64_t position, std::string_view id) {
  return fmt::format("{}[{}]{}", array, position, id.empty() ? "" : fmt::format(" (id {})", id));
}

}  // namespace feedline::coco
