#include <algorithm>
#include <optional>
#include <unordered_map>

#include "containers/files/reader.h"
#include "core/classes.h"
#include "core/error.h"
#include "core/text.h"
#include "formats/coco/record.h"
#include "formats/coco/root.h"
#include "formats/detection/options.h"
#include "formats/registry/built_in.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline {
namespace {

using coco::Image;
using coco::Record;
using detection::on_image;
using detection::per_object;

constexpr std::size_t kImagesTried = 8;

coco::Selection selection_of(const Options& options) {
  const auto is_on = [&](const char* name) { return options[name].boolean(); };
  return {.size_threshold = options["size_threshold"].number(),
          .crowds = is_on("include_iscrowd"),
          .empty_images = !is_on("skip_empty"),
          .orphans_are_skipped = is_on("skip_orphans"),
          .remaps_classes = !is_on("avoid_class_remapping"),
          .sorts_classes = is_on("sort_categories"),
          .segmentations =
              is_on("polygon_masks") || is_on("pixelwise_masks") || is_on("instance_masks"),
          .keypoints = is_on("keypoints")};
}

/// The folder near an annotation file in which its images lie.
std::string find_root(const FileSystem& fs, const std::string& path, const FileNames& names) {
  const std::string beside(storage::folder_of(path));
  const std::string above(storage::folder_of(beside));
  const std::string_view file = storage::base_name(path);
  const std::string_view stem = file.substr(0, file.find('.'));
  // As in "annotations/instances_train2017.json".
  const std::string split(stem.substr(stem.rfind('_') + 1));
  const std::string images = storage::join("images", split);
  const auto holds_images = [&](const std::string& folder) {
    for (std::int64_t i = 0; i < std::min<std::int64_t>(names.size(), kImagesTried); ++i) {
      if (fs.find_status(storage::join(folder, names[i]))) return true;
    }
    return names.size() == 0;
  };
  for (const std::string& folder :
       {storage::join(beside, split), storage::join(beside, images), storage::join(above, split),
        storage::join(above, images), beside, storage::join(beside, "images"),
        storage::join(beside, "data"), storage::join(above, "images"), above}) {
    if (holds_images(folder)) return folder;
  }
  fail<NotFoundError>("{} is in none of the usual folders near it: pass file_root", names[0]);
}

/// Names in which no pair was found do not show that there is none.
std::optional<FlipPairs> flip_pairs_in(const Metadata& metadata) {
  if (!metadata.contains("flip_pairs") || metadata["flip_pairs"].list().empty())
    return std::nullopt;
  FlipPairs pairs;
  for (const Value& pair : metadata["flip_pairs"].list())
    pairs.emplace_back(pair.list()[0].integer(), pair.list()[1].integer());
  return pairs;
}

class CocoReader final : public Reader {
 public:
  CocoReader(const FileSystemPtr& fs, const std::string& path, const Options& options)
      : path_(path),
        catalog_(*fs, path, selection_of(options)),
        options_hash_(Hash().add(to_json(options)).value()) {
    choose_images(options["images"]);
    FileCatalog files{fs, ""};
    const auto guard = storage::PathGuard::for_relative_names(options["trust_paths"].boolean());
    for (const Image* image : images_) {
      with_context([&] { return fmt::format("image {}", catalog_.id(*image)); },
                   [&] { guard.check(storage::folder_of(path), catalog_.file_name(*image)); });
      files.names.push_back(catalog_.file_name(*image));
      files.labels.push_back(0);
    }
    files.root = options["file_root"].is_null() ? find_root(*fs, path, files.names)
                                                : storage::absolute(options["file_root"].string());
    files_ = make_file_reader(std::move(files), "image");
    declare_fields(options);
  }

  std::int64_t size() const override { return std::ssize(images_); }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return "coco"; }
  Metadata metadata() const override { return catalog_.metadata(); }
  std::string name(std::int64_t index) const override { return files_->name(index); }
  std::string source(std::int64_t index) const override { return files_->source(index); }
  std::uint64_t fingerprint() const override { return files_->fingerprint(); }

  AnnotatedImage annotated_image(std::int64_t index) const override {
    const Image& image = *images_[index];
    if (image.height <= 0 || image.width <= 0) return {.is_upright = true};
    return {image.height, image.width, true};
  }

  std::optional<std::uint64_t> content_hash() const override {
    return Hash()
        .add(catalog_.identity())
        .add(options_hash_)
        .add(files_->content_hash().value_or(0))
        .value();
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    if (field == 0) files_->plan_reads(index, 0, plan);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    files_->read(index, context, std::array<Slot*, 2>{row[0], nullptr});
    const Image& image = *images_[index];
    std::optional<Record> record;
    for (std::size_t field = 1; field < row.size(); ++field) {
      if (row[field] == nullptr) continue;
      if (writers_[field] == nullptr) {
        write_id(catalog_.id(image), *row[field]);
        continue;
      }
      Record& annotations = record ? *record : record.emplace(catalog_, image);
      with_context([&] { return fmt::format("{}: image {}", path_, catalog_.id(image)); },
                   [&] { (annotations.*writers_[field])(*row[field]); });
    }
  }

 private:
  using Write = void (Record::*)(Slot&);

