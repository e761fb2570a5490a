#include "container.h"

#include <algorithm>
#include <vector>

#include "transport_stream.h"

extern "C" {
#include <libavutil/avstring.h>
}

namespace feedline::media::ffmpeg {
namespace {

constexpr int kBufferBytes = 32 << 10;

/// Those that hold their streams themselves. Playlists and scripts name other files.
constexpr const char* kDemuxers =
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,dv,rm,ivf,obu,h264,hevc,m4v,mpegvideo,gif,"
    "yuv4mpegpipe,mp3,aac,loas,ac3,eac3,dts,truehd,amr,wav,w64,aiff,au,caf,flac,ape,wv,tta,shn,"
    "nistsphere";

bool is_cover_image(const AVStream& stream) {
  return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
}

}  // namespace

Container::Container(Input input, AVMediaType type, std::optional<int> index)
    : input_(std::move(input)) {
  const std::string_view noun = type == AVMEDIA_TYPE_VIDEO ? "video" : "audio";
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(kBufferBytes)));
  io_.reset(allocated(
      avio_alloc_context(buffer, kBufferBytes, 0, this, read_input, nullptr, seek_input)));
  open(noun);
  find_streams();
  choose(type, noun, index);
}

void Container::free_io(AVIOContext** io) {
  av_free((*io)->buffer);
  avio_context_free(io);
}

int Container::read_input(void* self, std::uint8_t* out, int count) {
  auto& container = *static_cast<Container*>(self);
  const std::int64_t left = container.input_.size - container.position_;
  if (left <= 0) return AVERROR_EOF;
  count = static_cast<int>(std::min<std::int64_t>(count, left));
  try {
    container.input_.read(container.position_, std::as_writable_bytes(std::span(out, count)));
  } catch (...) {
    container.input_error_ = std::current_exception();
    return AVERROR_EXIT;
  }
  container.position_ += count;
  return count;
}

std::int64_t Container::seek_input(void* self, std::int64_t offset, int whence) {
  auto& container = *static_cast<Container*>(self);
  if (whence == AVSEEK_SIZE) return container.input_.size;
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  container.position_ = offset;
  return offset;
}

void Container::rethrow() const {
  if (input_error_) std::rethrow_exception(input_error_);
}

void Container::open(std::string_view noun) {
  const Log log;
  const AVInputFormat* kind = nullptr;
  av_probe_input_buffer2(io_.get(), &kind, "", nullptr, 0, 0);
  rethrow();
  if (kind == nullptr || av_match_list(kind->name, kDemuxers, ',') <= 0) {
    std::string head(std::min<std::int64_t>(input_.size, 512), '\0');
    input_.read(0, std::as_writable_bytes(std::span(head)));
    fail("not a {} that Feedline decodes: it is {}", noun, host().describe_content(head));
  }

  AVFormatContext* format = allocated(avformat_alloc_context());
  format->pb = io_.get();
  format->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  // For a demuxer that opens another one, which does not inherit `io_open`.
  format->protocol_whitelist = av_strdup("none");
  const int result = avformat_open_input(&format, "", kind, nullptr);
  format_.reset(format);
  rethrow();
  log.check(result, "its header is damaged or cut short");
}

void Container::find_streams() {
  std::vector<AVDictionary*> options(format_->nb_streams);
  for (AVDictionary*& one : options) av_dict_set_int(&one, "max_pixels", max_pixels(), 0);
  const Log log(format_.get());
  const int result =
      avformat_find_stream_info(format_.get(), options.empty() ? nullptr : options.data());
  for (AVDictionary*& one : options) av_dict_free(&one);
  rethrow();
  log.check(result, "its streams cannot be read");
  if (!log.error().empty()) note_damage(log.position(), log.error());
}

void Container::choose(AVMediaType type, std::string_view noun, std::optional<int> index) {
  const std::span streams(format_->streams, format_->nb_streams);
  std::string listed;
  for (AVStream* stream : streams) {
    AVMediaType& own = stream->codecpar->codec_type;
    if (is_cover_image(*stream)) own = AVMEDIA_TYPE_ATTACHMENT;
    const char* name = av_get_media_type_string(own);
    listed += fmt::format("{}{} is {}", listed.empty() ? "" : ", ", stream->index,
                          name != nullptr ? name : "unknown");
  }
  const int found = av_find_best_stream(format_.get(), type, index.value_or(-1), -1, nullptr, 0);
  if (found < 0) {
    fail("it has no {}{}: {}", noun, index ? fmt::format(" in stream {}", *index) : "",
         listed.empty() ? "there are no streams" : "stream " + listed);
  }
  stream_ = streams[found];
  for (AVStream* other : streams) {
    if (other != stream_) other->discard = AVDISCARD_ALL;
  }
}

void Container::note_damage(std::int64_t position, std::string_view cause) {
  if (!damage_.empty() && position >= valid_until_) return;
  valid_until_ = position;
  damage_ = fmt::format("it is damaged or cut short near byte {}: {}",
                        std::min(position, input_.size), cause);
}

SeekPoint Container::seek_point(std::int64_t frame, std::int64_t ticks) const {
  const AVIndexEntry* entry =
      avformat_index_get_entry_from_timestamp(stream_, ticks, AVSEEK_FLAG_BACKWARD);
  return {frame, ticks, entry != nullptr ? entry->pos : -1,
          entry != nullptr ? entry->timestamp : 0};
}

bool Container::seek(const SeekPoint& point) {
  const Log log;
  // Without its note, a demuxer may read all that lies before. MP4 has a table of its own.
  if (point.entry_position >= 0 && av_match_name("mov", format_->iformat->name) == 0)
    av_add_index_entry(stream_, point.entry_position, point.entry_ticks, 0, 0, AVINDEX_KEYFRAME);
  const int result =
      av_seek_frame(format_.get(), stream_->index, point.ticks, AVSEEK_FLAG_BACKWARD);
  rethrow();
  return result >= 0;
}

bool Container::is_at_join(const AVPacket& packet) const {
  return std::string_view(format_->iformat->name) == "mpegts" && packet.pos >= 0 &&
         are_recordings_joined(input_, stream_->id, packet.pos, avio_tell(io_.get()));
}

bool Container::read(AVPacket& packet) {
  const Log log(format_.get());
  int result = 0;
  do {
    av_packet_unref(&packet);
    result = av_read_frame(format_.get(), &packet);
  } while (result >= 0 && packet.stream_index != stream_->index);
  rethrow();

  // A demuxer that meets damage may only log it, and go on further down.
  if (!log.error().empty()) note_damage(log.position(), log.error());
  if (result < 0) {
    if (result != AVERROR_EOF) note_damage(avio_tell(io_.get()), log.cause(result));
    return false;
  }
  if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0 && !is_at_join(packet)) {
    note_damage(std::max<std::int64_t>(packet.pos, 0), "a packet is incomplete");
    return false;
  }
  return damage_.empty() || (packet.pos >= 0 && packet.pos < valid_until_);
}

}  // namespace feedline::media::ffmpeg
