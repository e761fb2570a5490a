#include "formats/detection/reader.h"

#include <algorithm>

#include "containers/files/reader.h"
#include "containers/text/head.h"
#include "core/classes.h"
#include "core/error.h"
#include "core/parallel.h"
#include "formats/detection/options.h"
#include "media/image/image.h"
#include "media/image/moves.h"
#include "storage/listing.h"
#include "storage/path.h"
#include "storage/path_guard.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::detection {
namespace {

constexpr std::int64_t kLargestLabelFile = 16 << 20;

void write_boxes(Example& example, Slot& slot) {
  const BoxFormat format = slot.feature().box_format;
  auto* out = allocate<float>(slot, {std::ssize(example.objects()), 4});
  for (const Object& object : example.objects()) {
    const Box box = from_corners(object.corners, format);
    const std::array scale = example.scale(format);
    for (std::size_t i = 0; i < box.size(); ++i) *out++ = static_cast<float>(box[i] * scale[i % 2]);
  }
}

void write_labels(Example& example, Slot& slot) {
  const std::vector<Object>& objects = example.objects();
  std::ranges::transform(objects, allocate<std::int64_t>(slot, {std::ssize(objects)}),
                         &Object::label);
}

void write_no_crowds(Example& example, Slot& slot) {
  std::ranges::fill(slot.allocate({std::ssize(example.objects())}), std::byte{0});
}

void write_stem(Example& example, Slot& slot) {
  slot.set(Tensor::text(storage::without_extension(storage::base_name(example.image()))));
}

std::vector<Layout::Field> common_fields(const Layout& layout) {
  using enum DType;
  std::vector<Layout::Field> fields = {
      {"boxes",
       on_image(Annotation::boxes, per_object(float32, {4}, box_format_of(layout.options))),
       write_boxes},
      {"labels", with_classes(per_object(int64, {}), layout.metadata), write_labels},
      {"iscrowd", per_object(boolean, {}), write_no_crowds}};
  if (layout.options["image_ids"].boolean())
    fields.push_back({"image_id", Feature::text(), write_stem});
  return fields;
}

std::string path_of(const FileCatalog& images, std::int64_t index) {
  return storage::join(images.root, images.names[index]);
}

void require_any_labels(const Layout& layout) {
  const FileCatalog& images = layout.images;
  Progress progress("Looking for labels", images.names.size());
  for (std::int64_t index = 0; index < images.names.size(); ++index) {
    for (const std::string& path : layout.label_files(path_of(images, index))) {
      if (images.file_system->find_status(path)) return;
    }
    progress.advance(1);
    progress.poll();
  }
  fail<DataError>(
      "none of its {} images has a file of labels, such as {}. For images alone, open "
      "their folder with readers.file",
      images.names.size(), layout.label_files(path_of(images, 0))[0]);
}

/// An image whose labels are bad stays, to be reported when it is read.
FileCatalog images_with_objects(const Layout& layout) {
  const FileCatalog& images = layout.images;
  std::vector<char> is_kept(images.names.size(), 1);
  Progress progress("Reading labels", images.names.size());
  parallel_runs(
      images.names.size(), storage::threads_for(images.root), progress, [&](auto begin, auto end) {
        for (auto index = begin; index < end; ++index) {
          try {
            is_kept[index] = Example(layout, path_of(images, index)).objects().empty() ? 0 : 1;
          } catch (const DataError&) {
            continue;
          }
        }
        progress.advance(end - begin);
      });
  FileCatalog kept{images.file_system, images.root};
  for (std::int64_t index = 0; index < images.names.size(); ++index) {
    if (is_kept[index] != 0) add_image(kept, path_of(images, index));
  }
  return kept;
}

class DetectionReader final : public Reader {
 public:
  explicit DetectionReader(Layout layout)
      : layout_(std::move(layout)), fields_(common_fields(layout_)) {
    if (layout_.images.names.size() == 0) fail<DataError>("it has no images");
    if (layout_.needs_labels) require_any_labels(layout_);
    const bool skips = layout_.options["skip_empty"].boolean();
    files_ = make_file_reader(skips ? images_with_objects(layout_) : layout_.images, "image");
    layout_.images.names = {};
    fields_.insert(fields_.end(), layout_.fields.begin(), layout_.fields.end());
    schema_.append("image", Feature::bytes());
    for (const Layout::Field& field : fields_) schema_.append(field.name, field.feature);
  }

  std::int64_t size() const override { return files_->size(); }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return layout_.format; }
  Metadata metadata() const override { return layout_.metadata; }
  std::string name(std::int64_t index) const override { return files_->name(index); }
  std::string source(std::int64_t index) const override { return files_->source(index); }
  std::int64_t group(std::int64_t index) const override { return files_->group(index); }
  std::uint64_t fingerprint() const override { return files_->fingerprint(); }
  AnnotatedImage annotated_image(std::int64_t /*index*/) const override {
    return {.is_upright = layout_.has_fractions};
  }

