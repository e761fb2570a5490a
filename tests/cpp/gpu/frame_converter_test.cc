// The kernel that converts NVDEC's frames, against the CPU's converter.

#include "media/video/frame_converter.h"
#include "gpu/work.h"
#include "support.h"

namespace feedline::testing {
namespace {

using media::Axis;

Axis random_axis(int extent, Random& random) {
  const int length = between(1, extent, random);
  const int scaled = random.chance(0.3) ? length : between(1, 50, random);
  const int count = between(1, scaled, random);
  return {between(0, extent - length, random), length, scaled,
          between(0, scaled - count, random),  count,  random.chance(0.5)};
}

TEST(GpuVideo, InterleavedAndDeepPlanesGiveTheBytesOfTheCpu) {
  const auto gpu = gpu::Gpu::of({Device::Kind::cuda, 0});
  for_seeds(200, [&](Random& random) {
    const int height = 2 * between(1, 20, random);
    const int width = 2 * between(1, 20, random);
    const std::ptrdiff_t area = std::ptrdiff_t{height} * width;
    const std::vector<std::uint8_t> levels = random_bytes(area * 3 / 2, random);
    const media::ffmpeg::Planes planar{
        .height = height,
        .width = width,
        .data = {levels.data(), &levels[area], &levels[area * 5 / 4]},
        .stride = {width, width / 2, width / 2},
        .row_shift = 1,
        .column_shift = 1,
        .to_rgb = {{{1.16, 0, 1.79, -248}, {1.16, -0.21, -0.53, 77}, {1.16, 2.11, 0, -289}}}};

    // As NV12, or as P016 with noise in the lower bytes.
    const int bytes = between(1, 2, random);
    std::vector<std::uint8_t> surface = random_bytes(levels.size() * bytes, random);
    for (std::ptrdiff_t i = 0; i < std::ssize(levels); ++i)
      surface[(i * bytes) + bytes - 1] =
          i < area ? levels[i] : planar.data[1 + (i % 2)][(i - area) / 2];
    gpu::Work work(gpu);
    const std::uint8_t* luma = work.send(surface) + bytes - 1;
    media::ffmpeg::Planes on_gpu = planar;
    on_gpu.data = {luma, luma + (area * bytes), luma + ((area + 1) * bytes)};
    on_gpu.stride.fill(std::ptrdiff_t{width} * bytes);
    on_gpu.step = {bytes, 2 * bytes, 2 * bytes};

    const int orientation = between(1, 8, random);
    const media::Framing framing{random_axis(orientation < 5 ? height : width, random),
                                 random_axis(orientation < 5 ? width : height, random)};
    media::FrameConverter converter(planar, orientation, framing);
    const Tensor expected =
        Tensor::empty(DType::uint8, {framing.rows.count, framing.columns.count, 3});
    converter.convert(planar, false, expected.span<std::uint8_t>().data());
    const Tensor converted = work.output(DType::uint8, expected.shape());
    converter.convert(on_gpu, false, work, converted.data());
    work.run();
    EXPECT_EQ(cuda::to_host(converted), expected);
  });
}

}  // namespace
}  // namespace feedline::testing
