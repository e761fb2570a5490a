#include "fixture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

// After <cstdio>, which it needs.
#include <jpeglib.h>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

/// The encoder that writes the tests' HEVC videos leaks its settings.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libx265";
}

namespace feedline::testing {
namespace {

/// Stripes that move, so that no two frames are alike.
void draw_frame(AVFrame& frame, int time, bool is_deep) {
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane > 0 ? 1 : 0;
    for (std::ptrdiff_t y = 0; y < frame.height >> shift; ++y) {
      std::uint8_t* row = frame.data[plane] + (y * frame.linesize[plane]);
      for (int x = 0; x < frame.width >> shift; ++x) {
        const auto level = 40 + (((3L * x) + ((plane + 1) * y) + (7L * time)) % 160);
        if (is_deep) {
          reinterpret_cast<std::uint16_t*>(row)[x] = level << 2;
        } else {
          row[x] = level;
        }
      }
    }
  }
}

AVCodecContext* open_encoder(const VideoKind& kind) {
  AVCodecContext* encoder = avcodec_alloc_context3(avcodec_find_encoder_by_name(kind.encoder));
  encoder->width = 64;
  encoder->height = 48;
  encoder->pix_fmt = kind.is_deep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P;
  encoder->time_base = {1, 25};
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  AVDictionary* options = nullptr;
  av_dict_parse_string(&options, kind.options.c_str(), "=", ":", 0);
  EXPECT_EQ(avcodec_open2(encoder, nullptr, &options), 0);
  EXPECT_EQ(av_dict_count(options), 0);
  av_dict_free(&options);
  return encoder;
}

}  // namespace

void GpuTest::SetUp() {
  configure({{"cache", folder.path() + "/cache"}});
  fake_cuda::take_calls();
}

void GpuTest::TearDown() {
  configure({{"cache", Value()}, {"gpu_jpeg_share", Value()}, {"gpu_memory_pool", Value()}});
  fake_cuda::fail_call(-1);
  fake_cuda::set_memory_limit(std::size_t{8} << 30);
  fake_cuda::set_exclusive(-1);
  fake_cuda::forget_videos();
  EXPECT_THAT(fake_cuda::live_objects(), ::testing::IsEmpty());
  EXPECT_EQ(fake_cuda::current_gpu(), -1);
}

Loader one_batch_loader(const Dataset& dataset, Indices rows, LoaderOptions options) {
  options.batch_sampler = BatchSampler{[rows = std::move(rows)](std::int64_t epoch, Random) {
    return std::vector<Indices>(epoch == 0 ? 1 : 0, rows);
  }};
  return Loader(dataset, std::move(options));
}

Indices all_of(const Dataset& dataset) {
  Indices rows(dataset.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<int> count_calls(const std::vector<std::string>& names) {
  const std::vector<std::string> calls = fake_cuda::take_calls();
  std::vector<int> counts(names.size());
  std::ranges::transform(names, counts.begin(),
                         [&](const auto& name) { return std::ranges::count(calls, name); });
  return counts;
}

std::string make_jpeg(std::uint64_t seed, const JpegKind& kind) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long length = 0;
  jpeg_mem_dest(&jpeg, &buffer, &length);
  jpeg.image_height = kind.height;
  jpeg.image_width = kind.width;
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  if (kind.is_rgb) jpeg_set_colorspace(&jpeg, JCS_RGB);
  jpeg.restart_in_rows = kind.restart_rows;
  jpeg_start_compress(&jpeg, TRUE);
  jpeg_write_marker(&jpeg, JPEG_COM, reinterpret_cast<const JOCTET*>(kind.comment.data()),
                    kind.comment.size());
  Random random(seed);
  for (int y = 0; y < kind.height; ++y) {
    std::vector<std::uint8_t> row = random_bytes(std::size_t{3} * kind.width, random);
    JSAMPROW pointer = row.data();
    jpeg_write_scanlines(&jpeg, &pointer, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(buffer, buffer + length);
  std::free(buffer);
  return file;
}

Dataset files_of(std::vector<std::string> files) {
  const auto count = std::ssize(files);
  return readers::function(count, [files = std::move(files)](std::int64_t index) {
    const std::string& file = files[index];
    return Sample{{"image", Tensor::copy_of(DType::uint8, {std::ssize(file)}, file.data())}};
  });
}

std::string make_video(const std::string& path, const VideoKind& kind) {
  av_log_set_level(AV_LOG_ERROR);
  AVCodecContext* encoder = open_encoder(kind);
  AVFormatContext* file = nullptr;
  avformat_alloc_output_context2(&file, nullptr, nullptr, path.c_str());
  AVStream* stream = avformat_new_stream(file, nullptr);
  avcodec_parameters_from_context(stream->codecpar, encoder);
  avio_open(&file->pb, path.c_str(), AVIO_FLAG_WRITE);
  EXPECT_GE(avformat_write_header(file, nullptr), 0);

  AVPacket* packet = av_packet_alloc();
  const auto encode = [&](const AVFrame* frame) {
    for (avcodec_send_frame(encoder, frame); avcodec_receive_packet(encoder, packet) == 0;) {
      packet->duration = 1;
      av_packet_rescale_ts(packet, encoder->time_base, stream->time_base);
      av_interleaved_write_frame(file, packet);
    }
  };
  for (int time = 0; time < kind.frames; ++time) {
    AVFrame* frame = av_frame_alloc();
    frame->format = encoder->pix_fmt;
    frame->width = encoder->width;
    frame->height = encoder->height;
    frame->pts = time;
    av_frame_get_buffer(frame, 0);
    draw_frame(*frame, time + (100 * kind.seed), kind.is_deep);
    encode(frame);
    av_frame_free(&frame);
  }
  encode(nullptr);
  av_write_trailer(file);
  avio_closep(&file->pb);
  av_packet_free(&packet);
  avformat_free_context(file);
  avcodec_free_context(&encoder);
  fake_cuda::show_video(path);
  return path;
}

std::string make_npy(int mebibytes) {
  const std::string header = fmt::format(
      "{{'descr': '|u1', 'fortran_order': False, 'shape': ({}, 1048576), }}", mebibytes);
  std::string file = std::string("\x93NUMPY\1\0\x76\0", 10) + fmt::format("{:117}\n", header);
  for (int i = 0; i < mebibytes << 10; ++i) file.append(1024, static_cast<char>(i % 251));
  return file;
}

}  // namespace feedline::testing
