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
  enum class Service : std::uint8_t { s3, google };

  /// An empty `endpoint` leaves it to the environment.
  CredentialProvider(Service service, std::string endpoint);

  const AwsEnvironment& environment() const { return environment_; }
  std::shared_ptr<const S3Access> access();
  /// After the server has refused `request`: whether there now are other credentials to try.
  bool has_other_than(const http::Request& request);

 private:
  using Time = std::chrono::system_clock::time_point;

  std::shared_ptr<const S3Access> renew();
  S3Access s3_access(const AwsEnvironment& environment) const;
  S3Access google_access(const AwsEnvironment& environment) const;

  Service service_;
  std::string endpoint_;
  AwsEnvironment environment_;
  std::shared_ptr<const std::function<Credentials()>> source_;
  std::shared_ptr<const S3Access> access_;
  Time renew_at_;
  /// The keys in the environment have been refused once, so its present ones count.
  std::atomic<bool> follows_environment_ = false;
};

}  // namespace feedline::storage
