#include <mpg123.h>

#include "core/error.h"
#include "media/audio/cursor.h"
#include "media/audio/seek_table.h"
#include "media/image/codecs/handle.h"

// This is libsndfile's own MP3 decoder. Through libsndfile it prints to standard error, passes over
// damage, and stops at a guess of the length if the file states none.

namespace feedline::media {
namespace {

// A frame's data may start 511 bytes back, which at the lowest bit rates is this many frames.
constexpr long kFramesBeforeSeek = 48;
constexpr std::int64_t kFewestIndexEntries = 1000;
constexpr std::int64_t kBytesPerIndexEntry = 32 << 10;

class Mp3 final : public AudioDecoder {
 public:
  explicit Mp3(EncodedAudio file)
      : file_(std::move(file)),
        cursor_(file_),
        handle_(own<mpg123_delete>(mpg123_new(nullptr, nullptr))) {
    mpg123_handle* const handle = handle_.get();
    mpg123_param(handle, MPG123_REMOVE_FLAGS, MPG123_AUTO_RESAMPLE, 0);
    mpg123_param(handle, MPG123_ADD_FLAGS,
                 MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2 | MPG123_NO_RESYNC, 0);
    mpg123_param(handle, MPG123_PREFRAMES, kFramesBeforeSeek, 0);
    mpg123_replace_reader_handle(
        handle,
        [](void* self, void* out, std::size_t count) {
          return AudioCursor::of(self).read(out, static_cast<std::int64_t>(count));
        },
        [](void* self, off_t offset, int whence) {
          return AudioCursor::of(self).seek(offset, whence);
        },
        nullptr);
    long rate = 0;
    if (mpg123_open_handle(handle, &cursor_) == MPG123_OK &&
        mpg123_getformat(handle, &rate, &header_.channels, nullptr) == MPG123_OK) {
      header_.rate = static_cast<int>(rate);
      // Only the header that states the length also states the encoder's delay.
      if (state(MPG123_ENC_DELAY) >= 0) stated_frames_ = mpg123_length(handle);
    }
    cursor_.rethrow();
  }

  /// Files that were joined hold more than the first one states, so the length is left open.
  Header header() const override { return header_; }

  std::int64_t read(std::int64_t first, std::span<float> out) override {
    if (first != position_) seek(first);
    std::size_t bytes = 0;
    const int status = position_ == first
                           ? mpg123_read(handle_.get(), out.data(), out.size_bytes(), &bytes)
                           : MPG123_DONE;
    cursor_.rethrow();
    const auto count = static_cast<std::int64_t>(bytes / sizeof(float) / header_.channels);
    const std::int64_t gap = cursor_.position();
    if (status == MPG123_NEW_FORMAT)
      fail<DataError>("the rate or the channels change at sample {}", first + count);
    if (status != MPG123_OK && first + count < stated_frames_)
      fail<DataError>(
          "the file is damaged or cut short: it has fewer than the {} samples it states",
          stated_frames_);
    if ((status == MPG123_ERR || position_ == MPG123_ERR) && has_more_after_gap())
      fail<DataError>("the file is damaged: it has a gap near byte {}", gap);
    position_ += count;
    return count;
  }

 private:
  /// Frames state no position, so without an index mpg123 passes over all those before.
  void seek(std::int64_t first) {
    if (position_ == 0 && deserves_index(file_)) {
      std::vector<off_t> offsets =
          SeekTable<off_t>(file_, "mp3 1", [&] { return Mp3(file_).scan(); }).all();
      const off_t step = offsets.back();
      if (offsets.size() > 1)
        mpg123_set_index(handle_.get(), offsets.data(), step, offsets.size() - 1);
    }
    position_ = mpg123_seek(handle_.get(), first, SEEK_SET);
  }

  /// The offset of every n-th frame up to any damage, and then n.
  std::vector<off_t> scan() {
    mpg123_handle* const handle = handle_.get();
    mpg123_param(handle, MPG123_INDEX_SIZE,
                 std::max(kFewestIndexEntries, file_.size / kBytesPerIndexEntry), 0);
    for (int status = MPG123_OK; status == MPG123_OK || status == MPG123_NEW_FORMAT;)
      status = mpg123_framebyframe_next(handle);
    cursor_.rethrow();
    off_t* offsets = nullptr;
    off_t step = 0;
    std::size_t count = 0;
    mpg123_index(handle, &offsets, &step, &count);
    std::vector<off_t> table(offsets, offsets + count);
    table.push_back(step);
    return table;
  }

  /// Padding and unknown tags after the last frame are no damage.
  bool has_more_after_gap() {
    mpg123_param(handle_.get(), MPG123_REMOVE_FLAGS, MPG123_NO_RESYNC, 0);
    mpg123_param(handle_.get(), MPG123_RESYNC_LIMIT, -1, 0);
    const bool found = mpg123_framebyframe_next(handle_.get()) == MPG123_OK;
    cursor_.rethrow();
    return found;
  }

  long state(mpg123_state key) const {
    long value = -1;
    mpg123_getstate(handle_.get(), key, &value, nullptr);
    return value;
  }

  EncodedAudio file_;
  AudioCursor cursor_;
  Handle<mpg123_handle, mpg123_delete> handle_;
  Header header_;
  std::int64_t stated_frames_ = 0;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_mp3(const EncodedAudio& file) {
  auto decoder = std::make_unique<Mp3>(file);
  return decoder->header().rate > 0 ? std::move(decoder) : nullptr;
}

}  // namespace feedline::media
