#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

// GPUDirect Storage, on the current GPU.

namespace feedline::gpu::direct_storage {

/// Without its kernel module, cuFile would only copy through the host, and more slowly than we do.
bool is_present();
/// False unless all of `out` has been read.
bool read(const std::string& path, std::int64_t offset, std::span<std::byte> out);

}  // namespace feedline::gpu::direct_storage
