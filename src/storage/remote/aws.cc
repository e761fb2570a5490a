#include "storage/remote/aws.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "storage/local/file.h"
#include "storage/path.h"
#include "storage/text_lines.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

constexpr const char* kHashOfNoPayload =
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

/// Adds the keys of one section of an INI file. False if there is no such section.
bool read_section(const std::string& path, std::string_view section,
                  std::map<std::string, std::string>& keys) {
  if (find_local_status(path).value_or(FileStatus{}).size == 0) return false;
  const std::string text = LocalFile(path).contents();
  bool exists = false;
  bool is_inside = false;
  TextLines lines(text);
  while (const std::optional<std::string_view> line = lines.next()) {
    if (line->starts_with('[')) {
      std::string_view name = trim(line->substr(1, line->find(']') - 1));
      if (name.starts_with("profile ")) name = trim(name.substr(8));
      is_inside = name == section;
      exists |= is_inside;
    } else if (const std::size_t sign = line->find_first_of("=:");
               is_inside && sign != std::string_view::npos) {
      keys[to_lower(trim(line->substr(0, sign)))] = trim(line->substr(sign + 1));
    }
  }
  return exists;
}

bool is_name(std::string_view text) { return !text.empty() && percent_encoded(text) == text; }

}  // namespace

AwsEnvironment::AwsEnvironment() {
  for (const char* name :
       {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION",
        "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_PROFILE",
        "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CA_BUNDLE", "SSL_CERT_FILE",
        "HOME"}) {
    const char* value = std::getenv(name);
    variables_[name] = trim(value != nullptr ? value : "");
  }
}

AwsEnvironment::Profile AwsEnvironment::profile() const {
  const std::string& chosen = variable("AWS_PROFILE");
  Profile keys;
  bool exists = chosen.empty();
  for (const auto& [name, usual] : {std::pair("AWS_CONFIG_FILE", ".aws/config"),
                                    std::pair("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")}) {
    exists |= read_section(variable(name).empty() ? join(variable("HOME"), usual) : variable(name),
                           chosen.empty() ? "default" : chosen, keys);
  }
  require(exists, "AWS_PROFILE is '{}', but the AWS files have no such profile", chosen);
  return keys;
}

std::string AwsEnvironment::setting(const char* first, const char* second,
                                    const char* in_profile) const {
  if (!variable(first).empty()) return variable(first);
  return variable(second).empty() ? profile()[in_profile] : variable(second);
}

Credentials AwsEnvironment::credentials() const {
  if (!variable("AWS_ACCESS_KEY_ID").empty()) {
    return {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
            variable("AWS_SESSION_TOKEN")};
  }
  Profile keys = profile();
  return {keys["aws_access_key_id"], keys["aws_secret_access_key"], keys["aws_session_token"]};
}

std::string AwsEnvironment::region() const {
  const std::string region = setting("AWS_REGION", "AWS_DEFAULT_REGION", "region");
  require(region.empty() || is_name(region), "'{}' is not the name of a region", region);
  return region.empty() ? "us-east-1" : region;
}

std::string AwsEnvironment::endpoint() const {
  return setting("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "endpoint_url");
}

http::Request S3Access::request(std::string_view url, std::string_view query) const {
  const std::string_view bucket = origin_of(url).substr(5);
  require(is_name(bucket) && !bucket.starts_with('.'), "{}: that is not the name of a bucket", url);
  const char* domain = region.starts_with("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  // Amazon's certificates cover one label, so a name with a dot cannot be part of the host's.
  const std::string base = !endpoint.empty() ? join(endpoint, bucket)
                           : bucket.find_first_of("._") != std::string_view::npos
                               ? fmt::format("https://s3.{}.{}/{}", region, domain, bucket)
                               : fmt::format("https://{}.s3.{}.{}", bucket, region, domain);

  http::Request request{query.empty() ? join(base, key_of(url))
                                      : fmt::format("{}/?{}", base, query)};
  if (credentials.access_key.empty()) return request;
  request.region = region;
  request.access_key = credentials.access_key;
  request.secret_key = credentials.secret_key;
  request.headers = {kHashOfNoPayload};
  if (!credentials.token.empty())
    request.headers.push_back("x-amz-security-token: " + credentials.token);
  return request;
}

std::string key_of(std::string_view url) {
  std::string key(url.substr(origin_of(url).size()));
  // Lists name files relative to themselves.
  if (key.find("/.") != std::string::npos) key = std::filesystem::path(key).lexically_normal();
  return key.erase(0, key.find_first_not_of('/'));
}

}  // namespace feedline::storage
