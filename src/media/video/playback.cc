#include "media/video/playback.h"

#include <algorithm>

#include "core/error.h"

namespace feedline::media {
namespace {

/// How many frames before its key frame the decoding of a frame may have to begin.
constexpr std::int64_t kFurthestSearch = 1024;

/// On the host, each thread keeps its latest decoder.
thread_local std::unique_ptr<Cursor> idle_cursor;

std::unique_ptr<Cursor> take_host_cursor(const std::string& parameters) {
  if (auto idle = std::move(idle_cursor); idle && idle->parameters == parameters) return idle;
  return std::make_unique<Cursor>(
      Cursor{parameters, nullptr, ffmpeg::module().open_decoder(parameters)});
}

}  // namespace

Playback::Playback(const Video& video, std::vector<std::int64_t> wanted, bool runs_on,
                   NvdecPool* nvdec, GpuStats* stats)
    : video_(video), wanted_(std::move(wanted)), runs_on_(runs_on), nvdec_(nvdec), stats_(stats) {
  for (const std::int64_t frame : wanted_)
    last_packet_ = std::max(last_packet_, last_packet_of(frame));
  cursor_ =
      nvdec != nullptr ? nvdec->take(video.parameters()) : take_host_cursor(video.parameters());
  cursor_->is_in_video &= video.identity() && cursor_->video == video.identity();
  cursor_->is_running &=
      cursor_->is_in_video && !cursor_->is_finished && cursor_->last_skipped < wanted_.front();
  cursor_->video = video.identity();
}

Playback::~Playback() {
  if (nvdec_ != nullptr) {
    nvdec_->give_back(std::move(cursor_));
  } else {
    idle_cursor = std::move(cursor_);
  }
}

ffmpeg::Planes Playback::show(std::int64_t frame) {
  const bool is_new = !cursor_->is_running || cursor_->last_shown != frame;
  const int decoders_before = cursor_->decoder->hardware_decoders();
  if (!try_quickly(frame))
    with_context([&] { return fmt::format("frame {}", frame); }, [&] { search_back(frame); });
  cursor_->is_running = true;
  if (nvdec_ != nullptr && stats_ != nullptr) {
    stats_->nvdec_frames += is_new ? 1 : 0;
    stats_->nvdec_decoders += cursor_->decoder->hardware_decoders() - decoders_before;
  }
  return cursor_->decoder->planes();
}

gpu::Stream& Playback::stream() const { return *cursor_->stream; }

bool Playback::try_quickly(std::int64_t frame) try {
  const std::int64_t start = video_.frame(frame).start;
  const bool goes_on = std::exchange(cursor_->is_running, false) && cursor_->last_shown <= frame &&
                       start <= cursor_->next_packet;
  if (!goes_on) restart(start);
  return advance_to(frame);
} catch (const DataError&) {
  return false;
}

void Playback::search_back(std::int64_t frame) {
  // The damage may lie in a packet that this frame does not need.
  runs_on_ = false;
  std::int64_t start = video_.frame(frame).start;
  for (std::int64_t back = 1;; back *= 2) {
    const std::int64_t key = std::min<std::int64_t>(frame, video_.packet(start).frame);
    const bool is_last_try =
        start == video_.frame(0).start || (back > 1 && frame - key > kFurthestSearch);
    try {
      restart(start);
      if (advance_to(frame)) return;
    } catch (const DataError&) {
      if (is_last_try || cursor_->last_shown != kNoFrame) throw;
    }
    if (is_last_try)
      fail<DataError>("it cannot be decoded: the decoder does not give it in its turn");
    start = video_.frame(std::max<std::int64_t>(key - back, 0)).start;
  }
}

std::int64_t Playback::last_packet_of(std::int64_t frame) const {
  // A packet without a frame of its own may hold the second field of the one before.
  const std::int64_t next = video_.frame(frame).packet + 1;
  if (next == video_.facts().packets) return next - 1;
  const PacketEntry packet = video_.packet(next);
  return packet.frame == kNoFrame && !packet.is_one_frame && !packet.is_key ? next : next - 1;
}

void Playback::restart(std::int64_t packet) {
  cursor_->is_finished = false;
  cursor_->first_packet = cursor_->next_packet = packet;
  cursor_->last_shown = cursor_->last_skipped = kNoFrame;
  cursor_->decoder->restart(video_.facts().delay, std::exchange(cursor_->is_in_video, true));
}

bool Playback::advance_to(std::int64_t frame) {
  while (cursor_->last_shown != frame) {
    const std::optional<std::int64_t> tag = cursor_->decoder->receive();
    if (!tag && !cursor_->is_finished) {
      send_next();
      continue;
    }
    const bool is_known = tag && *tag >= cursor_->first_packet && *tag < cursor_->next_packet;
    const std::int64_t shown = is_known ? video_.packet(*tag).frame : INT64_MAX;
    if (shown == kNoFrame) continue;
    if (shown > frame || shown <= cursor_->last_shown) return false;
    cursor_->last_shown = shown;
  }
  return true;
}

void Playback::send_next() {
  const std::int64_t number = cursor_->next_packet;
  if (number == video_.facts().packets || (number > last_packet_ && !runs_on_)) {
    cursor_->is_finished = true;
    return cursor_->decoder->finish();
  }
  const PacketEntry packet = video_.packet(number);
  const bool wanted = !packet.is_one_frame || std::ranges::binary_search(wanted_, packet.frame) ||
                      (runs_on_ && packet.frame > wanted_.back());
  if (!wanted) cursor_->last_skipped = std::max<std::int64_t>(cursor_->last_skipped, packet.frame);
  ++cursor_->next_packet;
  cursor_->decoder->send(video_.read_packet(number, number == cursor_->first_packet), number,
                         wanted);
}

}  // namespace feedline::media
