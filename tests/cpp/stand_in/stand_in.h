#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// A stand-in for the CUDA module, which runs the kernels' arithmetic on the host. It is as strict
// as a GPU: the host cannot touch its memory, kernels cannot touch the host's, and streams do
// nothing until they are waited for.

#pragma GCC visibility push(default)
namespace feedline::testing::stand_in {

/// The calls since the last time, such as "allocate device", "copy", "render 8" and "wait".
std::vector<std::string> take_calls();

/// Fences on a consumer's stream are not passed while it is busy.
void set_busy(std::uintptr_t stream, bool is_busy);

void set_memory_limit(std::size_t bytes);
/// On the GPUs and pinned.
std::size_t allocated_bytes();

}  // namespace feedline::testing::stand_in
#pragma GCC visibility pop
