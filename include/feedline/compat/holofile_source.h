#pragma once

#include <feedline/export.h>
#include <feedline/tensor.h>

#include <memory>
#include <string_view>

namespace feedline::compat {

/// Holoflow's source of .holo frames, which loops for ever. For one thread at a time.
///
/// Settings are a JSON object with path, load_kind, start_frame, end_frame, batch_size, and perhaps
/// max_fps and keep_cursor. A broken rule, or a file that is not valid, is std::invalid_argument.
class FEEDLINE_API HolofileSource {
 public:
  explicit HolofileSource(std::string_view settings);
  HolofileSource(HolofileSource&&) noexcept;
  HolofileSource& operator=(HolofileSource&&) noexcept;
  ~HolofileSource();

  /// Of every batch: (batch_size, height, width). At a depth other than 8, 16 or 32 bits, the last
  /// axis counts a row's bytes.
  Shape shape() const;
  DType dtype() const;

  /// Returns the next batch, in memory that is the caller's own. A failing read is a
  /// feedline::Error.
  Tensor next();

  /// Replaces all settings. It keeps the file, the cache and the cursor where it can. Changes
  /// nothing if it throws.
  void update(std::string_view settings);

 private:
  struct Task;

  std::unique_ptr<Task> task_;
};

}  // namespace feedline::compat
