#include "exchange.h"

#include <utility>

#include "signature.h"

namespace feedline::storage::http {
namespace {

constexpr long kReceiveBytes = 120 << 10;

Fault fault_of(CURLcode result) {
  switch (result) {
    case CURLE_OK: return Fault::none;
    case CURLE_UNSUPPORTED_PROTOCOL:  // Also what a garbled answer gives.
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR: return Fault::unreachable;
    case CURLE_URL_MALFORMAT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE: return Fault::permanent;
    default: return Fault::interrupted;
  }
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

Exchange::Exchange()
    : headers_(nullptr, curl_slist_free_all), handle_(curl_easy_init(), curl_easy_cleanup) {}

Exchange& Exchange::of(CURL* handle) {
  char* self = nullptr;
  curl_easy_getinfo(handle, CURLINFO_PRIVATE, &self);
  return *reinterpret_cast<Exchange*>(self);
}

void Exchange::prepare(const Request& request, const std::string& range, Listener& listener) {
  listener_ = &listener;
  has_shown_head_ = has_had_enough_ = false;
  headers_.reset();
  for (const std::string& line :
       request.region.empty() ? request.headers : signed_headers(request, std::time(nullptr)))
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));

  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle(), option, value);
  };
  curl_easy_reset(handle());
  set(CURLOPT_PRIVATE, this);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_ERRORBUFFER, cause_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_BUFFERSIZE, kReceiveBytes);
  set(CURLOPT_USERAGENT, "feedline");
  // HTTP/2 would put all requests on one connection, which object stores limit in speed.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  // With a folder of certificates, libcurl parses its whole bundle anew for each connection.
  set(CURLOPT_CAPATH, nullptr);
  if (!request.ca_file.empty()) set(CURLOPT_CAINFO, request.ca_file.c_str());

  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_RANGE, or_null(range));
  set(CURLOPT_HTTPHEADER, headers_.get());
}

std::size_t Exchange::receive(char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
  Exchange& exchange = *static_cast<Exchange*>(self);
  Listener& listener = *exchange.listener_;
  const bool is_first = !std::exchange(exchange.has_shown_head_, true);
  exchange.has_had_enough_ =
      (is_first && !listener.on_head(exchange)) || !listener.on_body({bytes, count});
  return exchange.has_had_enough_ ? CURL_WRITEFUNC_ERROR : count;
}

Ending Exchange::end(CURLcode result) {
  if (result == CURLE_OK && !has_shown_head_) listener_->on_head(*this);
  if (result == CURLE_OK || has_had_enough_) return {listener_, Fault::none, ""};
  return {listener_, fault_of(result),
          cause_[0] != '\0' ? cause_.data() : curl_easy_strerror(result)};
}

int Exchange::status() const {
  long code = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &code);
  return static_cast<int>(code);
}

std::string_view Exchange::header(const char* name) const {
  curl_header* found = nullptr;
  const bool exists = curl_easy_header(handle(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK;
  return exists ? found->value : "";
}

std::string Exchange::location() const {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const char* asked = "";
  curl_easy_getinfo(handle(), CURLINFO_EFFECTIVE_URL, &asked);
  char* joined = nullptr;
  const bool is_valid =
      curl_url_set(url.get(), CURLUPART_URL, asked, 0) == CURLUE_OK &&
      curl_url_set(url.get(), CURLUPART_URL, std::string(header("Location")).c_str(),
                   CURLU_ALLOW_SPACE) == CURLUE_OK &&
      curl_url_get(url.get(), CURLUPART_URL, &joined, 0) == CURLUE_OK;
  const std::unique_ptr<char, decltype(&curl_free)> owner(joined, curl_free);
  return is_valid ? joined : "";
}

}  // namespace feedline::storage::http
