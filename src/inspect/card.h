#pragma once

#include "inspect/contents.h"
#include "inspect/surface.h"

namespace feedline::inspect {

/// One sample on a sheet: its panels side by side, and paragraphs of text below them.
struct Card {
  struct Paragraph {
    std::string text;
    Color color;
    std::size_t most_lines;
  };

  std::vector<Surface> panels{};
  std::vector<Paragraph> caption{};
};

/// `size` is an image's longer side.
Card make_card(const Dataset& dataset, std::int64_t index, const Contents& contents,
               const Value::List& class_names, int size);
Card make_error_card(std::int64_t index, const std::string& cause);

}  // namespace feedline::inspect
