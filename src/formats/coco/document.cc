#include "formats/coco/document.h"

#include <feedline/config.h>
#include <simdjson.h>
#include <strings.h>

#include <cmath>
#include <tuple>

#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "formats/coco/catalog.h"
#include "formats/coco/mask.h"

namespace feedline::coco {
namespace {

using Json = simdjson::ondemand::value;
using Type = simdjson::ondemand::json_type;

constexpr double kLargestExactInteger = 0x1p53;

template <class Work>
auto as_data_error(const Work& work) try {
  return work();
} catch (const simdjson::simdjson_error& error) {
  fail<DataError>("it is not valid COCO JSON: {}", error.what());
}

/// Calls `take(key, value)` for each member that is not null. What it leaves alone is skipped
/// without being parsed, so that a NaN there does no harm.
template <class Object, class Take>
void for_each_member(Object&& object, const Take& take) {
  for (auto member : std::forward<Object>(object).get_object()) {
    const std::string_view key = member.unescaped_key();
    Json value = member.value();
    if (!value.raw_json_token().starts_with("null"))
      with_context(key, [&] { as_data_error([&] { take(key, value); }); });
  }
}

/// The error quotes the token, which is most often the NaN or Infinity that Python writes.
double number(Json value) {
  const std::string_view token = value.raw_json_token();
  auto result = token.starts_with('"') ? value.get_double_in_string() : value.get_double();
  if (result.error() != simdjson::SUCCESS)
    fail<DataError>("{:.40} is not a finite number", trim(token));
  return result.value();
}

std::int64_t integer(Json value) {
  const double result = number(value);
  if (std::abs(result) > kLargestExactInteger || result != std::trunc(result))
    fail<DataError>("{} is not an integer", result);
  return static_cast<std::int64_t>(result);
}

template <class T, class Convert>
std::vector<T> list_of(Json array, const Convert& convert) {
  std::vector<T> items;
  for (const Json item : array.get_array()) items.push_back(static_cast<T>(convert(item)));
  return items;
}

Id parse_id(Json value) {
  if (value.type() == Type::string) {
    const std::string_view text = value.get_string();
    return {parse_number<std::int64_t>(text), text};
  }
  if (value.type() != Type::number) fail<DataError>("it is neither a number nor a string");
  std::string_view token = trim(value.raw_json_token());
  if (token.ends_with(".0")) token.remove_suffix(2);
  const auto whole = parse_number<std::int64_t>(token);
  return {whole, whole ? std::string_view() : token};
}

std::array<double, 4> parse_box(Json array) {
  std::array<double, 4> box{};
  std::size_t count = 0;
  for (const Json item : array.get_array()) box[count++ % 4] = number(item);
  if (count != 4) fail<DataError>("it has {} numbers instead of 4", count);
  return box;
}

std::string_view raw_json(Json value) {
  if (value.type() == Type::array) return simdjson::ondemand::array(value.get_array()).raw_json();
  return simdjson::ondemand::object(value.get_object()).raw_json();
}

/// An optional member in other letters would be taken for absent, and what it holds would be lost.
void require_spelling(std::string_view key, std::initializer_list<std::string_view> known) {
  for (const std::string_view name : known) {
    if (key.size() == name.size() && key != name &&
        strncasecmp(key.data(), name.data(), name.size()) == 0)
      fail<DataError>("COCO spells the key \"{}\" as \"{}\": rename it", key, name);
  }
}

class Parser {
 public:
  Parser(const char* file, bool with_keypoints) : file_(file), with_keypoints_(with_keypoints) {}

