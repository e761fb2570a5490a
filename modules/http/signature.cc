#include "signature.h"

#include <sha2.h>

#include <algorithm>
#include <array>

namespace feedline::storage::http {
namespace {

std::string sha256(std::string_view bytes) {
  SHA2_CTX state;
  SHA256Init(&state);
  SHA256Update(&state, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256Final(reinterpret_cast<std::uint8_t*>(digest.data()), &state);
  return digest;
}

std::string hmac(const std::string& key, std::string_view message) {
  const auto padded_with = [&](char mask) {
    std::string block = key.size() > SHA256_BLOCK_LENGTH ? sha256(key) : key;
    block.resize(SHA256_BLOCK_LENGTH);
    for (char& byte : block) byte = static_cast<char>(byte ^ mask);
    return block;
  };
  return sha256(padded_with(0x5C) + sha256(padded_with(0x36).append(message)));
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::string timestamp(std::time_t now) {
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts))};
}

}  // namespace

std::vector<std::string> signed_headers(const Request& request, std::time_t now) {
  const std::string& url = request.url;
  const std::size_t host = url.find("://") + 3;
  const std::size_t path = std::min(url.find('/', host), url.size());
  const std::size_t query = std::min(url.find('?', path), url.size());
  const std::string time = timestamp(now);
  static const std::string no_payload = hex(sha256(""));

  std::vector<std::string> headers = request.headers;
  headers.insert(headers.end(), {"host:" + url.substr(host, path - host), "x-amz-date:" + time,
                                 "x-amz-content-sha256:" + no_payload});
  std::ranges::sort(headers);
  std::string canonical = "GET\n" + url.substr(path, query - path) + '\n' +
                          url.substr(std::min(query + 1, url.size())) + '\n';
  std::string names;
  for (std::string& header : headers) {
    const std::size_t colon = header.find(':');
    canonical.append(header).append("\n");
    names.append(names.empty() ? "" : ";").append(header, 0, colon);
    header.insert(colon + 1, " ");
  }
  canonical += '\n' + names + '\n' + no_payload;

  std::string key = "AWS4" + request.secret_key;
  std::string scope;
  for (const std::string& part :
       std::array<std::string, 4>{time.substr(0, 8), request.region, "s3", "aws4_request"}) {
    key = hmac(key, part);
    scope.append(scope.empty() ? "" : "/").append(part);
  }
  const std::string signature =
      hex(hmac(key, "AWS4-HMAC-SHA256\n" + time + '\n' + scope + '\n' + hex(sha256(canonical))));
  headers.push_back("Authorization: AWS4-HMAC-SHA256 Credential=" + request.access_key + '/' +
                    scope + ", SignedHeaders=" + names + ", Signature=" + signature);
  return headers;
}

}  // namespace feedline::storage::http
