#include "storage/remote/credential_provider.h"

#include <algorithm>

#include "core/error.h"
#include "core/fork.h"
#include "storage/url.h"

namespace feedline {
namespace {

using Source = std::shared_ptr<const std::function<Credentials()>>;

Source& chosen_source() {
  static auto* const source = new Source;
  return *source;
}

using ProfileResolver = std::shared_ptr<const std::function<Credentials(const std::string&)>>;

ProfileResolver& profile_resolver() {
  static auto* const resolver = new ProfileResolver;
  return *resolver;
}

}  // namespace

void set_profile_resolver(std::function<Credentials(const std::string&)> resolve) {
  ProfileResolver other =
      resolve ? std::make_shared<ProfileResolver::element_type>(std::move(resolve)) : nullptr;
  const std::scoped_lock lock(fork_safe_mutex<Credentials>());
  profile_resolver().swap(other);
}

void set_credentials(std::function<Credentials()> source) {
  Source other = source ? std::make_shared<Source::element_type>(std::move(source)) : nullptr;
  const std::scoped_lock lock(fork_safe_mutex<Credentials>());
  chosen_source().swap(other);
}

}  // namespace feedline

namespace feedline::storage {
namespace {

using namespace std::chrono_literals;
using WallClock = std::chrono::system_clock;

constexpr WallClock::duration kMargin = 5min;
// How long other threads go on with the old credentials while one asks for new ones.
constexpr WallClock::duration kTimeToRenew = 10s;

void check(const Credentials& given) {
  require(given.access_key.empty() || !given.secret_key.empty(),
          "the credentials have an access key, but no secret key");
  require(is_header_safe(given.access_key + given.token),
          "the credentials hold a space, a line break or a character that is not ASCII");
}

Credentials credentials_in(const AwsEnvironment& environment) {
  const std::optional<std::string> profile = environment.profile_to_resolve();
  if (!profile) return environment.credentials();
  ProfileResolver resolve;
  if (const std::scoped_lock lock(fork_safe_mutex<Credentials>()); profile_resolver())
    resolve = profile_resolver();
  require(resolve != nullptr,
          "the AWS profile gets its keys from a role, a sign-in or a program, which takes AWS's "
          "own libraries: "
          "set the keys with `aws configure export-credentials`, or give a credentials function");
  return (*resolve)(*profile);
}

}  // namespace

CredentialProvider::CredentialProvider(Service service, std::string endpoint)
    : service_(service), endpoint_(std::move(endpoint)) {
  const std::scoped_lock lock(fork_safe_mutex<Credentials>());
  source_ = chosen_source();
}

std::shared_ptr<const S3Access> CredentialProvider::access() {
  {
    const Time now = WallClock::now();
    const std::scoped_lock lock(fork_safe_mutex<Credentials>());
    if (access_ && now < renew_at_) return access_;
    renew_at_ = now + kTimeToRenew;
  }
  return renew();
}

S3Access CredentialProvider::s3_access(const AwsEnvironment& environment) const {
  return {endpoint_.empty() ? environment_.endpoint() : endpoint_, environment_.region(),
          source_ ? (*source_)() : credentials_in(environment), environment_.addressing_style()};
}

S3Access CredentialProvider::google_access(const AwsEnvironment& environment) const {
  Credentials given = source_ ? (*source_)() : Credentials();
  // A function may be meant for Amazon, whose keys and tokens Google must not see.
  const bool is_for_google =
      given.access_key.empty() ? !given.token.empty() : is_google_key(given.access_key);
  return {environment_.google_endpoint(), "auto",
          is_for_google ? std::move(given) : environment.google_credentials()};
}

std::shared_ptr<const S3Access> CredentialProvider::renew() {
  // Keys that were set for another server or profile are not this dataset's.
  const AwsEnvironment present = follows_environment_ ? AwsEnvironment() : environment_;
  const AwsEnvironment& environment =
      present.differs_only_in_keys(environment_) ? present : environment_;
  auto fresh = std::make_shared<const S3Access>(
      service_ == Service::s3 ? s3_access(environment) : google_access(environment));
  require(fresh->endpoint.empty() || is_http(fresh->endpoint),
          "the endpoint must start with http:// or https://");
  check(fresh->credentials);

  const Time now = WallClock::now();
  const Time expiry = fresh->credentials.expiry_time.value_or(Time::max());
  const std::scoped_lock lock(fork_safe_mutex<Credentials>());
  renew_at_ =
      std::max(expiry - kMargin, now + std::max<WallClock::duration>((expiry - now) / 2, 1s));
  return access_ = std::move(fresh);
}

bool CredentialProvider::has_other_than(const http::Request& request) {
  const auto differs = [&](const S3Access& access) {
    const http::Request other = access.request(service_ == Service::s3 ? "s3://any" : "gs://any");
    return other.access_key != request.access_key || other.secret_key != request.secret_key ||
           other.headers != request.headers;
  };
  follows_environment_ = true;
  return differs(*access()) || differs(*renew());
}

}  // namespace feedline::storage
