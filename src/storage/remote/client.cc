#include "storage/remote/client.h"

#include <feedline/config.h>

#include <utility>

#include "core/error.h"
#include "core/fork.h"
#include "core/hash.h"
#include "storage/remote/refusal.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

// At 72 bytes each. An object past these is asked about each time that it is read.
constexpr std::size_t kMostKnown = std::size_t{1} << 22;

}  // namespace

Client::Client() : Client(configure()) {}

Client::Client(const Options& settings)
    : timeout_(std::chrono::duration_cast<Transfer::Clock::duration>(
          std::chrono::duration<double>(settings["timeout"].number()))),
      uses_cache_(settings["cache_remote"].boolean()),
      credentials_(CredentialProvider::Service::s3,
                   settings["endpoint"].is_null() ? "" : settings["endpoint"].string()),
      google_credentials_(CredentialProvider::Service::google, "") {}

bool Client::lacks_ranges(std::string_view url) const {
  return notes_->lacks_ranges(Hash().add(url).value());
}

http::Request Client::request_for(const Transfer::Order& order) {
  const std::string& path = order.path;
  if (is_http(path))
    return {.url = percent_encoded(path, kUrlPunctuation), .follows_redirects = true};
  if (is_google(path)) return google_credentials_.access()->request(path, order.query);
  if (is_hub(path)) {
    http::Request request =
        order.length ? hub_.file_request(path) : hub_.tree_request(path, order.query);
    notes_->note_redirect(origin_of(request.url));
    return request;
  }
  S3Access access = *credentials_.access();
  if (const std::scoped_lock lock(fork_safe_mutex<Client>()); regions_.contains(origin_of(path)))
    access.region = regions_.find(origin_of(path))->second;
  http::Request request = access.request(path, order.query);
  request.ca_file = credentials_.environment().variable("AWS_CA_BUNDLE");
  return request;
}

std::shared_ptr<Transfer> Client::start(Transfer::Order order, Urgency urgency) {
  http::Request request = request_for(order);
  if (request.ca_file.empty())
    request.ca_file = credentials_.environment().variable("SSL_CERT_FILE");
  auto transfer =
      std::make_shared<Transfer>(std::move(order), std::move(request), timeout_, notes_);
  submit(transfer, urgency);
  return transfer;
}

bool Client::learn_region(const Transfer& refused) {
  const std::string region = other_region(refused);
  if (region.empty()) return false;
  {
    const std::scoped_lock lock(fork_safe_mutex<Client>());
    regions_[std::string(origin_of(refused.order().path))] = region;
  }
  const http::Request next = request_for(refused.order());
  return next.url != refused.request().url || next.region != refused.request().region;
}

std::shared_ptr<Transfer> Client::await(std::shared_ptr<Transfer> transfer) {
  transfer->wait();
  const std::string path = transfer->order().path;
  if (is_hub(path) && !hub_.pin(path, transfer->commit()))
    fail<IoError>("{}: the repository has changed while the dataset was being opened", path);
  if (!is_s3(path) || transfer->failure() == nullptr) return transfer;
  const auto again = [&] { (transfer = start(transfer->order(), Urgency::awaited))->wait(); };
  if (learn_region(*transfer)) again();
  const int status = transfer->failure() != nullptr ? transfer->failure()->status : 0;
  const bool is_refused = status == 400 || status == 401 || status == 403;
  if (is_refused &&
      (is_google(path) ? google_credentials_ : credentials_).has_other_than(transfer->request()))
    again();
  return transfer;
}

std::shared_ptr<Transfer> Client::complete(std::shared_ptr<Transfer> transfer) {
  transfer = await(std::move(transfer));
  if (transfer->failure() != nullptr) throw_failure(*transfer);
  return transfer;
}

std::optional<FileStatus> Client::known_status(std::string_view url) const {
  const std::uint64_t key = Hash().add(url).value();
  const std::scoped_lock lock(fork_safe_mutex<Client>());
  const auto found = known_.find(key);
  return found != known_.end() ? std::optional(found->second) : std::nullopt;
}

void Client::note_status(std::string_view url, const FileStatus& status) {
  const std::uint64_t key = Hash().add(url).value();
  const std::scoped_lock lock(fork_safe_mutex<Client>());
  if (known_.size() >= kMostKnown) return;
  // The first version that was seen stays, so that a later one is noticed. But a bucket may have an
  // object and a folder of one name, and then the name means the folder.
  FileStatus& known = known_.try_emplace(key, status).first->second;
  if (status.is_folder) known = status;
}

}  // namespace feedline::storage
