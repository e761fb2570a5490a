#pragma once

#include <curl/curl.h>

#include <array>

#include "storage/remote/http.h"

namespace feedline::storage::http {

/// One of libcurl's easy handles, which serves one request after another.
class Exchange final : public Head {
 public:
  Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() = default;

  static Exchange& of(CURL* handle);
  CURL* handle() const { return handle_.get(); }

  void prepare(const Request& request, const std::string& range, Listener& listener);
  Ending end(CURLcode result);

  int status() const override;
  std::string_view header(const char* name) const override;
  std::string location() const override;

 private:
  static std::size_t receive(char* bytes, std::size_t one, std::size_t count, void* self);

  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_;
  Listener* listener_ = nullptr;
  bool has_shown_head_ = false;
  bool has_had_enough_ = false;
};

}  // namespace feedline::storage::http
