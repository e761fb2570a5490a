#pragma once

#include <cstdint>
#include <memory>

#include "storage/remote/transfer.h"

namespace feedline::storage {

/// Loads it on first use.
const http::Module& http_module();

enum class Urgency : std::uint8_t { awaited, ahead };

/// Hands a transfer to the one thread that runs those of the whole process, in order of urgency and
/// then of arrival. It is abandoned when its last owner drops it.
void submit(const std::shared_ptr<Transfer>& transfer, Urgency urgency);

}  // namespace feedline::storage
