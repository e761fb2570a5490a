#include "media/video/playback.h"

#include <algorithm>

#include "core/error.h"

namespace feedline::media {
namespace {

/// How many frames before its key frame the decoding of a frame may have to begin.
constexpr std::int64_t kFurthestSearch = 1024;

}  // namespace

/// A decoder, and where it stands.
struct Playback::Cursor {
  std::string parameters;
  const gpu::Gpu* gpu = nullptr;
  std::shared_ptr<gpu::Stream> stream{};
  std::unique_ptr<ffmpeg::Decoder> decoder{};

  std::optional<std::uint64_t> video{};
  /// Whether what follows can be trusted.
  bool is_running = false;
  bool is_finished = false;
  std::int64_t first_packet = 0;
  std::int64_t next_packet = 0;
  std::int64_t last_shown = kNoFrame;
  std::int64_t last_skipped = kNoFrame;
};

std::unique_ptr<Playback::Cursor>& Playback::idle_cursor() {
  thread_local std::unique_ptr<Cursor> cursor;
  return cursor;
}

Playback::Playback(const Video& video, std::vector<std::int64_t> wanted, bool runs_on,
                   const std::shared_ptr<gpu::Gpu>& gpu)
    : video_(video), wanted_(std::move(wanted)), runs_on_(runs_on) {
  for (const std::int64_t frame : wanted_)
    last_packet_ = std::max(last_packet_, last_packet_of(frame));
  cursor_ = std::move(idle_cursor());
  if (!cursor_ || cursor_->parameters != video.parameters() || cursor_->gpu != gpu.get()) {
    cursor_ = std::make_unique<Cursor>(Cursor{video.parameters(), gpu.get()});
    std::optional<ffmpeg::Hardware> hardware;
    if (gpu) {
      cursor_->stream = gpu->borrow_stream();
      hardware = {gpu->backend().context(), cursor_->stream->handle()};
    }
    cursor_->decoder = ffmpeg::module().open_decoder(video.parameters(), hardware);
  }
  cursor_->is_running &= video.identity() && cursor_->video == video.identity() &&
                         !cursor_->is_finished && cursor_->last_skipped < wanted_.front();
  cursor_->video = video.identity();
}

Playback::~Playback() { idle_cursor() = std::move(cursor_); }

ffmpeg::Planes Playback::show(std::int64_t frame) {
  if (!try_quickly(frame))
    with_context([&] { return fmt::format("frame {}", frame); }, [&] { search_back(frame); });
  cursor_->is_running = true;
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
  cursor_->decoder->restart(video_.facts().delay);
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
