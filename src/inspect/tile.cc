#include "inspect/tile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "containers/signature.h"
#include "core/bytes.h"
#include "inspect/annotations.h"
#include "inspect/panels.h"
#include "inspect/volume.h"
#include "storage/path.h"

namespace feedline::inspect {
namespace {

constexpr std::size_t kMostPanels = 4;
constexpr std::size_t kMostParagraphs = 6;
constexpr std::int64_t kMostNumbers = 8;
constexpr Color kFaintText = {108, 115, 128};
constexpr Color kAlarm = {190, 30, 40};

std::string extent_of(const Content& content) {
  const Shape& shape = content.shape;
  if (content.kind == Kind::image) return fmt::format("{}×{}", shape[1], shape[0]);
  if (content.kind == Kind::clip)
    return fmt::format("{} frames of {}×{}", shape[0], shape[2], shape[1]);
  if (content.rate > 0) {
    return fmt::format("{:.2f} s at {} Hz", static_cast<double>(shape[0]) / content.rate,
                       content.rate);
  }
  if (content.kind == Kind::bytes && content.value.dtype() == DType::uint8)
    return fmt::format("{} bytes", shape[0]);
  return to_string(Feature{content.value.dtype(), shape});
}

/// As in "2 person, dog". Empty if a label has no name.
std::string named_labels(const std::vector<double>& labels, const Value::List& class_names) {
  Named<int> counts;
  for (const double label : labels) {
    const bool is_whole = label == std::floor(label) && std::abs(label) < 0x1p53;
    const std::string name = name_of_class(class_names, is_whole ? std::llround(label) : -1);
    if (name.empty()) return {};
    counts.set(name, counts.contains(name) ? counts[name] + 1 : 1);
  }
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts)
    parts.push_back(count > 1 ? fmt::format("{} {}", count, name) : name);
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string in_words(const std::string& field, const Content& content,
                     const Value::List& class_names) {
  if (content.kind == Kind::missing) return fmt::format("no {}", field);
  if (content.kind == Kind::text && content.shape.rank() == 0) {
    const std::string_view text = content.value.string();
    return field == "text" || field == "txt" ? std::string(text)
                                             : fmt::format("{} {}", field, text);
  }
  // Many formats store text as bytes.
  if (const std::string_view bytes = as_text(content.value.bytes());
      content.kind == Kind::bytes && media::describe_content(bytes).starts_with("text")) {
    return fmt::format("{} {}", field, bytes);
  }
  const bool is_short = content.shape.elements() <= kMostNumbers;
  const std::vector<double> numbers = content.kind == Kind::array && (is_short || is_label(field))
                                          ? numbers_in(content.value)
                                          : std::vector<double>();
  std::string names = is_label(field) ? named_labels(numbers, class_names) : "";
  if (!names.empty()) return names;
  if (numbers.empty() || !is_short) return fmt::format("{} {}", field, extent_of(content));
  return is_float(content.value.dtype()) ? fmt::format("{} {:g}", field, fmt::join(numbers, ", "))
                                         : fmt::format("{} {}", field, fmt::join(numbers, ", "));
}

bool is_media(const Content& content) { return content.kind <= Kind::audio; }

bool is_series(const Content& content) {
  return content.kind == Kind::array && content.shape.rank() == 1 &&
         content.shape[0] > kMostNumbers;
}

Surface draw(const Content& content, int size) {
  if (content.kind == Kind::image) return draw_image(content.value, size);
  if (content.kind == Kind::clip) return draw_strip(content.value, size);
  if (content.kind == Kind::volume) return draw_slices(content.value, {}, size);
  return draw_curve(content, size);
}

/// Draws the sample's main field, with the fields that annotate it. It marks those in `drawn`.
Surface draw_main(std::size_t main, const Schema& schema, const Contents& contents,
                  const Value::List& class_names, int size, std::vector<bool>& drawn) {
  const Content& content = contents[main];
  for (std::size_t field = 0; content.kind == Kind::volume && field < schema.size(); ++field) {
    if (field == main || !marks_regions(schema.at(field).name)) continue;
    const Tensor mask = as_volume(contents[field].value);
    drawn[field] = mask && mask.shape() == content.value.shape();
    if (drawn[field]) return draw_slices(content.value, mask, size);
  }
  Surface panel = draw(content, size);
  if (content.kind == Kind::image && !is_mask(schema.at(main).name))
    drawn = annotate(panel, content.shape, schema, contents, class_names);
  return panel;
}

/// Whether a field says nothing that the panels and their extents do not.
bool is_implied(const Schema::Entry& field, const Content& main) {
  const auto& [name, feature] = field;
  if (main.kind == Kind::audio) return name == "sample_rate" || name == "duration";
  if (is_label(name)) return false;
  return feature.per_object || feature.refers_to_objects || name == "vertices" ||
         name == "image_id" || name == "timestamps";
}

/// The file's name, or the place within it.
std::string_view short_source(std::string_view source) {
  return storage::base_name(source.substr(0, source.find(" at byte ")));
}

}  // namespace

Tile make_tile(const Dataset& dataset, std::int64_t index, const Contents& contents,
               const Value::List& class_names, int size) {
  const Schema& schema = dataset.schema();
  std::optional<std::size_t> main;
  for (std::size_t field = 0; field < schema.size(); ++field) {
    if (is_media(contents[field]) && (!main || marks_regions(schema.at(*main).name))) main = field;
  }

  Tile tile;
  std::vector<bool> drawn(schema.size());
  std::string about = fmt::format("#{}", index);
  if (main) {
    const Content& content = contents[*main];
    tile.panels.push_back(draw_main(*main, schema, contents, class_names, size, drawn));
    drawn[*main] = true;
    about += " · " + extent_of(content);
  }
  for (std::size_t field = 0; field < schema.size(); ++field) {
    if (drawn[field] || (main && is_implied(schema.at(field), contents[*main]))) continue;
    const Content& content = contents[field];
    const bool has_panel =
        tile.panels.size() < kMostPanels && (main ? is_media(content) : is_series(content));
    if (has_panel) tile.panels.push_back(draw(content, size));
    if ((!has_panel || !main) && tile.caption.size() < kMostParagraphs)
      tile.caption.push_back({in_words(schema.at(field).name, content, class_names), kText, 2});
  }
  const std::string source = dataset.source(index);
  tile.caption.push_back({fmt::format("{} · {}", about, short_source(source)), kFaintText, 1});
  return tile;
}

Tile make_error_tile(std::int64_t index, const std::string& cause) {
  // The folders are the least of it.
  const std::string_view place = std::string_view(cause).substr(0, cause.find(": "));
  const std::size_t skipped = place.size() - storage::base_name(place).size();
  return {
      .caption = {{cause.substr(skipped), kAlarm, 8}, {fmt::format("#{}", index), kFaintText, 1}}};
}

}  // namespace feedline::inspect
