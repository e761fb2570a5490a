#pragma once

#include "inspect/contents.h"
#include "inspect/surface.h"

namespace feedline::inspect {

/// One sample on a sheet: its panels side by side, and paragraphs of text below them.
struct Tile {
  struct Paragraph {
    std::string text;
    Color color;
    std::size_t most_lines;
  };

  std::vector<Surface> panels{};
  std::vector<Paragraph> caption{};
};

/// `size` is an image's longer side.
Tile make_tile(const Dataset& dataset, std::int64_t index, const Contents& contents,
               const Value::List& class_names, int size);
Tile make_error_tile(std::int64_t index, const std::string& cause);

}  // namespace feedline::inspect
