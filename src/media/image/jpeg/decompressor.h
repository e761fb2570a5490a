#pragma once

// jpeglib.h needs FILE.
#include <cstdio>
//
#include <jpeglib.h>

#include <csetjmp>
#include <optional>
#include <string_view>

#include "media/image/jpeg/baseline.h"

namespace feedline::media::jpeg {

inline constexpr std::string_view kCutShort =
    "the file is cut short (decode(allow_truncated=True) takes what is there)";

/// libjpeg-turbo's decompressor, with its failures turned into exceptions.
class Decompressor : public jpeg_decompress_struct {
 public:
  explicit Decompressor(bool allow_truncated);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(this); }

  /// The library leaves by longjmp, so `work` must own nothing with a destructor.
  template <class Work>
  void call(const Work& work) {
    if (setjmp(escape_) != 0) throw_last_error();
    work();
  }

  bool ran_out() const { return ran_out_; }
  /// The bytes that it has not read yet.
  Bytes rest() const { return {src->next_input_byte, src->bytes_in_buffer}; }
  /// Just after the header: the image, if it is of a kind that `decode_region` takes.
  std::optional<Frame> as_frame() const;
  /// The same, if it is sequential too.
  std::optional<Baseline> as_baseline() const;

 private:
  static Decompressor& self(j_common_ptr common);
  [[noreturn]] static void give_up(j_common_ptr common);
  static void on_message(j_common_ptr common, int level);
  static void limit_scans(j_common_ptr common);
  [[noreturn]] void throw_last_error();

  bool allow_truncated_;
  bool ran_out_ = false;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr monitor_{};
  std::jmp_buf escape_{};
};

}  // namespace feedline::media::jpeg
