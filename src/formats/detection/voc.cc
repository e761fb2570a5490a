#include <algorithm>
#include <map>

#include "containers/files/filters.h"
#include "containers/layout/split_names.h"
#include "core/classes.h"
#include "core/error.h"
#include "core/text.h"
#include "formats/detection/folders.h"
#include "formats/detection/options.h"
#include "formats/detection/voc_classes.h"
#include "formats/detection/voc_labels.h"
#include "formats/registry/built_in.h"
#include "media/image/image.h"
#include "storage/listing.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline {
namespace detection {
namespace {

using Colors = std::unordered_map<std::uint32_t, std::int64_t>;

/// Where the files of one image lie: in VOC's folders, or all side by side.
struct VocFolders {
  std::string beside(const std::string& image, std::string_view folder,
                     std::string_view extension) const {
    std::string stem = std::string(storage::without_extension(image)).append(extension);
    if (images.empty() || !stem.starts_with(images + "/")) return stem;
    return storage::join(storage::join(root, folder), storage::relative_to(images, stem));
  }

  std::string root;
  /// Empty if they lie side by side.
  std::string images;
};

/// The stems of the lists in a folder of ImageSets. CLASS_SPLIT's are many, and not offered.
std::vector<std::string> lists_in(const FileSystem& fs, const std::string& folder,
                                  const Value& split) {
  std::vector<std::string> stems;
  if (!fs.find_status(folder)) return stems;
  for (const std::string& name : fs.list(folder).files) {
    const std::string stem(storage::without_extension(name));
    const bool is_offered = stem.find('_') == std::string::npos || split == Value(stem);
    if (name.ends_with(".txt") && !storage::is_hidden(name) && is_offered) stems.push_back(stem);
  }
  return stems;
}

/// A line of a class's list ends in 1, 0 (only difficult objects) or -1 (none).
std::vector<std::string> ids_in(const FileSystem& fs, const std::string& list) {
  std::vector<std::string> ids = read_lines(fs, list).value_or(std::vector<std::string>());
  const auto flag_of = [](const std::string& line) {
    return line.substr(std::min(line.find_last_of(kBlanks), line.size() - 1) + 1);
  };
  const auto is_flagged = [&](const std::string& line) {
    return flag_of(line) == "1" || flag_of(line) == "0" || flag_of(line) == "-1";
  };
  if (!std::ranges::all_of(ids, is_flagged)) return ids;
  std::erase_if(ids, [&](const std::string& line) { return flag_of(line) == "-1"; });
  for (std::string& id : ids) id = std::string(trim(id.substr(0, id.find_last_of(kBlanks))));
  return ids;
}

FileCatalog list_voc_images(const OpenRequest& request, const VocFolders& folders) {
  const FileSystem& fs = *request.file_system;
  const Value& split = request.options["split"];
  FileCatalog all{request.file_system, folders.root};
  if (folders.images.empty()) {
    add_folder(all, folder_of_split(fs, folders.root, split));
    return all;
  }
  add_folder(all, folders.images);
  const bool has_masks =
      request.options["pixelwise_masks"].boolean() || request.options["instance_masks"].boolean();
  std::string sets =
      storage::join(folders.root, has_masks ? "ImageSets/Segmentation" : "ImageSets/Main");
  if (!fs.find_status(sets))
    sets = storage::join(folders.root, has_masks ? "ImageSets/Main" : "ImageSets/Segmentation");
  const std::vector<std::string> lists = lists_in(fs, sets, split);
  if (lists.empty() && split.is_null()) return all;

  std::map<std::string, std::string> by_id;
  for (std::int64_t index = 0; index < all.names.size(); ++index) {
    const std::string path = storage::join(all.root, all.names[index]);
    const std::string name(storage::relative_to(folders.images, path));
    by_id.emplace(storage::without_extension(name), path);
    by_id.emplace(name, path);
  }
  const std::string list = storage::join(sets, choose_split(lists, split) + ".txt");
  const auto guard =
      storage::PathGuard::for_relative_names(request.options["trust_paths"].boolean());
  FileCatalog listed{request.file_system, folders.root};
  for (const std::string& id : ids_in(fs, list)) {
    const auto found = by_id.find(id);
    // A missing image is reported when it is read.
    add_image(listed, found != by_id.end() ? found->second : with_context(list, [&] {
                return guard.resolve(folders.images, id + ".jpg");
              }));
  }
  return listed;
}

/// A mask's numbers, as int64 (H, W).
Tensor read_mask(const FileSystem& fs, const std::string& path, const Colors& colors) {
  const std::string file = fs.open(path)->contents();
  return with_context(path, [&] {
    const auto image =
        media::open_image({reinterpret_cast<const std::uint8_t*>(file.data()), file.size()},
                          {.mode = image::Mode::unchanged});
    const media::Image::Header header = image->header();
    const Tensor levels = image->region(media::Rect::of(header.size), 1).storage.to(DType::int64);
    const Shape shape = {header.size.height, header.size.width};
    if (header.channels == 1) return levels.reshaped(shape);
    if (header.channels < 3 || header.dtype != DType::uint8)
      fail<DataError>("a mask must be a palette, grey or RGB");
    Tensor mask = Tensor::empty(DType::int64, shape);
    for (const std::int64_t* pixel = levels.span<std::int64_t>().data();
         std::int64_t& label : mask.span<std::int64_t>()) {
      const auto found = colors.find((pixel[0] << 16) | (pixel[1] << 8) | pixel[2]);
      if (found == colors.end())
        fail<DataError>("no class has the colour ({}, {}, {})", pixel[0], pixel[1], pixel[2]);
      label = found->second;
      pixel += header.channels;
    }
    return mask;
  });
}

/// In SegmentationObject, a pixel has its object's number in the XML file.
void write_numbered_masks(const Tensor& numbers, const std::vector<Object>& objects, Slot& slot) {
  auto* out = allocate<std::uint8_t>(slot, numbers.shape().with_front(std::ssize(objects)));
  for (const Object& object : objects) {
    for (const std::int64_t number : numbers.span<std::int64_t>())
      *out++ = number == object.place ? 1 : 0;
  }
}

void write_difficulty(Example& example, Slot& slot) {
  const std::vector<Object>& objects = example.objects();
  std::ranges::transform(objects, allocate<bool>(slot, {std::ssize(objects)}),
                         &Object::is_difficult);
}

std::vector<Layout::Field> voc_fields(const OpenRequest& request, const VocFolders& folders,
                                      const VocClasses& classes) {
  using enum DType;
  std::vector<Layout::Field> fields = {{"difficult", per_object(boolean, {}), write_difficulty}};
  const auto file_in = [&](const char* folder) {
    return [folders, folder](const std::string& image) {
      return folders.beside(image, folder, ".png");
    };
  };
  const FileSystemPtr& fs = request.file_system;
  const bool has_classes = request.options["pixelwise_masks"].boolean();
  const bool has_objects = request.options["instance_masks"].boolean();
  require(!folders.images.empty() || !(has_classes || has_objects),
          "masks need VOC's own folders, and it has no JPEGImages");
  if (const auto file = file_in("SegmentationClass"); has_classes) {
    const Feature mask = on_image(Annotation::mask, {int64, {kVariable, kVariable}});
    fields.push_back({"mask", with_classes(mask, classes_metadata(classes.names)),
                      [fs, file, colors = classes.colors](Example& example, Slot& slot) {
                        slot.set(read_mask(*fs, file(example.image()), colors));
                      },
                      file});
  }
  if (const auto file = file_in("SegmentationObject"); has_objects) {
    fields.push_back({"instance_masks",
                      on_image(Annotation::mask, per_object(uint8, {kVariable, kVariable})),
                      [fs, file, colors = voc_palette()](Example& example, Slot& slot) {
                        write_numbered_masks(read_mask(*fs, file(example.image()), colors),
                                             example.objects(), slot);
                      },
                      file});
  }
  return fields;
}

auto voc_parser(const Options& options, const VocClasses& classes) {
  std::unordered_map<std::string, std::int64_t> labels;
  for (std::int64_t label = 0; const std::string& name : classes.names)
    labels.emplace(name, label++);
  const Value& origin = options["one_based"];
  return [labels, keeps_all = options["include_difficult"].boolean(),
          one_based = origin.is_null() ? std::nullopt
                                       : std::optional(origin.boolean())](std::string_view text) {
    std::vector<Object> objects;
    for (auto& [name, line, object] : parse_voc(text, one_based)) {
      const auto found = labels.find(name);
      if (found == labels.end())
        fail<DataError>("line {}: '{:.80}' is not among the classes", line, name);
      object.label = found->second;
      if (keeps_all || !object.is_difficult) objects.push_back(std::move(object));
    }
    return objects;
  };
}

std::shared_ptr<const Reader> read_voc(const OpenRequest& request) {
  VocFolders folders{request.paths[0], storage::join(request.paths[0], "JPEGImages")};
  if (!request.file_system->find_status(folders.images)) folders.images = "";
  FileCatalog images = list_voc_images(request, folders);
  const VocClasses classes = find_voc_classes(
      request, folders.root,
      folders.images.empty() ? folders.root : storage::join(folders.root, "Annotations"));
  return make_reader({.format = "voc",
                      .options = request.options,
                      .images = std::move(images),
                      .label_files =
                          [folders](const std::string& image) {
                            return std::vector{folders.beside(image, "Annotations", ".xml")};
                          },
                      .parse = voc_parser(request.options, classes),
                      .has_fractions = false,
                      .needs_labels = !request.options["pixelwise_masks"].boolean(),
                      .metadata = classes_metadata(classes.names),
                      .fields = voc_fields(request, folders, classes)});
}

int claim_voc(const Probe& probe) {
  if (!probe.is_folder) return claims::none;
  const auto has = [&](const char* folder) {
    return std::ranges::count(probe.listing->folders, folder) > 0;
  };
  return has("JPEGImages") && (has("Annotations") || has("SegmentationClass")) ? claims::content + 1
                                                                               : claims::none;
}

}  // namespace
}  // namespace detection

Format voc_format() {
  using enum OptionType;
  return {
      .name = "voc",
      .summary = "Images with boxes and masks, in Pascal VOC's folders or beside their XML files.",
      .options = detection::joined(
          {detection::reader_options(),
           {{"include_difficult", boolean, true, "Keep the objects that are marked as difficult."},
            {"one_based",
             boolean,
             {},
             "Whether the files count pixels from 1. By default, those of VOC itself do."}}}),
      .open =
          [](const OpenRequest& request) {
            require(request.paths.size() == 1 &&
                        request.file_system->status(request.paths[0]).is_folder,
                    "the voc reader takes one folder; fl.concat joins datasets");
            return with_context(request.paths[0], [&] { return detection::read_voc(request); });
          },
      .claim = detection::claim_voc,
      .other_names = {"pascal", "pascal_voc"}};
}

}  // namespace feedline
