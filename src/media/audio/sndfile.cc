#include <sndfile.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"
#include "media/audio/cursor.h"
#include "media/audio/flac/flac.h"
#include "media/audio/wav.h"
#include "media/image/codecs/handle.h"

namespace feedline::media {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t kSphereHeaderBytes = 1024;

class Sndfile final : public AudioDecoder {
 public:
  explicit Sndfile(EncodedAudio file) : file_(std::move(file)), cursor_(file_) {
    SF_VIRTUAL_IO io = {
        .get_filelen = [](void* self) { return AudioCursor::of(self).size(); },
        .seek = [](sf_count_t offset, int whence,
                   void* self) { return AudioCursor::of(self).seek(offset, whence); },
        .read = [](void* out, sf_count_t count,
                   void* self) { return AudioCursor::of(self).read(out, count); },
        .write = nullptr,
        .tell = [](void* self) { return AudioCursor::of(self).position(); },
    };
    handle_.reset(sf_open_virtual(&io, SFM_READ, &info_, &cursor_));
    cursor_.rethrow();
    is_cut_short_ = handle_ && states_more_than_it_has();
    // libsndfile refuses joined AIFF files, and FFmpeg would then read the first.
    if (const std::string head = handle_ ? "" : file_.peek(0, 8);
        head.size() == 8 && head.starts_with("FORM")) {
      const std::int64_t form_bytes = __builtin_bswap32(load<std::uint32_t>(head, 4));
      refuse_another_file_at(8 + form_bytes + (form_bytes % 2));
    }
  }

  bool is_open() const { return handle_ != nullptr; }

  /// A recorder that was interrupted leaves a size of 0 before its samples, which libsndfile
  /// believes. This is the same file with a size that means "to the end".
  std::optional<EncodedAudio> mended() const {
    const std::int64_t start = cursor_.position();
    if (info_.frames > 0 || start < 8 || file_.peek(start - 8, 8) != "data\0\0\0\0"sv) return {};
    const auto names_a_chunk = [](unsigned char c) { return std::isalnum(c) != 0 || c == ' '; };
    if (std::ranges::all_of(file_.peek(start, 4), names_a_chunk)) return {};
    const auto read = [file = file_, start](std::int64_t offset, std::span<std::byte> out) {
      file.read(offset, out);
      for (std::int64_t at = start - 4 - offset; at < start - offset; ++at) {
        if (at >= 0 && at < std::ssize(out)) out[at] = std::byte{0xFF};
      }
    };
    return EncodedAudio{file_.size, read};
  }

  Header header() const override {
    const bool is_known = info_.frames != SF_COUNT_MAX && !is_cut_short_;
    return {info_.samplerate, info_.channels,
            is_known ? std::optional(info_.frames) : std::nullopt};
  }

  std::int64_t read(std::int64_t first, std::span<float> out) override {
    const std::int64_t wanted = std::ssize(out) / info_.channels;
    if (container() == SF_FORMAT_FLAC && header().frames) {
      const std::optional<std::int64_t> end = flac::decode(file_, first, out);
      if (end && first + wanted == info_.frames) refuse_another_file_at(*end);
      if (end) return wanted;
    }
    if (first != position_ && first < info_.frames) advance_to(first, out);
    const std::int64_t count = first == position_ ? read_on(out) : 0;
    if (is_cut_short_ && count < wanted) fail<DataError>("the file is cut short");
    if (first + count == info_.frames)
      refuse_another_file_at(container() == SF_FORMAT_FLAC ? second_flac_header()
                                                           : cursor_.position());
    return count;
  }

 private:
  /// Of files that were joined with `cat`, libsndfile reads the first alone.
  void refuse_another_file_at(std::int64_t offset) const {
    const bool is_flac = container() == SF_FORMAT_FLAC;
    if (offset < file_.size && file_.peek(offset, 4) == (is_flac ? "fLaC" : file_.peek(0, 4))) {
      fail<DataError>("another {}file begins at byte {}: split them, or encode them as one",
                      is_flac ? "FLAC " : "", offset);
    }
  }

