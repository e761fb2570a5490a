#include "containers/layout/roots.h"

#include <fmt/core.h>

#include <optional>

#include "containers/layout/contents.h"
#include "containers/layout/split_names.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/path.h"

namespace feedline {
namespace {

using Words = std::initializer_list<std::string_view>;
/// What the folder is, and what to do.
using Advice = std::optional<std::string>;

constexpr int kMostJsonFilesProbed = 4;

class Root {
 public:
  Root(Listings& listings, const Recognize& recognize, std::string path)
      : listings_(listings),
        recognize_(recognize),
        path_(std::move(path)),
        listing_(listings.of(path_)) {}

  Advice advise() const {
    for (const auto test : {&Root::as_coco, &Root::as_voc, &Root::as_yolo, &Root::as_hugging_face,
                            &Root::as_image_pairs}) {
      if (Advice advice = (this->*test)()) return advice;
    }
    return std::nullopt;
  }

 private:
  /// The path of the first of `names` that is one of `wanted` in any case; empty if none is.
  std::string find(const std::vector<std::string>& names, Words wanted) const {
    const auto found = std::ranges::find_if(
        names, [&](const std::string& name) { return is_among(to_lower(name), wanted); });
    return found != names.end() ? storage::join(path_, *found) : "";
  }
  std::string folder(Words wanted) const { return find(listing_.folders, wanted); }
  std::string file(Words wanted) const { return find(listing_.files, wanted); }

  bool holds_file_ending(const std::string& folder, std::string_view ending) const {
    return std::ranges::any_of(listings_.of(folder).files,
                               [&](const std::string& name) { return name.ends_with(ending); });
  }

  std::string coco_file_in(const std::string& folder) const {
    std::vector<std::string> names;
    std::ranges::copy_if(listings_.of(folder).files, std::back_inserter(names),
                         [](const std::string& name) { return name.ends_with(".json"); });
    std::ranges::stable_partition(names,
                                  [](const auto& name) { return name.starts_with("instances"); });
    names.resize(std::min<std::size_t>(names.size(), kMostJsonFilesProbed));
    for (const std::string& name : names) {
      const Probe probe = probe_file(listings_.file_system(), storage::join(folder, name));
      if (recognize_(probe) == "coco") return probe.path;
    }
    return "";
  }

  Advice as_coco() const {
    std::string json = file({"_annotations.coco.json"});
    if (const std::string annotations = folder({"annotations"});
        json.empty() && !annotations.empty())
      json = coco_file_in(annotations);
    // Beside class folders, a JSON file may be anything.
    const std::string images = folder({"images", "data"});
    if (json.empty() && !images.empty() && holds_media(listings_, images))
      json = coco_file_in(path_);
    if (json.empty()) return std::nullopt;
    return fmt::format("a COCO dataset: open one of its annotation files, such as {}", json);
  }

  Advice as_voc() const {
    const std::string images = folder({"jpegimages"});
    const int parts = int{!images.empty()} + int{!folder({"annotations"}).empty()} +
                      int{!folder({"imagesets"}).empty()} +
                      int{!folder({"segmentationclass"}).empty()};
    if (parts < 2) return std::nullopt;
    return fmt::format("a Pascal VOC dataset: open {} with format='voc'", path_);
  }

  Advice as_yolo() const {
    const std::string images = folder({"images", "obj_train_data"});
    const std::string labels = folder({"labels"});
    if (images.empty()) return std::nullopt;
    const auto has_labels = [&] {
      const std::vector<std::string>& splits = listings_.of(labels).folders;
      return holds_file_ending(splits.empty() ? labels : storage::join(labels, splits[0]), ".txt");
    };
    if (file({"data.yaml", "dataset.yaml", "obj.data"}).empty() &&
        (labels.empty() || !has_labels()))
      return std::nullopt;
    return fmt::format("a YOLO dataset: open {} with format='yolo'", path_);
  }

  Advice as_hugging_face() const {
    const std::string metadata = file({"metadata.csv", "metadata.jsonl", "metadata.parquet"});
    const bool describes_media =
        !metadata.empty() && holds_media(listings_, path_) &&
        (metadata.ends_with(".parquet") ||
         probe_file(listings_.file_system(), metadata).head.find("file_name") != std::string::npos);
    const bool is_saved = !file({"dataset_dict.json"}).empty() ||
                          (!file({"state.json"}).empty() && holds_file_ending(path_, ".arrow"));
    if (!describes_media && !is_saved) return std::nullopt;
    return fmt::format("a Hugging Face dataset: open {} with format='huggingface'", path_);
  }

  Advice as_image_pairs() const {
    const std::string images = folder({"images", "imgs"});
    const std::string others = folder(
        {"annotations", "labels", "masks", "segmentations", "ground_truth", "meta", "attributes"});
    if (images.empty() || others.empty()) return std::nullopt;
    return fmt::format(
        "a dataset of images and their {}: open {}, and fl.zip it with what it needs",
        storage::base_name(others), images);
  }

  Listings& listings_;
  const Recognize& recognize_;
  std::string path_;
  const Listing& listing_;
};

}  // namespace

void refuse_annotated_root(Listings& listings, const Recognize& recognize,
                           const std::string& folder) {
  if (const Advice advice = Root(listings, recognize, folder).advise())
    fail<DataError>("{}: it is no folder of classes, but {}", folder, *advice);

  // The signs may lie in each split, or in the folder that an archive made, as in VOCdevkit.
  const std::vector<std::string>& folders = listings.of(folder).folders;
  std::vector<std::string> inner = split_names(folders);
  if (inner.empty() && !folders.empty()) inner = {folders[0]};
  for (const std::string& name : inner) {
    if (const Advice advice = Root(listings, recognize, storage::join(folder, name)).advise())
      fail<DataError>("{}: it is no folder of classes: '{}' is {}", folder, name, *advice);
  }
}

}  // namespace feedline
