#include "storage/remote/client.h"

#include <feedline/config.h>

#include <utility>

#include "core/fork.h"
#include "core/hash.h"
#include "storage/remote/refusal.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

// At 72 bytes each. An object past these is asked about each time that it is read.
constexpr std::size_t kMostKnown = std::size_t{1} << 22;
// What a URL may hold as it is. Anything else was not encoded by whoever wrote it.
constexpr std::string_view kUrlPunctuation = "%/:?#[]@!$&'()*+,;=";

}  // namespace

Client::Client() : Client(configure()) {}

Client::Client(const Options& settings)
    : timeout_(std::chrono::duration_cast<Transfer::Clock::duration>(
          std::chrono::duration<double>(settings["timeout"].number()))),
      uses_cache_(settings["cache_remote"].boolean()),
      credentials_(settings["endpoint"].is_null() ? "" : settings["endpoint"].string()) {}

std::shared_ptr<Transfer> Client::start(Transfer::Order order, Urgency urgency) {
  const AwsEnvironment& environment = credentials_.environment();
  http::Request request;
  if (is_s3(order.path)) {
    request = credentials_.access()->request(order.path, order.query);
    request.ca_file = environment.variable("AWS_CA_BUNDLE");
  } else {
    request = {.url = percent_encoded(order.path, kUrlPunctuation), .follows_redirects = true};
  }
  if (request.ca_file.empty()) request.ca_file = environment.variable("SSL_CERT_FILE");
  auto transfer = std::make_shared<Transfer>(std::move(order), std::move(request), timeout_);
  submit(transfer, urgency);
  return transfer;
}

std::shared_ptr<Transfer> Client::await(std::shared_ptr<Transfer> transfer) {
  transfer->wait();
  const Transfer::Failure* failure = transfer->failure();
  const bool is_refused = failure != nullptr && (failure->status == 400 || failure->status == 403);
  if (is_refused && is_s3(transfer->order().path) &&
      credentials_.has_other_than(transfer->request())) {
    transfer = start(transfer->order(), Urgency::awaited);
    transfer->wait();
  }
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
