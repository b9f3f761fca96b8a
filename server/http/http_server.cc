#include "server/http/http_server.h"

#include <algorithm>
#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>
#include <future>
#include <list>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/http/stream.h"
#include "server/task_queue.h"

namespace tercuman::server {
namespace {

namespace http = boost::beast::http;
using Clock = std::chrono::steady_clock;

// A string that grows as the body arrives. Beast's own reserves whatever length is announced.
struct Body : http::string_body {
  struct reader : http::string_body::reader {
    using http::string_body::reader::reader;
    static void init(const boost::optional<uint64_t>&, error_code& error) { error = {}; }
  };
};
using Parser = http::request_parser<Body>;

constexpr size_t kMaxHeadBytes = 32768;
constexpr int kMaxHeaders = 128;  // The shortest takes twenty times its size in memory.

// A larger body counts against the server's buffer, and takes too long to handle on its thread.
constexpr size_t kSmallBodyBytes = 32768;

// Closing a socket that has unread bytes resets it, and the client would lose its last reply.
constexpr absl::Duration kLinger = absl::Seconds(2);

HttpRequest TakeRequest(Parser& parser) {
  auto& message = parser.get();
  std::string_view target = message.target();
  // A whole URL may stand for the path, and its host then replaces the header's (RFC 9112, 3.2.2).
  if (absl::StartsWithIgnoreCase(target, "http://") ||
      absl::StartsWithIgnoreCase(target, "https://")) {
    target.remove_prefix(target.find("//") + 2);
    const std::string_view host = target.substr(0, target.find_first_of("/?"));
    message.set(http::field::host, host);
    target.remove_prefix(host.size());
  }
  const size_t mark = std::min(target.find('?'), target.size());
  HttpRequest request{
      .method = message.method() == http::verb::head ? "GET" : message.method_string(),
      .path = std::string(mark == 0 ? "/" : target.substr(0, mark)),
      .query = std::string(target.substr(std::min(mark + 1, target.size()))),
      .body = std::move(message.body())};
  for (const auto& field : message)
    request.headers.emplace_back(field.name_string(), field.value());
  return request;
}

std::string Head(const HttpReply& reply) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(reply.status));
  std::string head = absl::StrCat(
      "HTTP/1.1 ", reply.status, " ", reason,
      "\r\nDate: ", absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(), absl::UTCTimeZone()),
      "\r\nConnection: ", reply.closes ? "close" : "keep-alive", "\r\n");
  if (reply.status != 204) {
    absl::StrAppend(&head, "Content-Type: ", reply.content_type,
                    "\r\nContent-Length: ", reply.body.size(), "\r\n");
  }
  for (const auto& [name, value] : reply.headers) absl::StrAppend(&head, name, ": ", value, "\r\n");
  return head + "\r\n";
}

class Connection;

// What a server's connections share. Only its thread changes this.
struct Shared {
  const HttpOptions options;
  const HttpServer::Handler handler;
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  std::list<std::shared_ptr<Connection>> connections;  // The one that has waited longest is first.
  size_t buffered = 0;
  bool draining = false;
  TaskQueue large_requests{1};

  void StopIfDrained() {
    if (draining && connections.empty()) work.reset();
  }
};

