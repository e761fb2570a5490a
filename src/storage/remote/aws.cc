#include "storage/remote/aws.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "storage/path.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

bool is_name(std::string_view text) { return !text.empty() && percent_encoded(text) == text; }

}  // namespace

AwsEnvironment::AwsEnvironment() {
  for (const char* name : {"AWS_ACCESS_KEY_ID",
                           "AWS_SECRET_ACCESS_KEY",
                           "AWS_SESSION_TOKEN",
                           "AWS_REGION",
                           "AWS_DEFAULT_REGION",
                           "AWS_ENDPOINT_URL_S3",
                           "AWS_ENDPOINT_URL",
                           "AWS_PROFILE",
                           "AWS_CONFIG_FILE",
                           "AWS_SHARED_CREDENTIALS_FILE",
                           "AWS_CA_BUNDLE",
                           "SSL_CERT_FILE",
                           "HOME",
                           "AWS_DEFAULT_PROFILE",
                           "AWS_WEB_IDENTITY_TOKEN_FILE",
                           "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                           "CLOUDSDK_AUTH_ACCESS_TOKEN",
                           "GS_ACCESS_KEY_ID",
                           "GS_SECRET_ACCESS_KEY",
                           "STORAGE_EMULATOR_HOST"}) {
    const char* value = std::getenv(name);
    variables_[name] = trim(value != nullptr ? value : "");
  }
}

bool AwsEnvironment::differs_only_in_keys(const AwsEnvironment& other) const {
  return std::ranges::all_of(variables_, [&](const auto& entry) {
    const auto& [name, value] = entry;
    return name.find("ACCESS_") != std::string::npos || name == "AWS_SESSION_TOKEN" ||
           value == other.variable(name);
  });
}

std::string AwsEnvironment::first_of(std::initializer_list<const char*> names) const {
  const auto* found =
      std::ranges::find_if(names, [&](const char* name) { return !variable(name).empty(); });
  return found != names.end() ? variable(*found) : "";
}

AwsProfile AwsEnvironment::profile() const {
  const std::string chosen = first_of({"AWS_DEFAULT_PROFILE", "AWS_PROFILE"});
  const auto file = [&](const char* name, const char* usual) {
    return variable(name).empty() ? join(variable("HOME"), usual) : variable(name);
  };
  AwsProfile found =
      AwsProfile::read(chosen.empty() ? "default" : chosen, file("AWS_CONFIG_FILE", ".aws/config"),
                       file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"));
  require(found.exists || chosen.empty(),
          "AWS_PROFILE is '{}', but the AWS files have no such profile", chosen);
  return found;
}

std::optional<std::string> AwsEnvironment::profile_to_resolve() const {
  if (!variable("AWS_ACCESS_KEY_ID").empty()) return std::nullopt;
  const AwsProfile keys = profile();
  const bool is_indirect =
      !variable("AWS_WEB_IDENTITY_TOKEN_FILE").empty() ||
      std::ranges::any_of(std::array{"role_arn", "sso_session", "sso_start_url",
                                     "credential_process", "login_session"},
                          [&](const char* key) { return !keys[key].empty(); });
  return is_indirect ? std::optional(first_of({"AWS_DEFAULT_PROFILE", "AWS_PROFILE"}))
                     : std::nullopt;
}

Credentials AwsEnvironment::credentials() const {
  if (!variable("AWS_ACCESS_KEY_ID").empty()) {
    return {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
            variable("AWS_SESSION_TOKEN")};
  }
  const AwsProfile keys = profile();
  return {keys["aws_access_key_id"], keys["aws_secret_access_key"], keys["aws_session_token"]};
}

Credentials AwsEnvironment::google_credentials() const {
  if (!variable("GS_ACCESS_KEY_ID").empty())
    return {variable("GS_ACCESS_KEY_ID"), variable("GS_SECRET_ACCESS_KEY")};
  if (is_google_key(variable("AWS_ACCESS_KEY_ID"))) return credentials();
  return {.token = variable("CLOUDSDK_AUTH_ACCESS_TOKEN")};
}

std::string AwsEnvironment::region() const {
  std::string region = first_of({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = profile()["region"];
  require(region.empty() || is_name(region), "'{}' is not the name of a region", region);
  return region.empty() ? "us-east-1" : region;
}

std::string AwsEnvironment::endpoint() const {
  const AwsProfile keys = profile();
  const std::string& ignores = variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
  if (to_lower(ignores.empty() ? keys["ignore_configured_endpoint_urls"] : ignores) == "true")
    return "";
  for (std::string url :
       {first_of({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}), keys["services.s3.endpoint_url"]}) {
    if (!url.empty()) return url;
  }
  return keys["endpoint_url"];
}

std::string AwsEnvironment::google_endpoint() const {
  const std::string& emulator = variable("STORAGE_EMULATOR_HOST");
  if (emulator.empty()) return "https://storage.googleapis.com";
  return is_http(emulator) ? emulator : "http://" + emulator;
}

http::Request S3Access::request(std::string_view url, std::string_view query) const {
  const std::string_view bucket = origin_of(url).substr(5);
  require(is_name(bucket) && !bucket.starts_with('.'), "{}: that is not the name of a bucket", url);
  std::string base = !endpoint.empty() ? endpoint
                                       : fmt::format("https://s3.{}.amazonaws.com{}", region,
                                                     region.starts_with("cn-") ? ".cn" : "");
  // Amazon's certificates cover one label, so a name with a dot cannot be part of the host's.
  const bool is_in_host = addressing_style == "virtual"
                              ? bucket.find('_') == std::string_view::npos
                              : addressing_style != "path" && endpoint.empty() &&
                                    bucket.find_first_of("._") == std::string_view::npos;
  base = is_in_host ? base.insert(base.find("://") + 3, std::string(bucket) + '.')
                    : join(base, bucket);
  base.erase(base.find_last_not_of('/') + 1);

  http::Request request{query.empty() ? join(base, key_of(url))
                                      : fmt::format("{}/?{}", base, query)};
  if (credentials.access_key.empty()) {
    if (is_google(url) && !credentials.token.empty())
      request.headers = {"Authorization: Bearer " + credentials.token};
    return request;
  }
  request.region = region;
  request.access_key = credentials.access_key;
  request.secret_key = credentials.secret_key;
  if (!credentials.token.empty()) request.headers = {"x-amz-security-token:" + credentials.token};
  return request;
}

std::string key_of(std::string_view url) {
  std::string key(url.substr(origin_of(url).size()));
  // Lists name files relative to themselves.
  if (key.find("/.") != std::string::npos) key = std::filesystem::path(key).lexically_normal();
  return key.erase(0, key.find_first_not_of('/'));
}

}  // namespace feedline::storage