  Document parse(simdjson::ondemand::document& root) && {
    bool has_images = false;
    std::string_view misnamed;
    for (auto member : root.get_object()) {
      const std::string_view key = member.unescaped_key();
      require_spelling(key, {"images", "annotations", "categories"});
      has_images |= key == "images";
      if (key == "images") read_all(key, member.value(), &Parser::read_image);
      if (key == "categories") read_all(key, member.value(), &Parser::read_category);
      if (key == "annotations") read_all(key, member.value(), &Parser::read_annotation);
      if (key == "annotation" || key == "anns" || key == "annots") misnamed = key;
    }
    if (root.current_location().error() == simdjson::SUCCESS)
      fail<DataError>("more text follows its first JSON object");
    if (!has_images) fail<DataError>("it has no \"images\", so it is not a COCO annotation file");
    if (!misnamed.empty() && document_.annotations.empty())
      fail<DataError>("COCO spells the key \"{}\" as \"annotations\": rename it", misnamed);
    return std::move(document_);
  }

 private:
  void read_all(std::string_view name, Json array, void (Parser::*read)(Json)) {
    if (array.raw_json_token().starts_with("null")) return;
    position_ = 0;
    id_ = {};
    const auto read_each = [&] {
      for (const Json element : array.get_array()) {
        (this->*read)(element);
        ++position_;
        id_ = {};
        progress_.advance(1);
        if (position_ % 1024 == 0) progress_.poll();
      }
    };
    with_context([&] { return name_element(name, position_, id_.to_string()); },
                 [&] { as_data_error(read_each); });
  }

  void read_image(Json element) {
    Document::Image& image = document_.images.emplace_back();
    std::string_view url;
    for_each_member(element, [&](std::string_view key, Json value) {
      require_spelling(key, {"height", "width"});
      if (key == "id") image.id = id_ = parse_id(value);
      if (key == "file_name") image.file_name = value.get_string();
      if (key == "coco_url") url = value.get_string();
      if (key == "height") image.height = integer(value);
      if (key == "width") image.width = integer(value);
    });
    // LVIS names its images only by an address that ends in "train2017/1.jpg".
    if (image.file_name.empty())
      image.file_name = url.substr(url.rfind('/', url.rfind('/') - 1) + 1);
    if (!image.id || image.file_name.empty()) fail<DataError>("it needs an id and a file_name");
    if (image.file_name.find('\0') != std::string_view::npos)
      fail<DataError>("its file_name holds a NUL");
  }

  void read_category(Json element) {
    Document::Category& category = document_.categories.emplace_back();
    for_each_member(element, [&](std::string_view key, Json value) {
      if (key == "id") category.id = id_ = parse_id(value);
      if (key == "name") category.name = parse_id(value).text;
      if (key == "keypoints")
        category.keypoints =
            list_of<std::string>(value, [](Json name) { return parse_id(name).to_string(); });
    });
    if (!category.id) fail<DataError>("it has no id");
  }

  void read_annotation(Json element) {
    Document::Annotation annotation{.position = position_};
    const std::size_t first = document_.annotations.size();
    for_each_member(element, [&](std::string_view key, Json value) {
      if (key != "segments_info") return read_member(key, value, annotation);
      annotation.is_panoptic = true;
      for (Json item : value.get_array()) {
        Document::Annotation segment{.position = position_, .is_panoptic = true};
        for_each_member(item, [&](auto name, Json part) { read_member(name, part, segment); });
        document_.annotations.push_back(std::move(segment));
      }
    });
    const Id image = annotation.image;
    if (!image) fail<DataError>("it has no image_id");
    if (!annotation.is_panoptic) document_.annotations.push_back(std::move(annotation));
    for (std::size_t i = first; i < document_.annotations.size(); ++i)
      document_.annotations[i].image = image;
  }

  void read_member(std::string_view key, Json value, Document::Annotation& annotation) {
    require_spelling(key, {"segmentation", "iscrowd", "keypoints"});
    if (key == "id") annotation.id = id_ = parse_id(value);
    if (key == "image_id") annotation.image = parse_id(value);
    if (key == "category_id") annotation.category = parse_id(value);
    if (key == "bbox") annotation.box = parse_box(value);
    if (key == "segmentation") {
      const std::string_view json = raw_json(value);
      annotation.segmentation_offset = json.data() - file_;
      annotation.segmentation_size = std::ssize(json);
    }
    if (key == "caption") annotation.caption = value.get_string().value();
    if (key == "iscrowd")
      annotation.is_crowd =
          value.type() == Type::boolean ? value.get_bool().value() : integer(value) != 0;
    if (key == "keypoints" && with_keypoints_) {
      annotation.keypoints = list_of<float>(value, number);
      if (annotation.keypoints.size() % 3 != 0)
        fail<DataError>("{} numbers are not x, y and visibility for each",
                        annotation.keypoints.size());
    }
  }