// Takes requests in turn. It reads on while one is worked on, to learn at once if the client
// leaves.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Shared& shared, tcp::socket socket, asio::ssl::context* tls)
      : shared_(shared), stream_(std::move(socket), tls), timer_(shared.context) {}

  void Start() {
    place_ = shared_.connections.insert(shared_.connections.end(), shared_from_this());
    AwaitRequest();
    stream_.Open([self = shared_from_this()](error_code error) {
      if (error) return self->Close();
      self->certificate_ = self->stream_.PeerCertificate();
      self->Read();
    });
  }

  bool has_request() const { return phase_ != Phase::kHead && phase_ != Phase::kLingering; }
  bool working() const { return phase_ == Phase::kWorking; }

  void CancelWork() {
    cancelled_ = true;
    if (cancel_) std::exchange(cancel_, nullptr)();
  }

  // A connection that is working stays in the list until its handler responds.
  void Close() {
    if (phase_ == Phase::kClosed) return;
    const auto self = shared_from_this();
    stream_.Close();
    timer_.cancel();
    if (working()) return CancelWork();
    phase_ = Phase::kClosed;
    EndRequest(/*sent=*/false);
    shared_.connections.erase(place_);
    shared_.StopIfDrained();
  }

 private:
  enum class Phase { kHead, kBody, kWorking, kSending, kLingering, kClosed };

  void Enter(Phase phase, absl::Duration timeout) {
    phase_ = phase;
    shared_.connections.splice(shared_.connections.end(), shared_.connections, place_);
    timer_.expires_after(absl::ToChronoNanoseconds(timeout));
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (error || self->timer_.expiry() > Clock::now()) return;
      if (self->phase_ != Phase::kBody) return self->Close();
      self->Refuse(408, "The body did not arrive within the server's --http-timeout.");
    });
  }

  void AwaitRequest() {
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(kMaxHeadBytes);
    parser_->body_limit(shared_.options.max_body_bytes);
    head_only_ = false;
    Enter(Phase::kHead, shared_.options.timeout);
  }

  void Read() {
    if (reading_ || !stream_.is_open() || input_.size() > kMaxHeadBytes) return;
    reading_ = true;
    stream_.Read(asio::buffer(chunk_), [self = shared_from_this()](error_code error, size_t size) {
      self->reading_ = false;
      if (error) return self->OnEndOfInput();
      if (self->phase_ != Phase::kLingering) self->input_.append(self->chunk_.data(), size);
      self->Parse();
      self->Read();
    });
  }

  // A client that has only stopped writing cannot be told from one that has left.
  void OnEndOfInput() {
    if (working()) return CancelWork();
    if (phase_ != Phase::kSending) Close();
  }

  bool receiving() const { return phase_ == Phase::kHead || phase_ == Phase::kBody; }

  void Parse() {
    // Some clients end a body with a line end that its length leaves out.
    if (phase_ == Phase::kHead && !parser_->got_some())
      input_.erase(0, input_.find_first_not_of("\r\n"));
    error_code error;
    while (receiving() && !input_.empty() && !error) {
      input_.erase(0, parser_->put(asio::buffer(input_), error));
      if (std::distance(parser_->get().begin(), parser_->get().end()) > kMaxHeaders) {
        return Refuse(431, absl::StrCat("The request has more than ", kMaxHeaders, " headers."));
      }
      if (!error && phase_ == Phase::kHead && parser_->is_header_done()) OnHead();
      if (!error && phase_ == Phase::kBody) OnBodyPart();
    }
    if (!receiving()) return;
    if (error == http::error::body_limit) {
      Refuse(413, absl::StrCat("The body has more than ", shared_.options.max_body_bytes,
                               " bytes. Split it, or raise the server's --max-request-bytes."));
    } else if (error == http::error::header_limit || input_.size() > kMaxHeadBytes) {
      Refuse(431, absl::StrCat("The URL and headers have more than ", kMaxHeadBytes, " bytes."));
    } else if (error && error != http::error::need_more) {
      Refuse(400, absl::StrCat("The request is not HTTP/1.1: ", error.message(), "."));
    }
  }

  void OnHead() {
    const auto& head = parser_->get();
    head_only_ = head.method() == http::verb::head;
    // The parser would take such a body for the next request.
    if (head.count(http::field::transfer_encoding) > 0 && !parser_->chunked()) {
      return Refuse(400, "The only Transfer-Encoding is chunked.");
    }
    Enter(Phase::kBody, shared_.options.timeout);
    if (!parser_->is_done() && head.version() >= 11 &&
        boost::beast::iequals(head[http::field::expect], "100-continue")) {
      Write("HTTP/1.1 100 Continue\r\n\r\n");
    }
  }

  void OnBodyPart() {
    if (const size_t size = parser_->get().body().size(); size > kSmallBodyBytes) Charge(size);
    // The largest unfinished body makes way, so that slow senders cannot keep the others out.
    while (charged_ > 0 && shared_.buffered > shared_.options.buffer_bytes) {
      const auto largest = std::ranges::max_element(shared_.connections, {}, [](const auto& one) {
        return one->phase_ == Phase::kBody ? one->charged_ : 0;
      });
      (*largest)->Refuse(429, "The server holds all the large bodies it can. Retry soon.");
    }
    if (phase_ == Phase::kBody && parser_->is_done()) Dispatch();
  }

  void Charge(size_t bytes) { shared_.buffered += bytes - std::exchange(charged_, bytes); }

  void Dispatch() {
    HttpRequest request = TakeRequest(*parser_);
    request.peer = stream_.peer();
    request.certificate = certificate_;
    keep_alive_ = parser_->keep_alive();
    parser_.reset();
    phase_ = Phase::kWorking;
    cancelled_ = false;
    timer_.expires_at(Clock::time_point::max());

    // It owns nothing, so that no other thread is left to destroy a connection.
    const HttpServer::Respond respond = [this](HttpReply reply) {
      asio::post(shared_.context,
                 [this, reply = std::move(reply)]() mutable { Send(std::move(reply)); });
    };
    if (request.body.size() <= kSmallBodyBytes) {
      cancel_ = shared_.handler(std::move(request), respond);
      return;
    }
    shared_.large_requests.Add([&shared = shared_, weak = weak_from_this(), number = answered_,
                                request = std::move(request), respond]() mutable {
      asio::post(shared.context,
                 [weak, number, cancel = shared.handler(std::move(request), respond)] {
                   const auto self = weak.lock();
                   if (self == nullptr || self->answered_ != number) return;
                   self->cancel_ = cancel;
                   if (self->cancelled_) self->CancelWork();
                 });
    });
  }

  // `message` needs no escaping.
  void Refuse(int status, std::string_view message) {
    parser_.reset();
    Charge(0);
    HttpReply reply{.status = status,
                    .body = absl::StrCat(R"({"error":")", message, "\"}\n"),
                    .content_type = "application/json",
                    .closes = true};
    if (status == 429) reply.headers = {{"Retry-After", "1"}};
    Send(std::move(reply));
  }

  void Send(HttpReply reply) {
    ++answered_;
    cancel_ = nullptr;
    on_end_ = std::move(reply.on_end);
    Enter(Phase::kSending, shared_.options.send_timeout);
    if (!stream_.is_open()) return Close();
    const absl::Duration oldest = shared_.options.max_connection_age;
    const bool old =
        oldest > absl::ZeroDuration() && absl::FromChrono(Clock::now() - opened_) > oldest;
    reply.closes |= !keep_alive_ || old || shared_.draining;
    keep_alive_ = !reply.closes;
    Write(head_only_ ? Head(reply) : Head(reply) + reply.body);
  }

  void Write(std::string bytes) {
    if (!writing_.empty()) {
      unwritten_ += bytes;
      return;
    }
    writing_ = std::move(bytes);
    stream_.Write(asio::buffer(writing_), [self = shared_from_this()](error_code error, size_t) {
      std::string().swap(self->writing_);
      if (error) return self->Close();
      if (!self->unwritten_.empty()) return self->Write(std::exchange(self->unwritten_, {}));
      if (self->phase_ == Phase::kSending) self->OnSent();
    });
  }

  void OnSent() {
    EndRequest(/*sent=*/true);
    if (keep_alive_ && !shared_.draining) {
      AwaitRequest();
      Parse();
    } else {
      stream_.EndWrites();
      input_.clear();
      Enter(Phase::kLingering, kLinger);
    }
    Read();
  }

  void EndRequest(bool sent) {
    Charge(0);
    if (on_end_) std::exchange(on_end_, nullptr)(sent);
  }

  Shared& shared_;
  std::list<std::shared_ptr<Connection>>::iterator place_;
  Stream stream_;
  std::string certificate_;
  asio::steady_timer timer_;
  const Clock::time_point opened_ = Clock::now();
  Phase phase_ = Phase::kHead;

  bool reading_ = false;
  std::array<char, 8192> chunk_{};
  std::string input_;               // Read, and not yet parsed.
  std::unique_ptr<Parser> parser_;  // While receiving.
  size_t charged_ = 0;              // This request's part of Shared::buffered.

  bool head_only_ = false;
  bool keep_alive_ = false;
  bool cancelled_ = false;
  HttpServer::Cancel cancel_;
  uint64_t answered_ = 0;

  std::string writing_;
  std::string unwritten_;  // A reply that waits behind "100 Continue".
  std::function<void(bool)> on_end_;
};

