#pragma once

#include <feedline/image.h>
#include <feedline/option.h>
#include <feedline/reader.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "containers/files/catalog.h"
#include "core/boxes.h"

// A reader for the formats that keep a file of labels for each image.

namespace feedline::detection {

/// Its coordinates are the file's: pixels, or fractions of the image.
struct Object {
  Box corners;
  std::int64_t label;
  /// Where the file has it: a line, or its number among the objects.
  std::int64_t place;
  bool is_difficult = false;
  /// x, y, x, y...
  std::vector<double> outline{};
  /// x, y and a visibility for each.
  std::vector<double> keypoints{};
};

struct Layout;

/// One sample while it is read. Each file is read when it is first needed. For one thread.
class Example {
 public:
  /// `layout` must outlive it. `file` is the image's bytes, or null if they have not been read.
  Example(const Layout& layout, std::string image, Tensor file = {})
      : layout_(layout), image_(std::move(image)), file_(std::move(file)) {}

  const std::string& image() const { return image_; }
  /// Those that the options keep.
  const std::vector<Object>& objects();
  /// The file that they came from; empty if there is none.
  const std::string& label_file() const { return label_file_; }
  /// Of the upright image, from its header.
  image::Size size();
  /// What the objects' x and y are multiplied by, to be in the units of `format`.
  std::array<double, 2> scale(BoxFormat format);

 private:
  bool is_left_out(const Object& object);

  const Layout& layout_;
  std::string image_;
  Tensor file_;
  std::string label_file_;
  std::optional<std::vector<Object>> objects_;
  std::optional<image::Size> size_;
};

/// What a format tells the reader. Its functions are called from many threads at once.
struct Layout {
  struct Field {
    std::string name;
    Feature feature;
    std::function<void(Example&, Slot&)> write;
    /// The file that it needs for an image, if that is not the labels'.
    std::function<std::string(const std::string& image)> file{};
  };

  std::string format;
  /// With the table of `reader_options`, and the format's own.
  Options options;
  FileCatalog images;
  /// The files that may hold an image's labels, of which the first that exists counts.
  std::function<std::vector<std::string>(const std::string& image)> label_files;
  /// Throws a DataError that names the line.
  std::function<std::vector<Object>(std::string_view text)> parse;
  /// Then they are fractions of the upright photo. Otherwise its orientation is not known.
  bool has_fractions;
  /// Whether it is an error if no image has a file of labels.
  bool needs_labels = true;
  Metadata metadata{};
  /// After image, boxes, labels, iscrowd and image_id.
  std::vector<Field> fields{};
};

OptionTable reader_options();

/// Adds an image by its absolute path.
void add_image(FileCatalog& images, const std::string& path);

/// The metadata for classes whose labels are their places in `names`.
Metadata classes_metadata(const std::vector<std::string>& names);

/// The bytes of a text file of at most `limit`, or none if it is missing. `noun` is what it is.
std::optional<std::string> read_text(const FileSystem& fs, const std::string& path,
                                     std::string_view noun, std::int64_t limit);

/// The same for a file of labels.
std::optional<std::string> read_labels(const FileSystem& fs, const std::string& path);

std::shared_ptr<const Reader> make_reader(Layout layout);

/// Uninitialised memory for a field.
template <class T>
T* allocate(Slot& slot, const Shape& shape) {
  return reinterpret_cast<T*>(slot.allocate(shape).data());
}

}  // namespace feedline::detection
