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

}  // namespace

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
  // They go into headers.
  require(std::ranges::all_of(given.access_key + given.token,
                              [](unsigned char c) { return c > ' ' && c < 127; }),
          "the credentials hold a space, a line break or a character that is not ASCII");
}

}  // namespace

CredentialProvider::CredentialProvider(std::string endpoint) : endpoint_(std::move(endpoint)) {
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

std::shared_ptr<const S3Access> CredentialProvider::renew() {
  auto fresh = std::make_shared<const S3Access>(
      S3Access{endpoint_.empty() ? environment_.endpoint() : endpoint_, environment_.region(),
               source_ ? (*source_)() : environment_.credentials()});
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
    const http::Request other = access.request("s3://any");
    return other.access_key != request.access_key || other.secret_key != request.secret_key ||
           other.headers != request.headers;
  };
  return differs(*access()) || differs(*renew());
}

}  // namespace feedline::storage