  static void write_id(std::string_view id, Slot& slot) {
    if (slot.feature().dtype == DType::text) return slot.set(Tensor::text(id));
    slot.set_scalar(parse_number<std::int64_t>(id).value_or(0));
  }

  void choose_images(const Value& names) {
    if (names.is_null()) {
      for (const Image& image : catalog_.images()) images_.push_back(&image);
      return;
    }
    std::unordered_map<std::string_view, const Image*> by_name;
    for (const Image& image : catalog_.images()) by_name.emplace(catalog_.file_name(image), &image);
    for (const std::string& wanted : names.strings()) {
      const auto found = by_name.find(wanted);
      require(found != by_name.end(), "option 'images': no image that is kept is named {}", wanted);
      images_.push_back(found->second);
    }
  }

  void declare_fields(const Options& options) {
    using enum DType;
    const auto is_on = [&](const char* name) { return options[name].boolean(); };
    const auto add = [&](const char* name, Feature feature, Write writer) {
      schema_.append(name, std::move(feature));
      writers_.push_back(writer);
    };
    const BoxFormat format = detection::box_format_of(options);
    const coco::Summary& summary = catalog_.summary();

    add("image", Feature::bytes(), nullptr);
    add("boxes", on_image(Annotation::boxes, per_object(float32, {4}, format)), &Record::boxes);
    add("labels", with_classes(per_object(int64, {}), catalog_.metadata()), &Record::labels);
    add("iscrowd", per_object(boolean, {}), &Record::crowds);
    if (is_on("image_ids"))
      add("image_id", {summary.ids_are_integers != 0 ? int64 : text}, nullptr);
    if (is_on("polygon_masks")) {
      add("polygons", detection::polygons_feature(), &Record::polygons);
      add("vertices", detection::vertices_feature(format), &Record::vertices);
    }
    if (is_on("pixelwise_masks")) {
      const Feature mask = on_image(Annotation::mask, {int32, {kVariable, kVariable}});
      add("mask", with_classes(mask, catalog_.metadata()), &Record::mask);
    }
    if (is_on("instance_masks"))
      add("instance_masks", on_image(Annotation::mask, per_object(uint8, {kVariable, kVariable})),
          &Record::instance_masks);
    if (is_on("keypoints")) {
      Feature keypoints =
          on_image(Annotation::keypoints, per_object(float32, {summary.keypoints, 3}));
      keypoints.flip_pairs = flip_pairs_in(catalog_.metadata());
      add("keypoints", keypoints, &Record::keypoints);
    }
    if (summary.has_captions != 0)
      add("captions", {.dtype = text, .shape = {kVariable}, .per_image = true}, &Record::captions);
  }

  std::string path_;
  coco::Catalog catalog_;
  std::uint64_t options_hash_;
  std::vector<const Image*> images_;
  std::shared_ptr<const Reader> files_;
  Schema schema_;
  std::vector<Write> writers_;
};

std::shared_ptr<const Reader> open_coco(const OpenRequest& request) {
  require(request.paths.size() == 1,
          "the coco reader takes one annotation file or one root; fl.concat joins datasets");
  const FileSystemPtr& fs = request.file_system;
  const bool is_root = fs->status(request.paths[0]).is_folder;
  require(is_root || request.options["split"].is_null(),
          "an annotation file is one split: leave split= out");
  const std::string path =
      is_root ? coco::annotations_in(*fs, request.paths[0], request.options) : request.paths[0];
  return with_context(path,
                      [&] { return std::make_shared<CocoReader>(fs, path, request.options); });
}

}  // namespace

Format coco_format() {
  using enum OptionType;
  return {
      .name = "coco",
      .summary = "Images with boxes, masks and keypoints, from a COCO annotation file.",
      .options = detection::joined(
          {{{"split", string, {}, "In a dataset's root, the split to open."},
            {"file_root", path, {}, "The images' folder. By default it is looked for nearby."}},
           detection::box_options(),
           {
               {"size_threshold", number, 0.1, "Objects with a shorter side are left out."},
               {"include_iscrowd", boolean, true, "Keep the objects that are crowds."},
               {"skip_empty", boolean, false, "Leave out images that have no object left."},
               {"skip_orphans", boolean, false, "Leave out annotations of unlisted images."},
               {"avoid_class_remapping", boolean, false, "Labels are the categories' own ids."},
               {"sort_categories", boolean, true,
                "Labels follow the categories' ids, not the file's order."},
               {"images", strings, {}, "Only the images with these file names, in this order."},
               {"image_ids", boolean, true, "Give the field image_id."},
               {"polygon_masks", boolean, false, "Give the fields polygons and vertices."},
               {"pixelwise_masks", boolean, false, "Give the field mask: each pixel's label."},
               {"instance_masks", boolean, false,
                "Give the field instance_masks: one for each object."},
               {"keypoints", boolean, false, "Give the field keypoints."},
               storage::trust_paths_option(),
           }}),
      .open = open_coco,
      .claim =
          [](const Probe& probe) {
            if (probe.is_folder) return coco::is_root(probe) ? claims::content : claims::none;
            // It names files, and so may pass for a list of them.
            return coco::looks_like_coco(probe) ? claims::content + 1 : claims::none;
          },
  };
}

}  // namespace feedline
