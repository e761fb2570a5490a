#pragma once

#include "gpu/driver.h"

namespace feedline::gpu {

std::unique_ptr<Card> open_card(int number);

}  // namespace feedline::gpu
