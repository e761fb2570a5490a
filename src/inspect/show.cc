#include <feedline/config.h>
#include <feedline/inspect.h>

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "core/view.h"
#include "inspect/font.h"
#include "inspect/panels.h"
#include "inspect/tile.h"

namespace feedline {
namespace {

using inspect::kGap;
using inspect::Surface;
using inspect::Tile;

constexpr std::int64_t kUsualSamples = 16;
constexpr std::size_t kMostSamples = 1024;
constexpr int kPanelGap = 4;

image::Size size_of_panels(const Tile& tile) {
  image::Size size(0, -kPanelGap);
  for (const Surface& panel : tile.panels)
    size = {std::max(size.height, panel.height()), size.width + kPanelGap + panel.width()};
  return size;
}

/// The panels stand on one line, so that the captions start on one too.
Surface draw_row(std::span<const Tile> tiles, int cell_width) {
  int floor = 0;
  std::vector<std::vector<std::pair<std::string, inspect::Color>>> captions;
  int most_lines = 0;
  for (const Tile& tile : tiles) {
    floor = std::max(floor, size_of_panels(tile).height);
    auto& lines = captions.emplace_back();
    for (const auto& [text, color, limit] : tile.caption) {
      for (std::string& line : inspect::wrap_text(text, cell_width, limit))
        lines.emplace_back(std::move(line), color);
    }
    most_lines = std::max(most_lines, static_cast<int>(lines.size()));
  }

  const int pitch = cell_width + kGap;
  Surface row({floor + kPanelGap + (most_lines * inspect::kLineHeight),
               (static_cast<int>(tiles.size()) * pitch) - kGap},
              inspect::kBackground);
  for (int i = 0; i < std::ssize(tiles); ++i) {
    int left = i * pitch;
    if (tiles[i].panels.empty()) row.fill({0, left, floor, cell_width}, inspect::kPanelBackground);
    for (const Surface& panel : tiles[i].panels) {
      row.paste(panel, floor - panel.height(), left);
      left += panel.width() + kPanelGap;
    }
    int top = floor + kPanelGap;
    for (const auto& [line, color] : captions[i]) {
      draw_text(row, top, i * pitch, line, color);
      top += inspect::kLineHeight;
    }
  }
  return row;
}

Tensor lay_out(std::span<const Tile> tiles, const ShowOptions& options) {
  int cell_width = options.size;
  for (const Tile& tile : tiles) cell_width = std::max(cell_width, size_of_panels(tile).width);
  const std::size_t columns = options.columns.value_or(
      std::max(1, (inspect::strip_width(options.size) + kGap) / (cell_width + kGap)));

  std::vector<Surface> rows;
  int height = kGap;
  for (; !tiles.empty(); tiles = tiles.subspan(std::min(columns, tiles.size()))) {
    rows.push_back(draw_row(tiles.first(std::min(columns, tiles.size())), cell_width));
    height += rows.back().height() + kGap;
  }
  Surface sheet({height, rows.front().width() + (2 * kGap)}, inspect::kBackground);
  int top = kGap;
  for (const Surface& row : rows) {
    sheet.paste(row, top, kGap);
    top += row.height() + kGap;
  }
  return sheet.tensor();
}

}  // namespace

Sheet show(const Dataset& dataset, const ShowOptions& options) {
  std::vector<std::int64_t> indices =
      options.indices.value_or(inspect::spread(dataset.size(), kUsualSamples));
  require(!indices.empty() && indices.size() <= kMostSamples,
          "a sheet shows from 1 to {} samples, not {}", kMostSamples, indices.size());
  require(options.size >= 32 && options.size <= 2048, "size must be between 32 and 2048, got {}",
          options.size);
  require(options.columns.value_or(1) >= 1, "columns must be positive");
  const std::int64_t most_pixels = configure()["max_pixels"].integer();
  require(std::ssize(indices) * options.size * options.size <= most_pixels,
          "{} samples of size {} are more than max_pixels allows", indices.size(), options.size);
  for (std::int64_t& index : indices) index = checked_index(index, dataset.size());

  const inspect::Decoder decoder(dataset, inspect::Decoder::Purpose::show);
  const Value::List class_names = inspect::class_names(dataset);
  std::vector<Tile> tiles(indices.size());
  std::vector<std::string> errors(indices.size());
  Progress progress("Drawing", std::ssize(indices));
  parallel_runs(std::ssize(indices), usable_cpus(), progress, [&](auto begin, auto end) {
    inspect::Contents contents;
    for (auto i = begin; i < end; ++i) {
      errors[i] = decoder.read(indices[i], contents).value_or("");
      tiles[i] = errors[i].empty()
                     ? make_tile(dataset, indices[i], contents, class_names, options.size)
                     : inspect::make_error_tile(indices[i], errors[i]);
    }
    progress.advance(end - begin);
  });
  std::erase(errors, "");
  return {lay_out(tiles, options), std::move(indices), std::move(errors)};
}

}  // namespace feedline
