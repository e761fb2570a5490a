#include "media/image/jpeg/decompressor.h"

#include <jerror.h>

#include <array>

#include "core/error.h"
#include "media/image/jpeg/progressive_scan.h"

namespace feedline::media::jpeg {
namespace {

const JHUFF_TBL* find_table(std::span<JHUFF_TBL* const> tables, int number) {
  return number >= 0 && number < std::ssize(tables) ? tables[number] : nullptr;
}

HuffmanSpec spec_of(const JHUFF_TBL& table) {
  return {std::span(table.bits).subspan<1>(), table.huffval};
}

}  // namespace

Decompressor::Decompressor(bool allow_truncated)
    : jpeg_decompress_struct{}, allow_truncated_(allow_truncated) {
  err = jpeg_std_error(&errors_);
  errors_.error_exit = give_up;
  errors_.emit_message = on_message;
  client_data = this;
  call([&] { jpeg_create_decompress(this); });
  monitor_.progress_monitor = limit_scans;
  progress = &monitor_;
}

std::optional<Frame> Decompressor::as_frame() const {
  const bool is_gray = jpeg_color_space == JCS_GRAYSCALE;
  if (arith_code == TRUE || data_precision != 8 || !(is_gray || jpeg_color_space == JCS_YCbCr) ||
      image_width <= kWidestUnfiltered) {
    return std::nullopt;
  }
  const Size luma =
      is_gray ? Size(1) : Size(comp_info[0].v_samp_factor, comp_info[0].h_samp_factor);
  if (luma.width > 2 || luma.height > luma.width) return std::nullopt;

  Frame frame{{static_cast<int>(image_height), static_cast<int>(image_width)}, {}, luma};
  for (int i = 0; i < num_components; ++i) {
    const jpeg_component_info& component = comp_info[i];
    const JQUANT_TBL* steps =
        component.quant_tbl_no < NUM_QUANT_TBLS ? quant_tbl_ptrs[component.quant_tbl_no] : nullptr;
    const bool odd_chroma = i > 0 && component.h_samp_factor * component.v_samp_factor != 1;
    if (steps == nullptr || odd_chroma) return std::nullopt;
    frame.components.push_back({component.component_id, steps->quantval});
  }
  return frame;
}

std::optional<Baseline> Decompressor::as_baseline() const {
  std::optional<Frame> frame = as_frame();
  if (!frame || progressive_mode == TRUE || Ss != 0 || Se != 63 || comps_in_scan != num_components)
    return std::nullopt;
  Baseline image{std::move(*frame), {}, static_cast<int>(restart_interval), rest()};
  for (int i = 0; i < num_components; ++i) {
    const JHUFF_TBL* dc = find_table(dc_huff_tbl_ptrs, comp_info[i].dc_tbl_no);
    const JHUFF_TBL* ac = find_table(ac_huff_tbl_ptrs, comp_info[i].ac_tbl_no);
    if (cur_comp_info[i] != &comp_info[i] || dc == nullptr || ac == nullptr) return std::nullopt;
    image.tables.push_back({spec_of(*dc), spec_of(*ac)});
  }
  return image;
}

Decompressor& Decompressor::self(j_common_ptr common) {
  return *static_cast<Decompressor*>(common->client_data);
}

void Decompressor::give_up(j_common_ptr common) { std::longjmp(self(common).escape_, 1); }

// libjpeg only warns of damaged data, and makes up pixels for it.
void Decompressor::on_message(j_common_ptr common, int level) {
  if (level >= 0) return;
  switch (common->err->msg_code) {
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_ADOBE_XFORM:
    case JWRN_NOT_SEQUENTIAL: return;
    case JWRN_JPEG_EOF: self(common).ran_out_ = true; break;
    default: break;
  }
  if (!self(common).allow_truncated_ || !self(common).ran_out_) give_up(common);
}

void Decompressor::limit_scans(j_common_ptr common) {
  if (self(common).input_scan_number > kMostScans) give_up(common);
}

void Decompressor::throw_last_error() {
  if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (input_scan_number > kMostScans) fail<DataError>("it has more than {} scans", kMostScans);
  if (ran_out_)
    fail<DataError>("{}",
                    input_scan_number > 0 ? kCutShort : "the file is cut short in its header");
  std::array<char, JMSG_LENGTH_MAX> message{};
  errors_.format_message(reinterpret_cast<j_common_ptr>(this), message.data());
  fail<DataError>("{}", message.data());
}

}  // namespace feedline::media::jpeg
