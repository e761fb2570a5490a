#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/source.h"

namespace feedline::coco {

/// Numbers sort before other text, also where they are written in quotes.
struct Id {
  std::optional<std::int64_t> number;
  /// Empty for a number without quotes.
  std::string_view text;

  explicit operator bool() const { return number || !text.empty(); }
  bool operator==(const Id&) const = default;
  bool operator<(const Id& other) const;
  std::string to_string() const {
    return text.empty() && number ? std::to_string(*number) : std::string(text);
  }
};

/// An annotation file as it is written. It views the text.
struct Document {
  struct Image {
    Id id;
    std::string_view file_name;
    std::int64_t height = 0;
    std::int64_t width = 0;
  };
  struct Category {
    Id id;
    std::string_view name;
    std::vector<std::string> keypoints;
  };
  struct Annotation {
    std::int64_t position = 0;
    Id id{};
    Id image{};
    Id category{};
    std::optional<std::array<double, 4>> box{};
    bool is_crowd = false;
    /// A segment of a panoptic annotation.
    bool is_panoptic = false;
    /// Where it lies in the file.
    std::int64_t segmentation_offset = 0;
    std::int64_t segmentation_size = 0;
    std::optional<std::string_view> caption{};
    std::vector<float> keypoints{};
  };

  std::vector<Image> images;
  std::vector<Category> categories;
  std::deque<Annotation> annotations;
};

/// Calls `use` with the parsed file. Errors name the element.
void with_document(const storage::Source& file, bool with_keypoints,
                   const std::function<void(const Document&)>& use);

/// One object's shape: polygons, or run lengths.
struct Segmentation {
  /// Each is x, y, x, y...
  std::vector<std::vector<double>> polygons;
  std::vector<std::int64_t> counts;
  /// Height and width, which only run lengths have.
  std::vector<std::int64_t> size;
};

Segmentation parse_segmentation(std::string_view json);

}  // namespace feedline::coco
