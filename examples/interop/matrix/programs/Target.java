import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** A service that calls its dependency with the JDK's HttpClient. */
public class Target {
    static final Map<String, String> flags = new HashMap<>();
    static final HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < args.length; i++) {
            String[] pair = args[i].substring(1).split("=", 2);
            boolean valueFollows = i + 1 < args.length && !args[i + 1].startsWith("-");
            flags.put(pair[0], pair.length == 2 ? pair[1] : valueFollows ? args[++i] : "true");
        }
        if (millis("poll") > 0) {
            Executors.newSingleThreadScheduledExecutor()
                    .scheduleWithFixedDelay(() -> call("GET", "/health", new byte[0]), 0, millis("poll"), TimeUnit.MILLISECONDS);
        }
        // Otherwise each answer waits 40 ms for an acknowledgement between its head and its body.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        URI listen = URI.create("http://" + flags.get("listen"));
        HttpServer server = HttpServer.create(new InetSocketAddress(listen.getHost(), listen.getPort()), 0);
        server.setExecutor(Executors.newCachedThreadPool());
        server.createContext("/work", Target::work);
        server.start();
    }

    static void work(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readAllBytes();
        sleep((long) (Math.random() * millis("work")));
        boolean cached = Math.random() < Double.parseDouble(flags.getOrDefault("cache", "0"));
        if (cached || callWithRetries(exchange.getRequestMethod(), body)) {
            answer(exchange, 200, "done");
        } else if (Boolean.parseBoolean(flags.get("fallback"))) {
            answer(exchange, 200, "queued");
        } else {
            answer(exchange, 502, "failed");
        }
    }

    static boolean callWithRetries(String method, byte[] body) {
        int attempts = Integer.parseInt(flags.getOrDefault("attempts", "1"));
        for (int retries = 0; !call(method, "/work", body); retries++) {
            if (retries + 1 == attempts) {
                return false;
            }
            sleep(millis("backoff") << retries);
        }
        return true;
    }

    static boolean call(String method, String path, byte[] body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(flags.get("dependency") + path))
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body));
        if (millis("timeout") > 0) {
            request.timeout(Duration.ofMillis(millis("timeout")));
        }
        try {
            return client.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode() < 500;
        } catch (IOException | InterruptedException e) {
            return false;
        }
    }

    static void answer(HttpExchange exchange, int code, String status) throws IOException {
        byte[] body = ("{\"status\":\"" + status + "\"}").getBytes();
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(code, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    static long millis(String flag) {
        return Long.parseLong(flags.getOrDefault(flag, "0").replace("ms", ""));
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
