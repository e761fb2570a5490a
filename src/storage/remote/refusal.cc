#include "storage/remote/refusal.h"

#include "core/error.h"
#include "storage/remote/network.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

std::string detail_of(const Transfer::Failure& failure, const char* element) {
  return percent_encoded(http_module().error_detail(failure.text, element).substr(0, 64));
}

std::string explain_for_hub(const Transfer& transfer) {
  const int status = transfer.failure()->status;
  if (status != 401 && status != 403) return "the request is refused";
  return transfer.request().headers.empty()
             ? "the dataset is private, gated or not there: log in with `hf auth login`, or set "
               "HF_TOKEN"
             : "your token gives no access: check it, and accept the dataset's terms on its page";
}

std::string explain_for_s3(const Transfer& transfer) {
  const Transfer::Failure& failure = *transfer.failure();
  const http::Request& request = transfer.request();
  const std::string code = detail_of(failure, "Code");
  if (const std::string region = other_region(transfer); !region.empty())
    return fmt::format("the bucket is in the region {}: set AWS_REGION to that", region);
  if (failure.status < 400) return "the bucket is elsewhere: check the region and the endpoint";
  if (code == "InvalidAccessKeyId") return "the server does not know the access key";
  if (code == "SignatureDoesNotMatch") return "the secret key does not fit the access key";
  if (code == "ExpiredToken") return "the credentials have expired";
  if (code == "RequestTimeTooSkewed") return "this machine's clock is too far from the server's";
  if (failure.status != 401 && failure.status != 403) return "the request is refused";
  if (is_google(transfer.order().path)) {
    return request.region.empty() && request.headers.empty()
               ? "access is denied, and there are no credentials: set CLOUDSDK_AUTH_ACCESS_TOKEN, "
                 "or a credentials function"
               : "access is denied, or the token has expired";
  }
  return request.region.empty()
             ? "access is denied, and there are no credentials: set the AWS variables, a profile, "
               "or a credentials function"
             : "access is denied";
}

}  // namespace

std::string other_region(const Transfer& transfer) {
  const Transfer::Failure& failure = *transfer.failure();
  if (failure.status != 301 && failure.status != 307 && failure.status != 400) return {};
  const std::string region =
      failure.region.empty() ? detail_of(failure, "Region") : percent_encoded(failure.region);
  return region != transfer.request().region ? region : "";
}

bool is_missing_object(const Transfer::Failure& failure) {
  return (failure.status == 404 || failure.status == 410) &&
         detail_of(failure, "Code") != "NoSuchBucket";
}

void throw_failure(const Transfer& transfer) {
  const Transfer::Failure& failure = *transfer.failure();
  const std::string& path = transfer.order().path;
  if (failure.status == 0) fail<IoError>("{}: {}", path, failure.text);
  if (is_missing_object(failure)) fail<NotFoundError>("{}: No such file or directory", path);
  if (failure.status == 404) fail<NotFoundError>("{}: there is no such bucket", path);

  const bool is_denied = failure.status == 401 || failure.status == 403;
  const std::string code = detail_of(failure, "Code");
  fail<IoError>("{}: {} (HTTP {}{}{})", path,
                is_s3(path)    ? explain_for_s3(transfer)
                : is_hub(path) ? explain_for_hub(transfer)
                : is_denied    ? "access is denied"
                               : "the request is refused",
                failure.status, code.empty() ? "" : " ", code);
}

}  // namespace feedline::storage
