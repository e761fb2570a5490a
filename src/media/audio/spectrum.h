#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace feedline::media {

/// A short-time Fourier transform of any size. Each lane of a vector works on another frame, which
/// a library's transform of one frame at a time cannot do. It gives the same bytes on every
/// instruction set. Thread-safe.
class Spectrum {
 public:
  /// `window` has at most `size` weights. Zeros fill each frame up to `size`.
  Spectrum(int size, std::vector<float> window);

  int bins() const { return (size_ / 2) + 1; }

  /// Writes (bins, frames) powers, or their roots. Frame i starts at `signal[i * hop]`, and all
  /// frames must lie within `signal`.
  void compute(std::span<const float> signal, int hop, std::int64_t frames, bool takes_root,
               float* out) const;

  /// What the kernel works from.
  struct Job {
    int size;
    std::span<const float> window;
    /// exp(-2 pi i k / size)
    std::span<const std::complex<float>> turns;
    const float* signal;
    int hop;
    std::int64_t frames;
    bool takes_root;
    float* out;
  };

 private:
  int size_;
  std::vector<float> window_;
  std::vector<std::complex<float>> turns_;
};

}  // namespace feedline::media
