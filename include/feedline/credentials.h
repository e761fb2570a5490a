#pragma once

#include <feedline/export.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace feedline {

/// For S3. Without an access key, requests are anonymous.
struct Credentials {
  std::string access_key{};
  std::string secret_key{};
  std::string token{};
  std::optional<std::chrono::system_clock::time_point> expiry_time{};
};

/// Datasets that are opened from now on get their credentials from `source`, and ask it again when
/// those are about to expire or are refused. Any thread may call it. An empty function hands back
/// to the AWS variables and profile files.
FEEDLINE_API void set_credentials(std::function<Credentials()> source);

}  // namespace feedline
