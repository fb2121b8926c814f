import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Executors;

/** A service on the JDK's own HTTP server and client, set up by system properties. Times are in milliseconds. */
public class Checkout {
  static final HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public static void main(String[] args) throws IOException {
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.getInteger("port")), 256);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/checkout", exchange -> {
      try (exchange) {
        boolean paid = pay(exchange.getRequestBody().readAllBytes());
        byte[] answer = (paid ? "paid" : "not paid").getBytes();
        exchange.sendResponseHeaders(paid ? 200 : 502, answer.length);
        exchange.getResponseBody().write(answer);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    });
    server.start();
  }

  static boolean pay(byte[] order) throws InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(System.getProperty("payments") + "/charges"))
        .timeout(Duration.ofMillis(Integer.getInteger("timeout")))
        .POST(HttpRequest.BodyPublishers.ofByteArray(order));
    if (!System.getProperty("key").isEmpty()) {
      request.header(System.getProperty("key"), UUID.randomUUID().toString());
    }
    for (int attempt = 1; ; attempt++) {
      try {
        int status = client.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode();
        if (status == 200 || status < Integer.getInteger("retryFrom")) {
          return status == 200;
        }
      } catch (IOException e) {
        // A timeout or a broken connection is worth another attempt.
      }
      if (attempt == Integer.getInteger("attempts")) {
        return false;
      }
      Thread.sleep(Integer.getInteger("pause"));
    }
  }
}
