#pragma once

#include "gpu/driver.h"

// CUDA belongs to the process that started it. A forked child may not call it, even to free.

namespace feedline::gpu {

/// Loads the module and starts CUDA on first use.
Driver& driver();

/// Whether CUDA was started before this process forked off.
bool is_forked();
/// Throws an Error if so.
void require_unforked();

struct DeleteUnlessForked {
  void operator()(auto* object) const {
    if (!is_forked()) delete object;
  }
};

}  // namespace feedline::gpu
