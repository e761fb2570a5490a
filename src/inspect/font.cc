#include "inspect/font.h"

#include <algorithm>
#include <bit>
#include <cmath>

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

// The font is built in, because the machines that train often have none.
asm(".pushsection .rodata\n"
    ".balign 4\n"
    "feedline_font:\n"
    ".incbin \"" FEEDLINE_FONT
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const unsigned char feedline_font[];

namespace feedline::inspect {
namespace {

constexpr float kPixelsPerEm = 12;
constexpr int kBaseline = 12;
constexpr int kReplacement = 0xFFFD;
constexpr std::string_view kEllipsis = "…";

const stbtt_fontinfo* font() {
  static const stbtt_fontinfo info = [] {
    stbtt_fontinfo loaded{};
    stbtt_InitFont(&loaded, feedline_font, 0);
    return loaded;
  }();
  return &info;
}

float scale() { return stbtt_ScaleForMappingEmToPixels(font(), kPixelsPerEm); }

/// Removes a text's first character. A control character counts as a space.
int take_character(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const int length = std::countl_one(lead);
  text.remove_prefix(1);
  int character = lead & (0x7F >> length);
  for (int i = 1; i < length; ++i, text.remove_prefix(1)) {
    if (text.empty() || (text[0] & 0xC0) != 0x80) return kReplacement;
    character = character << 6 | (text[0] & 0x3F);
    if (i == 4) return kReplacement;
  }
  return length == 1 ? kReplacement : std::max<int>(character, ' ');
}

float advance_of(int character) {
  int advance = 0;
  stbtt_GetCodepointHMetrics(font(), character, &advance, nullptr);
  return static_cast<float>(advance) * scale();
}

/// The longest start of a text that fits, and at least one character.
std::string_view fitting(std::string_view text, int width) {
  float used = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t taken = text.size() - rest.size();
    used += advance_of(take_character(rest));
    if (used > static_cast<float>(width) && taken > 0) return text.substr(0, taken);
  }
  return text;
}

}  // namespace

int text_width(std::string_view text) {
  float width = 0;
  while (!text.empty()) width += advance_of(take_character(text));
  return static_cast<int>(std::ceil(width));
}

std::vector<std::string> wrap_text(std::string_view text, int width, std::size_t most_lines) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = fitting(text, width);
    if (line.size() < text.size() && lines.size() + 1 == most_lines) {
      lines.emplace_back(fitting(text, width - text_width(kEllipsis))).append(kEllipsis);
      break;
    }
    const std::size_t gap = line.find_last_of(" /");
    if (line.size() < text.size() && gap != std::string_view::npos) line = line.substr(0, gap + 1);
    lines.emplace_back(line);
    text.remove_prefix(line.size());
  }
  return lines;
}

void draw_text(Surface& surface, int top, int left, std::string_view text, Color color) {
  for (auto pen = static_cast<float>(left); !text.empty();) {
    const int character = take_character(text);
    media::Rect box;
    unsigned char* const coverage =
        stbtt_GetCodepointBitmapSubpixel(font(), scale(), scale(), pen - std::floor(pen), 0,
                                         character, &box.width, &box.height, &box.left, &box.top);
    for (int at = 0; coverage != nullptr && at < box.height * box.width; ++at) {
      // Thin strokes look pale without the root.
      surface.blend(top + kBaseline + box.top + (at / box.width),
                    static_cast<int>(pen) + box.left + (at % box.width), color,
                    std::pow(static_cast<float>(coverage[at]) / 255, 0.75F));
    }
    stbtt_FreeBitmap(coverage, nullptr);
    pen += advance_of(character);
  }
}

}  // namespace feedline::inspect