  const char* file_;
  bool with_keypoints_;
  Document document_;
  Progress progress_{"Parsing annotations"};
  // The element being read.
  std::int64_t position_ = 0;
  Id id_;
};

/// On several threads, since fresh memory costs as much to get as to fill.
Tensor read_padded(const storage::Source& file) {
  constexpr std::int64_t kPiece = std::int64_t{8} << 20;
  Tensor padded =
      Tensor::empty(DType::uint8, {file.size() + std::int64_t{simdjson::SIMDJSON_PADDING}});
  std::ranges::fill(padded.bytes().subspan(file.size()), std::byte{0});
  Progress progress("Reading annotations", file.size());
  parallel_runs((file.size() + kPiece - 1) / kPiece, usable_cpus(), progress,
                [&](auto begin, auto end) {
                  const std::int64_t bytes = std::min(end * kPiece, file.size()) - (begin * kPiece);
                  file.read(begin * kPiece, padded.bytes().subspan(begin * kPiece, bytes));
                  progress.advance(bytes);
                });
  return padded;
}

void require_object(std::string_view text) {
  const std::string_view head = trim(text.substr(0, 4096));
  if (head.starts_with('[')) {
    fail<DataError>(
        "it is a bare list, as a file of a model's results is, and names no images: open the "
        "dataset's annotation file");
  }
  if (!head.starts_with('{'))
    fail<DataError>("it is {}, not COCO JSON", media::describe_content(text.substr(0, 4096)));
}

void read_polygons(Json array, Segmentation& shape) {
  for (Json item : array.get_array()) {
    if (item.type() == Type::array) {
      shape.polygons.push_back(list_of<double>(item, number));
    } else {
      // A lone polygon is often written without the outer list.
      shape.polygons.resize(1);
      shape.polygons[0].push_back(number(item));
    }
  }
}

void read_run_lengths(Json object, Segmentation& shape) {
  for_each_member(object, [&](std::string_view key, Json value) {
    if (key == "size") shape.size = list_of<std::int64_t>(value, integer);
    if (key == "counts") {
      shape.counts = value.type() == Type::string ? unpack_counts(value.get_string())
                                                  : list_of<std::int64_t>(value, integer);
    }
  });
  // Tools write {}, or counts that are empty, for an object without a shape.
  if (shape.counts.empty()) return shape.size.clear();
  if (shape.size.size() != 2) fail<DataError>("its size is not a height and a width");
}

}  // namespace

bool Id::operator<(const Id& other) const {
  return std::tuple(!number, number, text) < std::tuple(!other.number, other.number, other.text);
}

void with_document(const storage::Source& file, bool with_keypoints,
                   const std::function<void(const Document&)>& use) {
  const Tensor padded = read_padded(file);
  std::string_view text = as_text(padded.bytes().first(file.size()));
  text = without_byte_order_mark(text);
  require_object(text);

  simdjson::ondemand::parser parser;
  use(as_data_error([&] {
    simdjson::ondemand::document root =
        parser.iterate(text, text.size() + simdjson::SIMDJSON_PADDING);
    return Parser(as_text(padded.bytes()).data(), with_keypoints).parse(root);
  }));
}

Segmentation parse_segmentation(std::string_view json) {
  Segmentation shape;
  if (json.empty()) return shape;
  const simdjson::padded_string padded(json);
  simdjson::ondemand::parser parser;
  as_data_error([&] {
    simdjson::ondemand::document root = parser.iterate(padded);
    (json.starts_with('[') ? read_polygons : read_run_lengths)(root.get_value(), shape);
  });
  return shape;
}

}  // namespace feedline::coco