class Listener final : public HttpServer {
 public:
  Listener(const Address& address, const HttpOptions& options, Handler handler)
      : shared_{options, std::move(handler)},
        acceptor_(shared_.context, {asio::ip::make_address(address.ip), address.port}),
        address_{.ip = address.ip, .port = acceptor_.local_endpoint().port()} {
    RenewTls();
    Accept();
    // A future would keep an exception, and leave an open port that never answers.
    stopped_ = std::async(std::launch::async, [this]() noexcept { shared_.context.run(); });
  }

  ~Listener() override { Listener::Stop(absl::Now()); }

  Address address() const override { return address_; }

  void Drain() override {
    asio::post(shared_.context, [this] {
      shared_.draining = true;
      acceptor_.close();
      shared_.StopIfDrained();
    });
    ForEach([](Connection& connection) {
      if (!connection.has_request()) connection.Close();
    });
  }

  bool Stop(absl::Time deadline) override {
    Listener::Drain();
    if (StopsWithin(deadline - absl::Now())) return true;
    ForEach([this](Connection& connection) {
      cut_off_ |= connection.has_request();
      connection.CancelWork();
    });
    if (!StopsWithin(absl::Seconds(1))) ForEach([](Connection& connection) { connection.Close(); });
    stopped_.wait();
    return !cut_off_;
  }

