#include "formats/detection/yolo_description.h"

#include <map>
#include <set>

#include "containers/layout/split_names.h"
#include "containers/text/yaml.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/text_lines.h"

namespace feedline::detection {
namespace {

constexpr std::int64_t kLargestDescription = 2 << 20;
constexpr std::int64_t kMostCounted = 1'000'000;

std::string text_of(const Value& value) {
  if (!value.is<std::string>()) fail<DataError>("{:.80} is not text", to_json(value));
  return value.string();
}

std::vector<std::string> texts_of(const Value& value) {
  if (!value.is<Value::List>()) return {text_of(value)};
  std::vector<std::string> texts;
  for (const Value& item : value.list()) texts.push_back(item.is_null() ? "null" : text_of(item));
  return texts;
}

std::int64_t count_of(const std::string& text) {
  const std::int64_t number = parse_number<std::int64_t>(text).value_or(-1);
  if (number < 0 || number > kMostCounted)
    fail<DataError>("'{:.40}' is not a whole number from 0 to {}", text, kMostCounted);
  return number;
}

std::vector<std::string> names_of(const Value& value) {
  if (!value.is<Value::Map>()) return texts_of(value);
  std::map<std::int64_t, std::string> by_label;
  for (const auto& [label, name] : value.map())
    by_label[count_of(label)] = name.is_null() ? "null" : text_of(name);
  std::vector<std::string> names;
  for (const auto& [label, name] : by_label) {
    if (label != std::ssize(names)) fail<DataError>("class {} has no name", names.size());
    names.push_back(name);
  }
  return names;
}

void read_keypoint_shape(const Value& value, YoloLines& lines) {
  const std::vector<std::string> shape = texts_of(value);
  if (shape.size() != 2 || (shape[1] != "2" && shape[1] != "3"))
    fail<DataError>("it must be the number of keypoints, and then 2 or 3");
  lines.keypoints = count_of(shape[0]);
  lines.numbers_per_keypoint = count_of(shape[1]);
}

/// From the list of which keypoint each becomes in a mirror.
FlipPairs flip_pairs_of(const Value& value) {
  const std::vector<std::string> mirrored = texts_of(value);
  FlipPairs pairs;
  for (int point = 0; point < std::ssize(mirrored); ++point) {
    const auto other = static_cast<int>(count_of(mirrored[point]));
    if (other >= std::ssize(mirrored) || count_of(mirrored[other]) != point)
      fail<DataError>("keypoints {} and {} do not swap with each other", point, other);
    if (point < other) pairs.emplace_back(point, other);
  }
  return pairs;
}

void read_entry(const std::string& key, const Value& value, bool is_darknet,
                YoloDescription& into) {
  if (key == "path") {
    into.root = text_of(value);
  } else if (key == "names" && (is_darknet || value.is<std::string>())) {
    into.names_file = text_of(value);
  } else if (key == "names") {
    into.names = names_of(value);
  } else if (key == (is_darknet ? "classes" : "nc")) {
    into.lines.classes = count_of(text_of(value));
  } else if (key == "kpt_shape") {
    read_keypoint_shape(value, into.lines);
  } else if (key == "flip_idx") {
    into.flip_pairs = flip_pairs_of(value);
  } else if (key == "minival" || (split_role(key) && key != "eval" && !value.is<Value::Map>())) {
    into.splits.append(key, texts_of(value));
  }
}

/// Lines of "key = value". Of two with one key the first counts, as in Darknet.
Value parse_darknet(std::string_view text) {
  Value::Map entries;
  std::set<std::string_view> keys;
  storage::TextLines lines(text);
  while (const std::optional<std::string_view> line = lines.next()) {
    if (line->starts_with('#') || line->starts_with(';')) continue;
    const std::size_t equals = line->find('=');
    if (equals == std::string_view::npos)
      fail<DataError>("line {}: it is not 'key = value'", lines.number());
    const std::string_view key = trim(line->substr(0, equals));
    const std::string value(trim(line->substr(equals + 1)));
    if (keys.insert(key).second && !value.empty()) entries.append(std::string(key), value);
  }
  return entries;
}

}  // namespace

YoloDescription read_description(const FileSystem& fs, const std::string& path) {
  const std::string text = read_text(fs, path, "description", kLargestDescription).value_or("");
  const bool is_darknet = path.ends_with(".data");
  return with_context(path, [&] {
    const Value entries = is_darknet ? parse_darknet(text) : parse_yaml(text);
    if (!entries.is<Value::Map>()) fail<DataError>("it must have keys, such as train and names");
    YoloDescription description;
    for (const auto& entry : entries.map()) {
      if (!entry.value.is_null())
        with_context(entry.name,
                     [&] { read_entry(entry.name, entry.value, is_darknet, description); });
    }
    return description;
  });
}

}  // namespace feedline::detection
