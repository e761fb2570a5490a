#include "formats/detection/voc_classes.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "formats/detection/folders.h"
#include "formats/detection/voc_labels.h"
#include "storage/listing.h"
#include "storage/path.h"

namespace feedline::detection {
namespace {

constexpr auto kPascalClasses = std::to_array<std::string_view>(
    {"aeroplane", "bicycle",     "bird",  "boat",        "bottle", "bus",      "car",
     "cat",       "chair",       "cow",   "diningtable", "dog",    "horse",    "motorbike",
     "person",    "pottedplant", "sheep", "sofa",        "train",  "tvmonitor"});

/// A file that is bad is reported when its sample is read.
std::set<std::string> names_in_files(const FileSystem& fs, const std::string& folder) {
  std::vector<std::string> paths;
  for_each_file(
      fs, folder, [](const std::string& name) { return name.ends_with(".xml"); },
      [&](const std::string& path) { paths.push_back(path); });
  std::mutex mutex;
  std::set<std::string> names;
  Progress progress("Reading labels", std::ssize(paths));
  parallel_runs(std::ssize(paths), storage::threads_for(folder), progress,
                [&](auto begin, auto end) {
                  for (auto index = begin; index < end; ++index) {
                    try {
                      const auto objects =
                          parse_voc(read_labels(fs, paths[index]).value_or(""), std::nullopt);
                      const std::scoped_lock lock(mutex);
                      for (const NamedObject& object : objects) names.insert(object.name);
                    } catch (const DataError&) {
                      continue;
                    }
                  }
                  progress.advance(end - begin);
                });
  return names;
}

/// CVAT and Datumaro write lines of "name:red,green,blue:parts:actions".
VocClasses from_label_map(const std::vector<std::string>& lines) {
  VocClasses classes{{"background"}, {{0, 0}}};
  for (const std::string& line : lines) {
    if (line.starts_with('#')) continue;
    const std::size_t colon = std::min(line.find(':'), line.size());
    const std::string name(trim(line.substr(0, colon)));
    if (name != "background") classes.names.push_back(name);
    std::array<unsigned char, 3> color{};
    // NOLINTNEXTLINE(cert-err34-c): a line may have no colour.
    if (std::sscanf(line.c_str() + colon, ":%3hhu,%3hhu,%3hhu", color.data(), &color[1],
                    &color[2]) == 3)
      classes.colors[(color[0] << 16) | (color[1] << 8) | color[2]] =
          name == "background" ? 0 : std::ssize(classes.names) - 1;
  }
  return classes;
}

}  // namespace

VocClasses find_voc_classes(const OpenRequest& request, const std::string& root,
                            const std::string& annotations) {
  const FileSystem& fs = *request.file_system;
  VocClasses classes{{"background"}, voc_palette()};
  const auto add = [&](const auto& names) {
    classes.names.insert(classes.names.end(), names.begin(), names.end());
  };
  if (const Value& given = request.options["classes"]; !given.is_null()) {
    std::vector<std::string> names = given.strings();
    std::erase(names, "background");
    add(names);
    return classes;
  }
  if (const auto lines = read_lines(fs, storage::join(root, "labelmap.txt")))
    return from_label_map(*lines);
  const std::set<std::string> found =
      fs.find_status(annotations) ? names_in_files(fs, annotations) : std::set<std::string>();
  if (std::ranges::includes(kPascalClasses, found)) {
    add(kPascalClasses);
  } else {
    add(found);
  }
  return classes;
}

std::unordered_map<std::uint32_t, std::int64_t> voc_palette() {
  std::unordered_map<std::uint32_t, std::int64_t> labels;
  for (std::uint32_t label = 0; label < 256; ++label) {
    // The label's bits are dealt to red, green and blue in turn, from their highest bits down.
    std::uint32_t color = 0;
    for (std::uint32_t bit = 0; bit < 8; ++bit)
      color |= ((label >> bit) & 1) << (23 - (8 * (bit % 3)) - (bit / 3));
    labels[color] = label;
  }
  return labels;
}

}  // namespace feedline::detection