 private:
  bool StopsWithin(absl::Duration time) {
    return stopped_.wait_for(absl::ToChronoMilliseconds(time)) == std::future_status::ready;
  }

  // From any thread.
  void ForEach(std::function<void(Connection&)> visit) {
    asio::post(shared_.context, [this, visit = std::move(visit)] {
      for (const auto& connection : std::list(shared_.connections)) visit(*connection);
    });
  }

  // Throws if OpenSSL refuses the files, once for each change in them.
  void RenewTls() {
    if (shared_.options.tls == nullptr) return;
    const std::shared_ptr<const Pem> pem = shared_.options.tls->Get();
    if (std::exchange(pem_, pem) == pem) return;
    tls_ = std::make_unique<asio::ssl::context>(MakeTlsContext(*pem));
  }

  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (shared_.draining) return;
      if (error) {  // Out of descriptors, most likely: trying again at once would spin.
        pause_.expires_after(std::chrono::milliseconds(100));
        pause_.async_wait([this](error_code) { Accept(); });
        return;
      }
      try {
        RenewTls();
      } catch (const boost::system::system_error& failure) {
        Log(LogLevel::kError, "reload_failed", {{"what", "tls"}, {"message", failure.what()}});
      }
      if (MakeRoom()) std::make_shared<Connection>(shared_, std::move(socket), tls_.get())->Start();
      Accept();
    });
  }

  bool MakeRoom() {
    if (std::ssize(shared_.connections) < shared_.options.max_connections) return true;
    const auto waiting = std::ranges::find_if_not(shared_.connections, &Connection::working);
    if (waiting == shared_.connections.end()) return false;
    (*waiting)->Close();
    return true;
  }

  Shared shared_;
  tcp::acceptor acceptor_;
  const Address address_;
  asio::steady_timer pause_{shared_.context};
  std::shared_ptr<const Pem> pem_;
  std::unique_ptr<asio::ssl::context> tls_;
  bool cut_off_ = false;
  std::future<void> stopped_;
};

}  // namespace

std::string_view HttpRequest::Header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (absl::EqualsIgnoreCase(key, name)) return value;
  }
  return {};
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address,
                                                              const HttpOptions& options,
                                                              Handler handler) try {
  return std::make_unique<Listener>(address, options, std::move(handler));
} catch (const boost::system::system_error& error) {
  return absl::UnavailableError(
      absl::StrCat("Cannot listen on ", address.ToString(), ": ", error.code().message()));
}

}  // namespace tercuman::server
