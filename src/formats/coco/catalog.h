#pragma once

#include <feedline/value.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/source.h"

namespace feedline::coco {

/// What of an annotation file is kept.
struct Selection {
  double size_threshold;
  bool crowds;
  bool empty_images;
  bool orphans_are_skipped;
  bool remaps_classes;
  bool sorts_classes;
  bool segmentations;
  bool keypoints;
};

/// A stretch of the catalog's names, or of an image's record.
struct Extent {
  std::int64_t offset = 0;
  std::int64_t size = 0;

  std::string_view in(std::string_view bytes) const { return bytes.substr(offset, size); }
};

struct Object {
  /// x, y, width and height.
  std::array<double, 4> box{};
  std::int64_t label = 0;
  std::int64_t is_crowd = 0;
  /// Its place in the file, for errors.
  std::int64_t position = 0;
  Extent id;
  /// In the annotation file. Shapes are most of it, so they are parsed only with their sample.
  Extent segmentation;
  /// float32.
  Extent keypoints;
};

struct Image {
  Extent id;
  Extent file_name;
  /// 0 if the file does not say.
  std::int64_t height = 0;
  std::int64_t width = 0;
  /// A record is its Objects, an Extent for each caption, and then what those point at.
  Extent record;
  std::int64_t objects = 0;
  std::int64_t captions = 0;
};

/// The catalog's last bytes. Before it lie the records, the Images, the names and the metadata.
struct Summary {
  Extent images;
  Extent names;
  Extent metadata;
  std::int64_t keypoints = 0;
  std::int64_t ids_are_integers = 1;
  std::int64_t has_captions = 0;
};

/// An annotation file, parsed once and kept in the cache. Thread-safe.
class Catalog {
 public:
  Catalog(const FileSystem& fs, const std::string& path, const Selection& selection);

  /// By ascending id.
  std::span<const Image> images() const { return images_; }
  const Summary& summary() const { return summary_; }
  const Metadata& metadata() const { return metadata_; }
  /// Covers the file and the selection.
  std::uint64_t identity() const { return identity_; }

  std::string_view id(const Image& image) const { return image.id.in(names_); }
  std::string_view file_name(const Image& image) const { return image.file_name.in(names_); }
  std::string record(const Image& image) const { return read(image.record); }
  std::string segmentation(const Object& object) const {
    return file_.peek(object.segmentation.offset, object.segmentation.size);
  }

 private:
  std::string read(Extent extent) const;

  storage::Source file_;
  std::uint64_t identity_;
  std::shared_ptr<const storage::Blob> blob_;
  Summary summary_;
  std::vector<Image> images_;
  std::string names_;
  Metadata metadata_;
};

/// As in "annotations[3] (id 17)".
std::string name_element(std::string_view array, std::int64_t position, std::string_view id);

}  // namespace feedline::coco
