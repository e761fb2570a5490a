#include "formats/detection/voc_labels.h"

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "core/error.h"
#include "core/text.h"

namespace feedline::detection {
namespace {

/// Finds the lines of rising offsets in one pass.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text) : text_(text) {}

  std::int64_t at(std::ptrdiff_t offset) {
    const std::size_t end = std::min<std::size_t>(offset, text_.size());
    for (; done_ < end; ++done_) {
      const bool is_lone_return = text_[done_] == '\r' && !text_.substr(done_).starts_with("\r\n");
      if (text_[done_] == '\n' || is_lone_return) ++line_;
    }
    return line_;
  }

 private:
  std::string_view text_;
  std::size_t done_ = 0;
  std::int64_t line_ = 1;
};

double coordinate(const pugi::xml_node& box, const char* name) {
  std::string text(trim(box.child_value(name)));
  std::ranges::replace(text, ',', '.');
  const std::optional<double> number = parse_number<double>(text);
  if (!number || !(std::abs(*number) < 1e9))
    fail<DataError>("the object's <{}> is '{:.40}', and not a number", name, box.child_value(name));
  return *number;
}

bool is_difficult(const pugi::xml_node& object) {
  const std::string word = to_lower(trim(object.child_value("difficult")));
  if (word == "1" || word == "true") return true;
  if (word.empty() || word == "0" || word == "false" || word == "unspecified") return false;
  fail<DataError>("the object's <difficult> is '{:.40}', and not 0 or 1", word);
}

Object object_in(const pugi::xml_node& node, bool one_based) {
  const pugi::xml_node box = node.child("bndbox");
  if (box.empty()) fail<DataError>("the object has no <bndbox>");
  const double first = one_based ? 1 : 0;
  const Box corners = {coordinate(box, "xmin") - first, coordinate(box, "ymin") - first,
                       coordinate(box, "xmax"), coordinate(box, "ymax")};
  if (corners[2] < corners[0] || corners[3] < corners[1])
    fail<DataError>("the object's box ends before it begins");
  return {corners, 0, 0, is_difficult(node)};
}

bool is_from_voc(const pugi::xml_node& root) {
  const pugi::xml_node source = root.child("source");
  return std::ranges::any_of(std::array{"database", "annotation"}, [&](const char* name) {
    return std::string_view(source.child_value(name)).find("VOC20") != std::string_view::npos;
  });
}

}  // namespace

std::vector<NamedObject> parse_voc(std::string_view text, std::optional<bool> one_based) {
  LineCounter lines(text);
  pugi::xml_document document;
  if (const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size()); !result)
    fail<DataError>("line {}: it is not valid XML: {}", lines.at(result.offset),
                    to_lower(result.description()));
  const pugi::xml_node root = document.child("annotation");
  if (root.empty()) fail<DataError>("it has no <annotation>");
  const bool counts_from_one = one_based.value_or(is_from_voc(root));
  std::vector<NamedObject> objects;
  for (const pugi::xml_node& node : root.children("object")) {
    const std::int64_t line = lines.at(node.offset_debug());
    with_context([&] { return fmt::format("line {}", line); },
                 [&] {
                   const std::string name(trim(node.child_value("name")));
                   if (name.empty()) fail<DataError>("the object has no <name>");
                   objects.push_back({name, line, object_in(node, counts_from_one)});
                   objects.back().object.place = std::ssize(objects);
                 });
  }
  return objects;
}

}  // namespace feedline::detection