  std::optional<std::uint64_t> content_hash() const override {
    std::vector<std::string> paths;
    for (std::int64_t index = 0; index < size(); ++index) {
      std::ranges::move(layout_.label_files(source(index)), std::back_inserter(paths));
      for (const Layout::Field& field : fields_) {
        if (field.file) paths.push_back(field.file(source(index)));
      }
    }
    return hash_of_files(file_system(), std::ssize(paths), [&](auto i) { return paths[i]; })
        .add(to_json(layout_.options))
        .add(to_json(layout_.metadata))
        .add(files_->content_hash().value_or(0))
        .value();
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    if (field == 0) return files_->plan_reads(index, 0, plan);
    const auto& own_file = fields_[field - 1].file;
    plan.add_file(file_system(),
                  own_file ? own_file(source(index)) : layout_.label_files(source(index))[0]);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    files_->read(index, context, std::array<Slot*, 2>{row[0], nullptr});
    Example example(layout_, source(index), row[0] != nullptr ? row[0]->view() : Tensor());
    for (std::size_t field = 1; field < row.size(); ++field) {
      if (row[field] != nullptr) fields_[field - 1].write(example, *row[field]);
    }
  }

 private:
  const FileSystem& file_system() const { return *layout_.images.file_system; }

  Layout layout_;
  /// All but the image.
  std::vector<Layout::Field> fields_;
  std::shared_ptr<const Reader> files_;
  Schema schema_;
};

}  // namespace

const std::vector<Object>& Example::objects() {
  if (objects_) return *objects_;
  std::vector<Object> objects;
  for (const std::string& path : layout_.label_files(image_)) {
    const auto text = read_labels(*layout_.images.file_system, path);
    if (!text) continue;
    label_file_ = path;
    objects = with_context(path, [&] { return layout_.parse(*text); });
    break;
  }
  std::erase_if(objects, [&](const Object& object) { return is_left_out(object); });
  return objects_.emplace(std::move(objects));
}

bool Example::is_left_out(const Object& object) {
  const auto [left, top, width, height] = from_corners(object.corners, BoxFormat::xywh);
  if (width <= 0 || height <= 0) return true;
  const double least = layout_.options["size_threshold"].number();
  if (least <= 0) return false;
  const auto [across, down] = scale(BoxFormat::xywh);
  return std::min(width * across, height * down) < least;
}

image::Size Example::size() {
  if (size_) return *size_;
  const std::string own = file_ ? "" : layout_.images.file_system->open(image_)->contents();
  const std::span<const std::byte> bytes = file_ ? file_.bytes() : std::as_bytes(std::span(own));
  return size_.emplace(with_context(image_, [&] {
    const media::Image::Header header =
        media::open_image({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()},
                          {.mode = image::Mode::unchanged, .allow_truncated = true, .page = 0})
            ->header();
    if (!Turn(header.orientation).transposes) return header.size;
    if (!layout_.has_fractions) {
      fail<DataError>(
          "its EXIF orientation swaps its sides, so it is not known what its boxes are "
          "fractions of: read them in pixels");
    }
    return image::Size(header.size.width, header.size.height);
  }));
}

std::array<double, 2> Example::scale(BoxFormat format) {
  if (is_ratio(format) == layout_.has_fractions) return {1, 1};
  const double width = size().width;
  const double height = size().height;
  return layout_.has_fractions ? std::array{width, height} : std::array{1 / width, 1 / height};
}

OptionTable reader_options() {
  using enum OptionType;
  return joined(
      {{{"split", string, {}, "The split to open, if there are several."}},
       box_options(),
       {{"size_threshold", number, 0.0,
         "Objects with a shorter side, or with no area, are left out."},
        {"skip_empty", boolean, false, "Leave out images that have no object left."},
        {"image_ids", boolean, true, "Give the field image_id: the file's stem."},
        {"classes", json, {}, "A list of the classes' names in order, in place of the dataset's."},
        {"pixelwise_masks", boolean, false, "Give the field mask: each pixel's class, from 1."},
        {"instance_masks", boolean, false, "Give the field instance_masks: one for each object."},
        storage::trust_paths_option()}});
}

void add_image(FileCatalog& images, const std::string& path) {
  const bool is_below = path.starts_with(images.root + "/");
  images.names.push_back(is_below ? storage::relative_to(images.root, path) : path);
  images.labels.push_back(0);
}

Metadata classes_metadata(const std::vector<std::string>& names) {
  Classes classes;
  for (const std::string& name : names)
    classes.entries.push_back({name, std::ssize(classes.entries)});
  Metadata metadata;
  if (!names.empty()) classes.describe_in(metadata);
  return metadata;
}

std::optional<std::string> read_text(const FileSystem& fs, const std::string& path,
                                     std::string_view noun, std::int64_t limit) {
  std::unique_ptr<const File> file;
  try {
    file = fs.open(path);
  } catch (const NotFoundError&) {
    return std::nullopt;
  }
  if (file->size() > limit)
    fail<DataError>("{}: it is larger than the limit of {} MiB for a {}", path, limit >> 20, noun);
  std::string text = file->contents();
  with_context(path, [&] { require_text(text, noun); });
  return text;
}

std::optional<std::string> read_labels(const FileSystem& fs, const std::string& path) {
  return read_text(fs, path, "file of labels", kLargestLabelFile);
}

std::shared_ptr<const Reader> make_reader(Layout layout) {
  return std::make_shared<DetectionReader>(std::move(layout));
}

}  // namespace feedline::detection
