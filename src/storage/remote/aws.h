#pragma once

#include <feedline/credentials.h>

#include <map>
#include <string>
#include <string_view>

#include "storage/remote/http.h"

namespace feedline::storage {

/// What the usual AWS variables say when it is made, and what the profile files that they name say
/// when it is asked.
class AwsEnvironment {
 public:
  AwsEnvironment();

  /// Empty if it is not set.
  const std::string& variable(const std::string& name) const { return variables_.at(name); }

  Credentials credentials() const;
  std::string region() const;
  /// Empty for Amazon's own.
  std::string endpoint() const;

 private:
  using Profile = std::map<std::string, std::string>;

  Profile profile() const;
  std::string setting(const char* first, const char* second, const char* in_profile) const;

  std::map<std::string, std::string> variables_;
};

/// All that it takes to ask S3.
struct S3Access {
  std::string endpoint;
  std::string region;
  Credentials credentials;

  /// For the object at an s3:// URL, or with a query, which is sorted and encoded, for its bucket.
  http::Request request(std::string_view url, std::string_view query = "") const;
};

/// "a/b" for "s3://bucket/a/c/../b".
std::string key_of(std::string_view url);

}  // namespace feedline::storage
