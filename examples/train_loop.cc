// Runs the usual training pipeline over a folder of class folders, as a training loop would.
//
//   train_loop PATH

#include <feedline/feedline.h>

#include <cstdio>
#include <numeric>
#include <span>

namespace fl = feedline;

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: train_loop PATH\n", stderr);
    return 2;
  }
  const fl::Dataset dataset = fl::open(argv[1]).map(
      "image",
      {fl::image::decode(), fl::image::random_resized_crop({.size = 224}), fl::image::random_flip(),
       fl::image::normalize({.mean = {0.485, 0.456, 0.406}, .std = {0.229, 0.224, 0.225}})});

  fl::Loader loader(dataset, {.batch_size = 32, .shuffle = fl::Shuffle::full});
  for (int epoch = 0; epoch < 2; ++epoch) {
    long samples = 0;
    double sum = 0;
    for (const fl::Batch& batch : loader) {
      const std::span<const float> pixels = batch["image"].span<float>();
      sum += std::reduce(pixels.begin(), pixels.end(), 0.0);
      samples += batch.size();
    }
    std::printf("epoch %d: %ld samples, mean level %.3f\n", epoch, samples,
                sum / static_cast<double>(samples * 3 * 224 * 224));
  }
  std::printf("to resume from here, save %s\n", fl::to_json(loader.state()).c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
