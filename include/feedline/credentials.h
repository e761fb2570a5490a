#pragma once

#include <feedline/export.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace feedline {

/// What signs requests to S3 or to Google's buckets. Without an access key, requests are anonymous,
/// except that Google gets a `token` as a bearer token.
struct Credentials {
  std::string access_key{};
  /// Required if there is an access key.
  std::string secret_key{};
  /// The session token of temporary credentials, or empty.
  std::string token{};
  /// None if they do not expire.
  std::optional<std::chrono::system_clock::time_point> expiry_time{};
};

/// Makes `source` give the credentials of every dataset that is opened from now on. Datasets that
/// are open keep the source that they had. An empty function hands back to the AWS variables and
/// profile files. Thread-safe.
///
/// A dataset calls `source` before its first request to S3, and again when the credentials are
/// about to expire or are refused. It may do so from several threads at once, for as long as it
/// lives. Whatever `source` throws passes to the caller of the read that needed it.
FEEDLINE_API void set_credentials(std::function<Credentials()> source);

/// Makes `resolve` give the credentials of an AWS profile that holds no keys itself, such as one
/// that assumes a role. It gets the profile's name, which is empty if none was chosen, and is
/// called as the source above is. Python sets it, to botocore. Without it such a profile is an
/// OptionError.
FEEDLINE_API void set_profile_resolver(std::function<Credentials(const std::string&)> resolve);

}  // namespace feedline
