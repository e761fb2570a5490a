#pragma once

#include "gpu/driver.h"

namespace feedline::gpu {

std::unique_ptr<Backend> open_device(int number);

}  // namespace feedline::gpu
