#include "video.h"

#include <cstdlib>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include "control.h"
#include "state.h"

namespace feedline::fake_cuda {
namespace {

void decode_all(const char* path, std::vector<KnownPacket>& packets) {
  AVFormatContext* file = nullptr;
  rule(avformat_open_input(&file, path, nullptr, nullptr) == 0, "the fake cannot open a video");
  const AVCodec* codec = nullptr;
  const int stream = av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0);
  AVCodecContext* decoder = avcodec_alloc_context3(codec);
  avcodec_parameters_to_context(decoder, file->streams[stream]->codecpar);
  decoder->apply_cropping = 0;
  avcodec_open2(decoder, nullptr, nullptr);

  const auto decode = [&](const AVPacket* packet) {
    for (avcodec_send_packet(decoder, packet);;) {
      const std::shared_ptr<AVFrame> frame(av_frame_alloc(),
                                           [](AVFrame* own) { av_frame_free(&own); });
      if (avcodec_receive_frame(decoder, frame.get()) < 0) return;
      packets.at(frame->pts).frame = frame;
    }
  };
  const std::size_t start = packets.size();
  std::size_t key = start;
  AVPacket* packet = av_packet_alloc();
  for (; av_read_frame(file, packet) == 0; av_packet_unref(packet)) {
    if (packet->stream_index != stream) continue;
    if ((packet->flags & AV_PKT_FLAG_KEY) != 0) key = packets.size();
    packet->pts = std::ssize(packets);
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    packets.push_back({{packet->data, packet->data + packet->size}, start, key});
    decode(packet);
  }
  decode(nullptr);
  av_packet_free(&packet);
  avcodec_free_context(&decoder);
  avformat_close_input(&file);
}

std::vector<KnownPacket>& all_packets() {
  static auto* const packets = [] {
    auto* first = new std::vector<KnownPacket>;
    if (const char* path = std::getenv("FAKE_NVDEC_VIDEO")) decode_all(path, *first);
    return first;
  }();
  return *packets;
}

}  // namespace

const std::vector<KnownPacket>& known_packets() { return all_packets(); }

std::size_t find_packet(std::string_view slice, std::size_t likely) {
  const std::vector<KnownPacket>& packets = known_packets();
  for (std::size_t i = 0; i < packets.size(); ++i) {
    const std::size_t number = (likely + i) % packets.size();
    if (packets[number].bytes.find(slice) != std::string::npos) return number;
  }
  rule(false, "NVDEC is given a slice of no video that it was shown");
  return 0;
}

void show_video(const std::string& path) {
  const Lock lock;
  decode_all(path.c_str(), all_packets());
}

void forget_videos() {
  const Lock lock;
  all_packets().clear();
}

}  // namespace feedline::fake_cuda
