#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/address.h"
#include "server/tls.h"

namespace tercuman::server {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method;  // HEAD comes as GET.
  std::string path;
  std::string query;
  HttpHeaders headers;
  std::string body;
  Address peer;
  std::string certificate;  // The client's, in PEM, if it was verified.

  // The first of that name, in any letter case, or nothing.
  std::string_view Header(std::string_view name) const;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  HttpHeaders headers;
  bool closes = false;                    // The connection, after this reply.
  std::function<void(bool sent)> on_end;  // If set, it runs once, when the reply is sent or lost.
};

struct HttpOptions {
  int max_connections = 128;  // Past it, the one that has waited longest for its client is closed.
  size_t max_body_bytes = 4096;
  size_t buffer_bytes = size_t{256} << 20;     // Of the large bodies of all unanswered requests.
  absl::Duration timeout = absl::Seconds(10);  // For the next head to arrive, then for its body.
  absl::Duration send_timeout = absl::Seconds(10);
  absl::Duration max_connection_age = absl::ZeroDuration();  // Zero is no limit.
  Reloading<Pem>* tls = nullptr;                             // It must outlive the server.
};

// HTTP/1.1 on one thread that sleeps when idle. Slow and silent connections are bounded in number,
// time and memory, and hold up no other.
class HttpServer {
 public:
  using Respond = std::function<void(HttpReply)>;
  using Cancel = std::function<void()>;

  // It must not block, and may run on two threads at once. It must see to it that `Respond` is
  // called exactly once, on any thread. What it returns, unless null, is called if the reply is
  // wanted no more, to hasten that.
  using Handler = std::function<Cancel(HttpRequest, Respond)>;

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Address& address,
                                                           const HttpOptions& options,
                                                           Handler handler);

  virtual ~HttpServer() = default;  // Stops at once.

  virtual Address address() const = 0;  // With the port that was bound.

  // Stops accepting, and closes each connection as soon as it has no request.
  virtual void Drain() = 0;

  // Drains, and waits until every reply has ended. False if some were cancelled at `deadline`.
  virtual bool Stop(absl::Time deadline) = 0;
};

}  // namespace tercuman::server
