#include "media/audio/wav.h"

#include "core/bytes.h"
#include "core/error.h"
#include "media/audio/joined.h"

// The two kinds of WAV file that libsndfile gets wrong: those that hold MP3, whose length it
// guesses, and several files that were joined, of which it reads the first.

namespace feedline::media {
namespace {

constexpr std::int64_t kRiffHeaderBytes = 12;
constexpr std::int64_t kChunkHeaderBytes = 8;
constexpr std::uint16_t kMpegTag = 0x50;
constexpr std::uint16_t kMp3Tag = 0x55;

bool is_wav(std::string_view head) {
  return head.size() >= kRiffHeaderBytes && head.starts_with("RIFF") && head.substr(8, 4) == "WAVE";
}

/// As it is stated, so it may reach past the file's end. `head` is the file's first bytes.
std::optional<ByteRange> find_chunk(const EncodedAudio& file, std::string_view head,
                                    std::string_view id) {
  constexpr int kMostChunks = 64;
  std::int64_t at = kRiffHeaderBytes;
  for (int seen = 0; seen < kMostChunks && at + kChunkHeaderBytes <= file.size; ++seen) {
    const std::string header = at + kChunkHeaderBytes <= std::ssize(head)
                                   ? std::string(head.substr(at, kChunkHeaderBytes))
                                   : file.peek(at, kChunkHeaderBytes);
    const std::int64_t end = at + kChunkHeaderBytes + load<std::uint32_t>(header, 4);
    if (header.starts_with(id)) return ByteRange{at + kChunkHeaderBytes, end};
    at = end + (end % 2);
  }
  return std::nullopt;
}

bool holds_mp3(const EncodedAudio& file, std::string_view head) {
  const auto format = find_chunk(file, head, "fmt ");
  if (!format || format->begin + 2 > std::ssize(head)) return false;
  const auto tag = load<std::uint16_t>(head, format->begin);
  return tag == kMpegTag || tag == kMp3Tag;
}

std::unique_ptr<AudioDecoder> open_one_wav(const EncodedAudio& file, std::string_view head) {
  const auto data = holds_mp3(file, head) ? find_chunk(file, head, "data") : std::nullopt;
  if (!data) return open_with_sndfile(file);
  const std::int64_t stated = data->end - data->begin;
  const std::int64_t end = stated == 0 ? file.size : std::min(data->end, file.size);
  auto decoder = open_mp3(file.spliced({{data->begin, end}}));
  if (!decoder || !is_cut_short(stated, end - data->begin, file.size)) return decoder;
  return join(
      {.open = [mp3 = file.spliced({{data->begin, end}})](std::size_t) { return open_mp3(mp3); },
       .damage_at_end = "the file is cut short"});
}

std::vector<ByteRange> joined_files(const EncodedAudio& file, std::string head) {
  std::vector<ByteRange> files = {{0, file.size}};
  while (is_wav(head)) {
    std::int64_t end = files.back().begin + kChunkHeaderBytes + load<std::uint32_t>(head, 4);
    head = file.peek(end, kRiffHeaderBytes + 1);
    if (head.starts_with('\0')) {
      head.erase(0, 1);
      ++end;
    }
    if (!is_wav(head)) break;
    files.back().end = end;
    files.push_back({end, file.size});
  }
  return files;
}

}  // namespace

std::unique_ptr<AudioDecoder> open_wav(const EncodedAudio& file, std::string_view head) {
  const std::vector<ByteRange> files = joined_files(file, std::string(head));
  if (files.size() == 1) return open_one_wav(file, head);
  Recordings recordings{.open = [file, files, head_bytes = std::ssize(head)](std::size_t number) {
    const EncodedAudio part = file.spliced({files[number]});
    auto decoder = open_one_wav(part, part.peek(0, head_bytes));
    return decoder ? std::move(decoder) : open_with_ffmpeg(part);
  }};
  for (std::size_t i = 0; i + 1 < files.size(); ++i)
    recordings.lengths.push_back(count_frames(*recordings.open(i)));
  return join(std::move(recordings));
}

}  // namespace feedline::media
