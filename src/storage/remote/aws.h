#pragma once

#include <feedline/credentials.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "storage/remote/aws_profile.h"
#include "storage/remote/http.h"

namespace feedline::storage {

/// What the usual variables of AWS and Google say when it is made, and what the profile files that
/// they name say when it is asked.
class AwsEnvironment {
 public:
  AwsEnvironment();

  /// Empty if it is not set.
  const std::string& variable(const std::string& name) const { return variables_.at(name); }

  bool differs_only_in_keys(const AwsEnvironment& other) const;

  /// The profile that only AWS's own libraries can turn into keys, such as one that assumes a role.
  /// Its name is empty if none was chosen. None if the keys are at hand.
  std::optional<std::string> profile_to_resolve() const;
  Credentials credentials() const;
  Credentials google_credentials() const;
  std::string region() const;
  /// Empty for Amazon's own.
  std::string endpoint() const;
  std::string google_endpoint() const;
  /// "virtual", "path" or nothing.
  std::string addressing_style() const { return profile()["s3.addressing_style"]; }

 private:
  AwsProfile profile() const;
  /// The first of those variables that is set.
  std::string first_of(std::initializer_list<const char*> names) const;

  std::map<std::string, std::string> variables_;
};

/// All that it takes to ask S3.
struct S3Access {
  std::string endpoint;
  std::string region;
  Credentials credentials;
  std::string addressing_style{};

  /// For the object at an s3:// or gs:// URL, or with a query, which is sorted and encoded, for its
  /// bucket.
  http::Request request(std::string_view url, std::string_view query = "") const;
};

inline bool is_google_key(std::string_view access_key) { return access_key.starts_with("GOOG"); }

/// "a/b" for "s3://bucket/a/c/../b".
std::string key_of(std::string_view url);

}  // namespace feedline::storage
