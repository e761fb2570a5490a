#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inspect/surface.h"

// Text in DejaVu Sans, which the library holds. Bytes that are not UTF-8 show as a placeholder.

namespace feedline::inspect {

inline constexpr int kLineHeight = 16;

int text_width(std::string_view text);

/// Breaks a text into lines of at most `width` pixels. If more are needed, the last ends in "…".
std::vector<std::string> wrap_text(std::string_view text, int width, std::size_t most_lines);

void draw_text(Surface& surface, int top, int left, std::string_view text, Color color);

}  // namespace feedline::inspect
