#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "storage/remote/aws.h"

namespace feedline::storage {

/// Keeps access to S3 fresh. Thread-safe. No lock is held while the user's function runs, since
/// that may wait for a thread that is about to read.
class CredentialProvider {
 public:
  /// An empty `endpoint` leaves it to the environment.
  explicit CredentialProvider(std::string endpoint);

  const AwsEnvironment& environment() const { return environment_; }
  std::shared_ptr<const S3Access> access();
  /// After the server has refused `request`: whether there now are other credentials to try.
  bool has_other_than(const http::Request& request);

 private:
  using Time = std::chrono::system_clock::time_point;

  std::shared_ptr<const S3Access> renew();

  std::string endpoint_;
  AwsEnvironment environment_;
  std::shared_ptr<const std::function<Credentials()>> source_;
  std::shared_ptr<const S3Access> access_;
  Time renew_at_;
};

}  // namespace feedline::storage
