#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <string>

#include "library.h"

// The part of nvJPEG's binary interface that the module uses. A CUDA toolkit may lack nvjpeg.h, and
// a build must still work with an nvJPEG that is installed later. The tests' fake is compiled
// against the real header, which checks these declarations.

namespace feedline::gpu::nvjpeg {

// NOLINTBEGIN(performance-enum-size): the library's enums are ints.
enum class Status : int {
  success = 0,
  not_initialized = 1,
  allocator_failure = 5,
  arch_mismatch = 7,
};
enum class Backend : int { gpu_hybrid = 2, hardware = 3 };
// NOLINTEND(performance-enum-size)

inline constexpr int kInterleavedRgb = 5;
inline constexpr int kNoSubsampling = 0;
inline constexpr unsigned kStrictBitstream = 1U << 2;
inline constexpr unsigned kInterpolatedChroma = 1U << 5;

struct Handle;
struct State;
struct Parser;

struct Output {
  std::array<std::byte*, 4> planes;
  std::array<std::size_t, 4> strides;
};

struct Api {
  Library library{"libnvjpeg.so." + std::to_string(CUDART_VERSION / 1000)};

  Status (*create)(Backend, void* device_allocator, void* pinned_allocator, unsigned flags,
                   Handle**) = library.find("nvjpegCreateEx");
  Status (*destroy)(Handle*) = library.find("nvjpegDestroy");

  Status (*create_parser)(Handle*, Parser**) = library.find("nvjpegJpegStreamCreate");
  Status (*destroy_parser)(Parser*) = library.find("nvjpegJpegStreamDestroy");
  Status (*parse_header)(Handle*, const std::byte*, std::size_t,
                         Parser*) = library.find("nvjpegJpegStreamParseHeader");
  Status (*get_size)(Parser*, unsigned* width,
                     unsigned* height) = library.find("nvjpegJpegStreamGetFrameDimensions");
  Status (*get_support)(Handle*, Parser*,
                        int* is_unsupported) = library.find("nvjpegDecodeBatchedSupported");

  Status (*create_state)(Handle*, State**) = library.find("nvjpegJpegStateCreate");
  Status (*destroy_state)(State*) = library.find("nvjpegJpegStateDestroy");
  Status (*initialize)(Handle*, State*, int count, int threads,
                       int format) = library.find("nvjpegDecodeBatchedInitialize");
  Status (*preallocate)(Handle*, State*, int count, int width, int height, int subsampling,
                        int format) = library.find("nvjpegDecodeBatchedPreAllocate");
  Status (*decode)(Handle*, State*, const std::byte* const* files, const std::size_t* sizes,
                   Output* outputs, cudaStream_t) = library.find("nvjpegDecodeBatched");
};

}  // namespace feedline::gpu::nvjpeg