  /// The file's size if there is none. libFLAC reads ahead, so its position does not tell.
  std::int64_t second_flac_header() const {
    constexpr std::int64_t kPiece = 1 << 20;
    constexpr std::string_view kStreamInfoSize = "\0\0\x22"sv;
    int found = 0;
    for (std::int64_t start = 0; start < file_.size; start += kPiece) {
      const std::string piece = file_.peek(start, kPiece + 7);
      for (auto at = piece.find("fLaC"); at < kPiece && at + 8 <= piece.size();
           at = piece.find("fLaC", at + 1)) {
        if (piece.compare(at + 5, 3, kStreamInfoSize) == 0 && ++found == 2) return start + at;
      }
    }
    return file_.size;
  }

  int container() const { return info_.format & SF_FORMAT_TYPEMASK; }

  void advance_to(std::int64_t first, std::span<float> scratch) {
    if (info_.seekable != 0 && info_.frames != SF_COUNT_MAX) {
      position_ = sf_seek(handle_.get(), first, SEEK_SET);
      cursor_.rethrow();
      if (position_ != first) fail<DataError>("the file is damaged near sample {}", first);
    }
    for (std::int64_t count = 1; count > 0 && position_ < first;) {
      count = read_on(
          scratch.first(std::min(std::ssize(scratch), (first - position_) * info_.channels)));
    }
  }

  std::int64_t read_on(std::span<float> out) {
    const std::int64_t count =
        sf_readf_float(handle_.get(), out.data(), std::ssize(out) / info_.channels);
    cursor_.rethrow();
    if (sf_error(handle_.get()) != SF_ERR_NO_ERROR)
      fail<DataError>("the file is damaged or cut short ({})", sf_strerror(handle_.get()));
    position_ += count;
    return count;
  }

  /// libsndfile passes such a file off as a shorter recording.
  bool states_more_than_it_has() const {
    if (container() == SF_FORMAT_NIST) return sphere_frames() > info_.frames;
    if (container() == SF_FORMAT_OGG) return false;
    // Opening leaves the cursor at the first sample, or past the first block of them.
    const int encoding = info_.format & SF_FORMAT_SUBMASK;
    const std::int64_t left = file_.size - (encoding <= SF_FORMAT_ALAW ? cursor_.position() : 0);
    const std::int64_t stated = container() == SF_FORMAT_AIFF
                                    ? chunk_bytes({"SSND", 4, 0, nullptr}) - 8
                                    : chunk_bytes({"data", 4, 0, nullptr});
    return container() != SF_FORMAT_CAF && is_cut_short(stated, left, file_.size);
  }

  std::int64_t chunk_bytes(SF_CHUNK_INFO chunk) const {
    const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(handle_.get(), &chunk);
    return found != nullptr && sf_get_chunk_size(found, &chunk) == 0 ? chunk.datalen : 0;
  }

  std::int64_t sphere_frames() const {
    constexpr std::string_view kKey = "\nsample_count -i ";
    const std::string head = file_.peek(0, kSphereHeaderBytes);
    const std::size_t at = head.find(kKey);
    if (at == std::string::npos) return 0;
    const std::string_view rest = std::string_view(head).substr(at + kKey.size());
    // Some corpora count the samples of all channels.
    const auto count = parse_number<std::int64_t>(trim(rest.substr(0, rest.find('\n'))));
    return count == info_.frames * info_.channels ? 0 : count.value_or(0);
  }

  EncodedAudio file_;
  AudioCursor cursor_;
  SF_INFO info_{};
  Handle<SNDFILE, sf_close> handle_;
  bool is_cut_short_ = false;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_with_sndfile(const EncodedAudio& file) {
  auto decoder = std::make_unique<Sndfile>(file);
  if (auto mended = decoder->mended()) decoder = std::make_unique<Sndfile>(std::move(*mended));
  return decoder->is_open() ? std::move(decoder) : nullptr;
}

}  // namespace feedline::media
