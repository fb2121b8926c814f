import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.security.Security;
import java.util.concurrent.Executors;

/** Answers each request once it has fetched every URL in $CALLS, and /ping of the socket in $SOCKET. */
public class Service {
  public static void main(String[] arguments) throws IOException {
    // By default the JVM keeps an address for 30 seconds, and would meet no DNS fault of a short phase.
    Security.setProperty("networkaddress.cache.ttl", "0");
    Security.setProperty("networkaddress.cache.negative.ttl", "0");
    callAll();
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/", exchange -> {
      try {
        callAll();
        exchange.sendResponseHeaders(200, -1);
      } catch (IOException error) {
        exchange.sendResponseHeaders(502, -1);
      }
      exchange.close();
    });
    server.start();
  }

  static void callAll() throws IOException {
    try (var socket = SocketChannel.open(UnixDomainSocketAddress.of(System.getenv("SOCKET")))) {
      socket.write(ByteBuffer.wrap("GET /ping HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".getBytes()));
      Channels.newInputStream(socket).readAllBytes();
    }
    for (var url : System.getenv("CALLS").split(" ")) {
      try (var body = URI.create(url).toURL().openStream()) {
        body.readAllBytes();
      }
    }
  }
}
