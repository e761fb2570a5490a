#pragma once

#include <chrono>
#include <string>

#include "storage/remote/http.h"

namespace feedline::storage {

/// How long a server asks to be left alone, by Retry-After or RateLimit. 0 if it does not say.
std::chrono::seconds asked_pause(const http::Head& head);

/// The address of a listing's next page, by Link. Empty on the last.
std::string next_page_of(const http::Head& head);

}  // namespace feedline::storage
